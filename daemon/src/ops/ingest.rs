//! The one way in for events, whoever saw them.

use std::fs;

use anyhow::Result;

use crate::capture::tombstone::Tombstone;
use crate::capture::{Occurrence, Origin, Place, Sighting, Skip};
use crate::config::{Config, ProjectSettings};
use crate::model::{Author, Event, Happening, Outcome, SessionSource, Time};
use crate::project::{Project, instructions};
use crate::store::sessions::Session;
use crate::store::{Db, counters, events, forget, sessions};
use crate::text::hex_digest;

/// Stores what one session did, inside the caller's transaction.
pub struct Intake<'a> {
    db: &'a Db,
    client_id: &'a str,
    pub project: Project,
    pub settings: ProjectSettings,
    tombstones: Vec<Tombstone>,
    /// Made with the first event that is kept, so that what is skipped leaves no trace.
    pub session: Option<Session>,
    /// The session's signals were up to date, and no longer are.
    pub became_dirty: bool,
}

impl<'a> Intake<'a> {
    pub fn open(db: &'a Db, config: &Config, origin: &'a Origin) -> Result<Self> {
        let project = match &origin.place {
            Place::Started(folder) => Project::of(folder),
            Place::Working(folder) => sessions::find(db, &origin.session)?
                .map_or_else(|| Project::of(folder), |known| known.project),
        };
        let (settings, tombstones) = (config.for_project(&project), forget::tombstones(db)?);
        Ok(Self {
            db,
            client_id: &origin.session,
            project,
            settings,
            tombstones,
            session: None,
            became_dirty: false,
        })
    }

    /// Whether the event is new. One that is not is counted under the reason.
    pub fn record(&mut self, sighting: Sighting) -> Result<bool> {
        let skip = self.store(sighting)?;
        skip.map(|skip| counters::add(self.db, skip, 1)).transpose().map(|counted| counted.is_none())
    }

    fn store(&mut self, Sighting { key, at, what }: Sighting) -> Result<Option<Skip>> {
        let mut event = Event { id: key.id_in(&self.project.identity.to_string_lossy()), at, what };
        if let Some(skip) = self.objection(&event) {
            return Ok(Some(skip));
        }
        let delivery = match &key.occurrence {
            Occurrence::Next { delivery } => Some(delivery.as_str()),
            Occurrence::Known(_) => None,
        };
        if let Some(delivery) = delivery {
            event.id.occurrence = events::occurrence_of(self.db, event.id.key, delivery)?;
        }
        if let Some(known) = events::find(self.db, event.id)? {
            let better = enriched(&known.what, event.what);
            if better.is_some() || delivery.is_some() {
                events::enrich(self.db, event.id, better.as_ref().unwrap_or(&known.what), delivery)?;
                self.became_dirty |= sessions::mark_dirty(self.db, known.session)?;
            }
            return Ok(Some(Skip::Duplicate));
        }
        if events::is_retired(self.db, event.id)? {
            return Ok(Some(Skip::Duplicate));
        }
        let session = self.session(at)?.id;
        events::insert(self.db, session, &event, delivery)?;
        match &event.what {
            Happening::SessionStart { source: SessionSource::Fork } => sessions::mark_fork(self.db, session)?,
            Happening::SessionStart { .. } | Happening::SessionEnd { .. } => {}
            _ => self.became_dirty |= sessions::mark_dirty(self.db, session)?,
        }
        if let Some((path, version)) = self.loaded_version(&event) {
            sessions::record_exposure(self.db, session, &path, &version, at)?;
        }
        Ok(None)
    }

    fn session(&mut self, at: Time) -> Result<&Session> {
        let session = match self.session.take() {
            Some(session) => session,
            None => sessions::ensure(self.db, self.client_id, &self.project, at)?,
        };
        Ok(self.session.insert(session))
    }

    fn objection(&self, event: &Event) -> Option<Skip> {
        let identity = self.project.identity.to_string_lossy();
        let is_buried =
            |tombstone: &Tombstone| tombstone.covers(&identity, self.client_id, event.at, &event.what);
        // Drawn from the key, so that a retry or a transcript gets the same draw.
        let draw = f64::from(u16::from_be_bytes([event.id.key[0], event.id.key[1]])) / 65_536.0;
        let may_be_sampled =
            event.what.outcome() == Some(&Outcome::Ok) && !matches!(event.what, Happening::Skill { .. });
        let objections = [
            (self.settings.excluded, Skip::Excluded),
            (self.settings.paused, Skip::Paused),
            (may_be_sampled && draw >= self.settings.tool_sample, Skip::SampledOut),
            (self.tombstones.iter().any(is_buried), Skip::Forgotten),
        ];
        objections.into_iter().find_map(|(applies, skip)| applies.then_some(skip))
    }

    /// The instruction file that the event loaded, if it has not been written since.
    fn loaded_version(&self, event: &Event) -> Option<(String, String)> {
        let file = match &event.what {
            Happening::Loaded { path } => path.into(),
            Happening::Skill { name, outcome: Outcome::Ok, .. } => {
                instructions::skill_file(&self.project.checkout, name)?
            }
            _ => return None,
        };
        let written = Time::from(fs::metadata(&file).ok()?.modified().ok()?);
        let text = (written <= event.at).then(|| instructions::read_small(&file))??;
        let path = file.strip_prefix(&self.project.checkout).unwrap_or(&file);
        Some((path.to_string_lossy().into(), hex_digest(&[&text])))
    }
}

/// What a second sighting adds to the first. Whoever knows a prompt for a machine's is right.
fn enriched(known: &Happening, seen: Happening) -> Option<Happening> {
    match (known, &seen) {
        (
            Happening::Prompt { author: Author::User, .. },
            Happening::Prompt { author: Author::Machine, .. },
        ) => Some(seen),
        _ => None,
    }
}
