//! Brings a project's observations and runs up to date with its sessions.

mod lesson_result;
mod linked;
pub mod records;
pub mod results;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::lessons::{audit, file};
use evo_core::measure::observe::{self, Reading, Record};
use evo_core::measure::runs;
use evo_core::measure::subject::{Home, Subject};
use evo_core::measure::verdict::BASELINE_DAYS;
use evo_core::model::{Encounter, Evidence, Time, Trial};
use evo_core::rules::RuleSet;
use evo_core::text::hex_digest;
use evo_workspace::clock;
use evo_workspace::instructions::rules::top_files;
use parking_lot::MutexGuard;

pub use self::lesson_result::{LessonResult, Measure};
use self::linked::Linked;
use crate::engine::Scope;
use crate::store::events::{self, Position};
use crate::store::observations::{self, Watch};
use crate::store::occasions;
use crate::store::sessions::{self, Changed, Session};
use crate::store::{self, Db, ProjectId, Revision, lessons, proposals, signals, transcripts};
use crate::topics;

const EVENTS_A_SESSION: u32 = 20_000;
/// The key of a load that came through the lesson's own file, and not through a hook.
const THROUGH_ITS_HOME: &str = "home";

/// While it lives, nothing else measures or forgets.
pub struct Measurer<'a> {
    pub scope: &'a Scope<'a>,
    pub lesson_set: Arc<LessonSet>,
    linked: OnceCell<Linked>,
    alone: MutexGuard<'a, ()>,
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
        subject.tracked_since =
            earlier.first().map_or(watch.since, |first| first.since).min(subject.loaded.created);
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
        let measurer = Self {
            alone: scope.engine.measuring.lock(),
            lesson_set: scope.lessons()?,
            linked: OnceCell::new(),
            scope,
        };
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
                subject.loaded.yields_to.is_none() && !it.is_foreign && it.revision > watch.seen
            };
            let due: Vec<_> = watched.iter().filter(is_due).collect();
            self.read_session(it, &due, it.revision > runs_seen)?;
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
        let files = top_files(&self.scope.project.checkout, &self.lesson_set);
        let rules = RuleSet::new(&files, &self.lesson_set);
        let (rules, mut versions) = (rules.by_lesson(), HashMap::new());
        for (subject, watch) in watched {
            let rule = rules.get(subject.name.as_str()).filter(|rule| rule.missing_from.is_none());
            let file = files.iter().find(|file| Some(&file.path) == subject.loaded.lesson.home.as_ref());
            let Some((rule, file)) = rule.zip(file) else { continue };
            if !versions.contains_key(&file.path) {
                let mut seen =
                    self.scope.store().read(|db| sessions::versions_of(db, self.scope.id, &file.path))?;
                let current = hex_digest(&[&file.text]);
                seen.retain(|(version, _)| *version != current);
                versions.insert(&file.path, seen);
            }
            let outdated = versions[&file.path].iter().filter(|(_, first)| *first < watch.since);
            let outdated = outdated.map(|(version, _)| version.clone()).collect();
            subject.home = Some(Home::new(&file.path, &rule.loads, outdated));
        }
        Ok(())
    }

    fn read_session(&self, changed: &Changed, due: &[&(Subject, Watch)], with_runs: bool) -> Result<()> {
        let is_concerned = |(subject, watch): &&(Subject, Watch)| {
            changed.started >= watch.baseline_from || subject.loaded.breach.is_some()
        };
        let due: Vec<_> = due.iter().copied().filter(is_concerned).collect();
        if due.is_empty() && !with_runs {
            return Ok(());
        }
        let record = self.scope.store().read(|db| record_of(db, &changed.session))?;
        let reading = Reading::of(&record);
        due.chunks(100).try_for_each(|slice| self.observe(changed, &reading, slice))?;
        if with_runs { self.save_runs(&changed.session, &record) } else { Ok(()) }
    }

    fn observe(&self, changed: &Changed, reading: &Reading, due: &[&(Subject, Watch)]) -> Result<()> {
        let (session, mut seen) = (&changed.session, Vec::new());
        for (subject, watch) in due {
            let is_compared = !changed.is_fork && changed.started >= watch.baseline_from;
            let observation = is_compared.then(|| reading.observe(subject)).flatten();
            let is_through_home = is_compared && subject.home.is_some() && reading.was_exposed(subject);
            let occasions = subject.loaded.breach.is_some().then(|| reading.occasions(subject));
            seen.push((watch, observation, is_through_home, occasions));
        }
        self.scope.store().write(|db| {
            for (watch, observation, is_through_home, occasions) in seen {
                observation
                    .iter()
                    .try_for_each(|it| observations::save(db, session.project_id, watch, it))?;
                occasions.into_iter().try_for_each(|it| occasions::save(db, session, &watch.subject, it))?;
                if is_through_home {
                    let loaded = (watch.subject.as_str(), watch.wording.as_str());
                    lessons::record(
                        db,
                        session.id,
                        loaded,
                        Encounter::Loaded,
                        THROUGH_ITS_HOME,
                        clock::now(),
                    )?;
                }
            }
            Ok(())
        })
    }

    fn save_runs(&self, session: &Session, record: &Record) -> Result<()> {
        let store = self.scope.store();
        let spent = store.read(|db| transcripts::spent(db, session.id))?;
        let runs = runs::of_session(&record.events, &record.signals, &spent, &record.checkout);
        let prompts = record.events.iter().filter_map(|it| observe::prompt(&it.what)).count();
        let corrections = record.signals.iter().filter(|it| runs::blames_claude(it)).count();
        store.write(|db| {
            sessions::set_counts(db, session.id, prompts, corrections)?;
            store::runs::replace(db, session.id, &runs)
        })
    }

    /// Read on first use, since it takes a walk through the checkout.
    fn linked(&self) -> Result<&Linked> {
        if let Some(linked) = self.linked.get() {
            return Ok(linked);
        }
        topics::gather_remarks(self.scope, &self.alone)?;
        let linked = Linked::read(self.scope)?;
        Ok(self.linked.get_or_init(|| linked))
    }
}

/// What in the project's lessons needs a look.
pub fn concerns(scope: &Scope) -> Result<Vec<String>> {
    let now = clock::now();
    let recent =
        scope.store().read(|db| lessons::tallies(db, scope.id, now.minus_days(audit::RECENT_DAYS)))?;
    let lesson_set = scope.lessons()?;
    let rules = RuleSet::new(&top_files(&scope.project.checkout, &lesson_set), &lesson_set);
    Ok([audit::missing(&rules), audit::concerns(&lesson_set, &recent, now)].concat())
}
