//! The one way in for events, whoever saw them.

pub mod effects;
pub mod hook_call;
pub mod log_source;
pub mod places;
pub mod transcripts;
pub mod watched;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::store;
use anyhow::Result;
use evo_clients::capture::{CapturedEvent, NaturalKey, Occurrence, Origin, Place, Skip};
use evo_core::model::{Author, Event, EventId, Happening, Outcome, SessionSource, Time, Usage};
use evo_core::privacy::tombstone::Tombstone;
use evo_workspace::project::Project;

use crate::config::{Config, KeptOut, ProjectSettings, Stop};
use crate::store::events::{self, Known, Witness};
use crate::store::sessions::{self, Session};
use crate::store::{Db, ProjectId, SessionId, counters, forget, moves};

const FILE_CLOCK_MILLIS: i64 = 20;

/// Stores what one session did, inside the caller's transaction.
pub struct Recorder<'a> {
    db: &'a Db,
    pub client_id: &'a str,
    pub project: Project,
    pub settings: ProjectSettings,
    tombstones: Vec<Tombstone>,
    seed: String,
    /// An earlier release hashed a moved project's events with each identity in turn.
    other_seeds: Vec<String>,
    /// Made with the first event that is kept, so that what is skipped leaves no trace.
    pub session: Option<Session>,
    /// The session's signals were up to date, and no longer are.
    pub became_dirty: bool,
    is_log: bool,
    kept_out: KeptOut,
    /// Where the session began, or where its hook says that Claude is working.
    pub folder: PathBuf,
    /// As an earlier release noted it, for this session alone.
    pause: Option<RangeInclusive<Time>>,
}

impl<'a> Recorder<'a> {
    pub fn open(db: &'a Db, config: &Config, origin: &'a Origin) -> Result<Self> {
        Self::in_project(db, config, origin, project_of(db, origin)?)
    }

    pub fn in_project(db: &'a Db, config: &Config, origin: &'a Origin, project: Project) -> Result<Self> {
        let seed = sessions::seed(db, &project.identity)?;
        let mut other_seeds = moves::former_identities(
            db,
            sessions::find_project(db, &project.identity)?.unwrap_or(ProjectId::UNSEEN),
        )?;
        other_seeds.retain(|former| *former != seed);
        Ok(Self {
            db,
            client_id: &origin.session,
            settings: config.for_project(&project),
            project,
            tombstones: forget::tombstones(db)?,
            seed,
            other_seeds,
            session: None,
            became_dirty: false,
            is_log: false,
            kept_out: config.kept_out().clone(),
            folder: match &origin.place {
                Place::Started(folder) | Place::Working(folder) => folder.clone(),
            },
            pause: None,
        })
    }

    /// The events come from a transcript, and not from a hook.
    pub fn for_log(self) -> Result<Self> {
        Ok(Self { is_log: true, pause: store::transcripts::pause(self.db, self.client_id)?, ..self })
    }

    /// Why the event was not stored, if it was not. That is counted, except where a log repeats what is known.
    pub fn record(&mut self, captured: CapturedEvent) -> Result<Option<Skip>> {
        let is_end = matches!(captured.what, Happening::SessionEnd { .. });
        let skip = self.store(captured)?;
        if let Some(session) = self.session.as_ref().filter(|_| is_end && skip.is_none()) {
            sessions::mark_needing_rules(self.db, session.id)?;
        }
        skip.filter(|skip| !(self.is_log && *skip == Skip::Duplicate))
            .map(|skip| counters::add(self.db, skip, 1))
            .transpose()?;
        Ok(skip)
    }

    /// For an event that the daemon gives rise to, and may do so twice.
    pub fn record_once(&mut self, captured: CapturedEvent) -> Result<()> {
        if events::find(self.db, self.id_of(&captured.key)?)?.is_none() {
            self.record(captured)?;
        }
        Ok(())
    }

    fn id_of(&self, key: &NaturalKey) -> Result<EventId> {
        for id in self.other_seeds.iter().map(|seed| key.id_in(seed)) {
            if events::find(self.db, id)?.is_some() || events::is_retired(self.db, id)? {
                return Ok(id);
            }
        }
        Ok(key.id_in(&self.seed))
    }

    pub fn record_usage(&mut self, usage: &Usage) -> Result<()> {
        let what = Happening::Reply { end: usage.skill.clone().unwrap_or_default() };
        let event = Event { id: EventId { key: usage.key, occurrence: 0 }, at: usage.at, skill: None, what };
        if self.reason_to_skip(&event).is_some() {
            return Ok(());
        }
        // Usage alone makes no session, or each copy of a log would add one.
        self.known_session()?
            .map_or(Ok(()), |session| store::transcripts::record_usage(self.db, session, usage))
    }

    fn known_session(&mut self) -> Result<Option<SessionId>> {
        if self.session.is_none() {
            self.session = sessions::find(self.db, self.client_id)?
                .filter(|known| known.project.identity == self.project.identity);
        }
        Ok(self.session.as_ref().map(|session| session.id))
    }

    fn store(&mut self, CapturedEvent { key, at, skill, what }: CapturedEvent) -> Result<Option<Skip>> {
        let mut event = Event { id: self.id_of(&key)?, at, skill, what };
        if let Some(skip) = self.reason_to_skip(&event) {
            return Ok(Some(skip));
        }
        places::resolve_link(&mut event.what, &self.project.checkout);
        let delivery = match &key.occurrence {
            Occurrence::Next { delivery } => Some(delivery.as_str()),
            Occurrence::Known(_) => None,
        };
        if let Some(delivery) = delivery {
            event.id.occurrence = events::occurrence_of(self.db, event.id.key, delivery)?;
        }
        let by = Witness { delivery, is_log: self.is_log };
        let mut known = events::find(self.db, event.id)?;
        if known.is_none() && events::is_retired(self.db, event.id)? {
            return Ok(Some(Skip::Duplicate));
        }
        if known.is_none()
            && self.is_log
            && matches!(event.what, Happening::Prompt { .. })
            && let Some(session) = self.known_session()?
            && let Some(twin) = events::unlogged_twin(self.db, session, &event)?
        {
            events::retire(self.db, std::mem::replace(&mut event.id, twin))?;
            known = events::find(self.db, twin)?;
        }
        if let Some(known) = known {
            return self.see_again(known, event, by).map(|()| Some(Skip::Duplicate));
        }
        let session = self.session(at)?.id;
        events::insert(self.db, session, &event, by)?;
        match &event.what {
            Happening::SessionStart { source: SessionSource::Fork } => sessions::mark_fork(self.db, session)?,
            Happening::SessionStart { .. } => {}
            _ => self.became_dirty |= sessions::mark_dirty(self.db, session)?,
        }
        store::past::note_load(self.db, session, &event)?;
        Ok(None)
    }

    fn see_again(&mut self, known: Known, event: Event, by: Witness) -> Result<()> {
        if by.is_log && self.known_session()? != Some(known.session) {
            let session = self.session(event.at)?.id;
            sessions::link(self.db, session, known.session)?;
        }
        // Whoever knows a prompt for a machine's is right.
        let is_machines_after_all = matches!(
            (&known.what, &event.what),
            (
                Happening::Prompt { author: Author::User, .. },
                Happening::Prompt { author: Author::Machine, .. }
            )
        );
        if is_machines_after_all || by.delivery.is_some() || (by.is_log && !known.logged) {
            events::enrich(
                self.db,
                &if is_machines_after_all { event } else { Event { what: known.what, ..event } },
                by,
            )?;
            self.became_dirty |= sessions::mark_dirty(self.db, known.session)?;
        }
        Ok(())
    }

    pub fn session(&mut self, at: Time) -> Result<&Session> {
        let session = match self.session.take() {
            Some(session) => session,
            None => sessions::ensure(self.db, self.client_id, &self.project, at)?,
        };
        Ok(self.session.insert(session))
    }

    /// The one place that decides it, for hooks and logs alike: by where and when it happened.
    fn kept_out_by(&self, event: &Event) -> Option<&Stop> {
        if self.kept_out.is_empty() {
            return None;
        }
        let mut places = places::named_by(&event.what, &self.folder);
        places.extend(
            self.project.folders().map(PathBuf::from).chain([evo_workspace::project::resolved(&self.folder)]),
        );
        // A folder of the repository is the same folder in each of its worktrees.
        let inside = places.iter().filter_map(|place| place.strip_prefix(&self.project.checkout).ok());
        let in_main: Vec<PathBuf> = inside.map(|path| self.project.main_folder().join(path)).collect();
        places.extend(in_main);
        // A gap ends at a file's time, which is coarse. What a hook reports has not waited for that.
        let earliest = Time(event.at.0 - if self.is_log { FILE_CLOCK_MILLIS } else { 0 });
        self.kept_out.stop_for(&places, earliest, event.at)
    }

    fn reason_to_skip(&self, event: &Event) -> Option<Skip> {
        let identity = self.project.identity.to_string_lossy();
        let is_forgotten =
            |tombstone: &Tombstone| tombstone.covers(&identity, self.client_id, event.at, &event.what);
        // Drawn from the key, so that a retry or a transcript gets the same draw.
        let draw = f64::from(u16::from_be_bytes([event.id.key[0], event.id.key[1]])) / 65_536.0;
        let may_be_sampled =
            event.what.outcome() == Some(&Outcome::Ok) && !matches!(event.what, Happening::Skill { .. });
        // A log notes a thing at a slightly different time than its hook.
        let is_near = |pause: &RangeInclusive<Time>| {
            (pause.start().0 - 2_000..=pause.end().0 + 2_000).contains(&event.at.0)
        };
        let stop = self.kept_out_by(event);
        let reasons = [
            (self.settings.excluded || matches!(stop, Some(Stop::Exclusion(_))), Skip::Excluded),
            (
                self.settings.paused || stop.is_some() || self.pause.as_ref().is_some_and(is_near),
                Skip::Paused,
            ),
            (may_be_sampled && draw >= self.settings.tool_sample, Skip::SampledOut),
            (self.tombstones.iter().any(is_forgotten), Skip::Forgotten),
        ];
        reasons.into_iter().find_map(|(applies, skip)| applies.then_some(skip))
    }
}

/// A working directory moves, so a session that is known stays in its project.
pub fn project_of(db: &Db, origin: &Origin) -> Result<Project> {
    let folder = match &origin.place {
        Place::Started(folder) => folder,
        Place::Working(folder) => match sessions::find(db, &origin.session)? {
            Some(known) => return Ok(known.project),
            None => folder,
        },
    };
    let moved = if folder.exists() { None } else { moves::moved_from(db, folder)? };
    Ok(moved.unwrap_or_else(|| Project::of(folder)))
}
