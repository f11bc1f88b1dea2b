//! Brings a project's observations and runs up to date with its sessions.

pub mod results;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::lessons::{audit, file};
use evo_core::measure::observe::{self, Home, Reading, Record, Subject};
use evo_core::measure::runs;
use evo_core::measure::verdict::BASELINE_DAYS;
use evo_core::model::{Encounter, Evidence, Time, Trial};
use evo_core::text::hex_digest;
use evo_core::text::terms::terms;
use evo_workspace::clock;
use parking_lot::MutexGuard;

use crate::engine::Scope;
use crate::store::events::{self, Position};
use crate::store::observations::{self, Watch};
use crate::store::sessions::{self, Changed, Session};
use crate::store::{self, Db, ProjectId, Revision, lessons, proposals, signals, transcripts};

const EVENTS_A_SESSION: u32 = 20_000;
/// The key of a load that came through the lesson's own file, and not through a hook.
const THROUGH_ITS_HOME: &str = "home";

/// While it lives, nothing else measures or forgets.
pub struct Measurer<'a> {
    pub scope: &'a Scope<'a>,
    pub lesson_set: Arc<LessonSet>,
    _alone: MutexGuard<'a, ()>,
}

pub fn record_of(db: &Db, session: &Session) -> Result<Record> {
    Ok(Record {
        events: events::of_session(db, session.id, &mut { Position::START }, EVENTS_A_SESSION)?,
        signals: signals::of_session(db, session.id)?,
        delivered: lessons::delivered(db, session.id)?,
        versions: sessions::loaded_versions(db, session.id)?,
        checkout: session.project.checkout.to_string_lossy().into(),
        name: session.client_id.clone(),
    })
}

pub struct OnTrial {
    name: String,
    loaded: LoadedLesson,
    evidence: Vec<Evidence>,
}

impl OnTrial {
    pub fn subject(&self) -> Subject<'_> {
        Subject::new(&self.loaded, self.name.clone(), self.evidence.clone())
    }
}

pub fn on_trial<'t>(scope: &Scope, trials: impl IntoIterator<Item = &'t Trial>) -> Result<Vec<OnTrial>> {
    let mut all = Vec::new();
    for trial in trials {
        let entry = scope.store().read(|db| proposals::find(db, scope.id, &trial.proposal))?;
        let evidence = entry.map(|it| it.proposal.evidence).unwrap_or_default();
        all.extend(LoadedLesson::proposed(&trial.lesson, trial.started).map(|loaded| OnTrial {
            name: trial.subject(),
            loaded,
            evidence,
        }));
    }
    Ok(all)
}

/// The lessons in force and these trials, each with its watch, which begins here if it is new.
pub fn watched<'l>(
    scope: &Scope,
    lesson_set: &'l LessonSet,
    trials: &'l [OnTrial],
) -> Result<Vec<(Subject<'l>, Watch)>> {
    let (mut evidence, stored) = scope
        .store()
        .read(|db| Ok((lessons::evidence(db, scope.id)?, observations::watches(db, scope.id)?)))?;
    let mut by_subject = HashMap::<&str, Vec<&Watch>>::new();
    stored.iter().for_each(|watch| by_subject.entry(&watch.subject).or_default().push(watch));
    let in_force = lesson_set.all.iter().map(|loaded| {
        Subject::new(
            loaded,
            loaded.id.clone(),
            evidence.remove(&file::path(&loaded.lesson.id)).unwrap_or_default(),
        )
    });
    let (mut all, mut new) = (Vec::new(), Vec::new());
    for mut subject in in_force.chain(trials.iter().map(OnTrial::subject)) {
        let (earlier, measure) =
            (by_subject.remove(subject.name.as_str()).unwrap_or_default(), subject.measure());
        let same_words = || earlier.iter().filter(|it| it.wording == subject.loaded.wording);
        let watch = same_words().find(|it| it.measure == measure).copied().cloned().unwrap_or_else(|| {
            // A new wording is compared with the last one, and the first with the time before any.
            let since = if earlier.is_empty() { subject.loaded.created } else { subject.loaded.modified };
            let from = earlier.last().map_or(Time(0), |last| last.since).max(since.minus_days(BASELINE_DAYS));
            let (baseline_from, since) =
                same_words().next().map_or((from, since), |it| (it.baseline_from, it.since));
            new.push(all.len());
            Watch {
                subject: subject.name.clone(),
                wording: subject.loaded.wording.clone(),
                measure: measure.clone(),
                baseline_from,
                since,
                seen: Revision::default(),
            }
        });
        subject.since = watch.since;
        all.push((subject, watch));
    }
    for slice in new.chunks(100).filter(|_| scope.id != ProjectId::UNSEEN) {
        scope.store().write(|db| {
            slice.iter().try_for_each(|index| observations::save_watch(db, scope.id, &all[*index].1))
        })?;
    }
    Ok(all)
}

impl<'a> Measurer<'a> {
    pub fn catch_up(scope: &'a Scope<'a>) -> Result<Self> {
        let measurer = Self { _alone: scope.engine.measuring.lock(), lesson_set: scope.lessons()?, scope };
        measurer.read_changed_sessions()?;
        Ok(measurer)
    }

    fn read_changed_sessions(&self) -> Result<()> {
        let (store, project) = (self.scope.store(), self.scope.id);
        let trials = on_trial(self.scope, &self.lesson_set.trials)?;
        let (mut watched, runs_seen) = (
            watched(self.scope, &self.lesson_set, &trials)?,
            store.read(|db| store::runs::seen(db, project))?,
        );
        let oldest = watched.iter().map(|(_, watch)| watch.seen).fold(runs_seen, Revision::min);
        let changed = store.read(|db| sessions::changed(db, project, oldest))?;
        if !changed.is_empty() {
            self.find_homes(&mut watched)?;
        }
        for it in &changed {
            let is_due = |(subject, watch): &&(Subject, Watch)| {
                subject.loaded.yields_to.is_none()
                    && !it.is_fork
                    && it.revision > watch.seen
                    && it.started >= watch.baseline_from
            };
            self.read_session(
                it,
                &watched.iter().filter(is_due).collect::<Vec<_>>(),
                it.revision > runs_seen,
            )?;
        }
        let Some(seen) = changed.last().map(|it| it.revision) else { return Ok(()) };
        for slice in watched.chunks(100) {
            store.write(|db| {
                slice.iter().try_for_each(|(_, watch)| {
                    observations::save_watch(db, project, &Watch { seen, ..watch.clone() })
                })
            })?;
        }
        store.write(|db| store::runs::mark_seen(db, project, seen))
    }

    /// A rule that was deleted from its home by hand is no longer read there.
    fn find_homes(&self, watched: &mut [(Subject, Watch)]) -> Result<()> {
        let (checkout, mut files) = (self.scope.checkout(), HashMap::new());
        for (subject, watch) in watched {
            let Some(path) = subject.loaded.lesson.home.as_deref() else { continue };
            if !files.contains_key(path) {
                let text = checkout.open(path).ok().and_then(|file| file.before).unwrap_or_default();
                let versions =
                    self.scope.store().read(|db| sessions::versions_of(db, self.scope.id, path))?;
                files.insert(path, (terms(&text), hex_digest(&[&text]), versions));
            }
            let ((words, current, versions), own) = (&files[path], &subject.loaded.terms);
            let outdated = versions
                .iter()
                .filter(|(version, first)| version != current && *first < watch.since)
                .map(|(version, _)| version.clone());
            subject.home = (2 * own.intersection(words).count() >= own.len())
                .then(|| Home { path, outdated: outdated.collect() });
        }
        Ok(())
    }

    fn read_session(
        &self,
        Changed { session, .. }: &Changed,
        due: &[&(Subject, Watch)],
        with_runs: bool,
    ) -> Result<()> {
        if due.is_empty() && !with_runs {
            return Ok(());
        }
        let store = self.scope.store();
        let record = store.read(|db| record_of(db, session))?;
        let reading = Reading::of(&record);
        for slice in due.chunks(100) {
            let is_through_home =
                |subject: &Subject| subject.loaded.lesson.home.is_some() && reading.was_exposed(subject);
            let seen: Vec<_> = slice
                .iter()
                .map(|(subject, watch)| (watch, reading.observe(subject), is_through_home(subject)))
                .collect();
            store.write(|db| {
                for (watch, observation, is_through_home) in &seen {
                    observation
                        .iter()
                        .try_for_each(|it| observations::save(db, session.project_id, watch, it))?;
                    is_through_home
                        .then(|| {
                            lessons::record(
                                db,
                                session.id,
                                (&watch.subject, &watch.wording),
                                Encounter::Loaded,
                                THROUGH_ITS_HOME,
                                clock::now(),
                            )
                        })
                        .transpose()?;
                }
                Ok(())
            })?;
        }
        if !with_runs {
            return Ok(());
        }
        let spent = store.read(|db| transcripts::spent(db, session.id))?;
        let runs = runs::of_session(&record.events, &record.signals, &spent, &record.checkout);
        let prompts = record.events.iter().filter_map(|it| observe::prompt(&it.what)).count();
        let corrections = record.signals.iter().filter(|it| runs::blames_claude(it)).count();
        store.write(|db| {
            sessions::set_counts(db, session.id, prompts, corrections)
                .and_then(|()| store::runs::replace(db, session.id, &runs))
        })
    }
}

/// What in the project's lessons needs a look.
pub fn concerns(scope: &Scope) -> Result<Vec<String>> {
    let now = clock::now();
    let recent =
        scope.store().read(|db| lessons::tallies(db, scope.id, now.minus_days(audit::RECENT_DAYS)))?;
    Ok(audit::concerns(&*scope.lessons()?, &recent, now))
}
