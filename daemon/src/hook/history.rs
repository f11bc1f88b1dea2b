//! What is on record of a hook's session and project, including what still waits for the writer.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use evo_clients::capture::CapturedEvent;
use evo_core::lessons::delivery::same_skill;
use evo_core::lessons::matcher::LOOKBACK;
use evo_core::model::{Event, EventId, Happening, Signal};
use evo_workspace::project::Project;

use crate::engine::pending::{Effect, PendingCall};
use crate::store::milestones::{self, Milestone};
use crate::store::{Db, ProjectId, SessionId, events, lessons, sessions, signals};

pub struct History<'a> {
    pub db: &'a Db,
    /// They are listed before the database is read, so that each is seen in one or the other.
    pending: Vec<Arc<PendingCall>>,
    client_id: &'a str,
    project: &'a Project,
    /// The events of the call that is being answered, if they are not in the database.
    own_events: &'a [Event],
    ids: OnceCell<(ProjectId, Option<SessionId>)>,
}

impl<'a> History<'a> {
    pub fn new(
        db: &'a Db,
        pending: Vec<Arc<PendingCall>>,
        client_id: &'a str,
        project: &'a Project,
        own_events: &'a [Event],
    ) -> Self {
        Self { db, pending, client_id, project, own_events, ids: OnceCell::new() }
    }

    fn ids(&self) -> Result<(ProjectId, Option<SessionId>)> {
        if let Some(ids) = self.ids.get() {
            return Ok(*ids);
        }
        let project = sessions::find_project(self.db, &self.project.identity)?.unwrap_or(ProjectId::UNSEEN);
        let session = sessions::find_in(self.db, project, self.client_id)?;
        Ok(*self.ids.get_or_init(|| (project, session)))
    }

    pub fn project(&self) -> Result<ProjectId> {
        Ok(self.ids()?.0)
    }

    /// Nothing, for a session that is not in the database yet.
    pub fn of_session<T: Default>(&self, read: impl FnOnce(&Db, SessionId) -> Result<T>) -> Result<T> {
        self.ids()?.1.map_or_else(|| Ok(T::default()), |session| read(self.db, session))
    }

    fn pending_in_project(&self) -> impl Iterator<Item = &PendingCall> {
        self.pending.iter().map(Arc::as_ref).filter(|call| call.project.identity == self.project.identity)
    }

    fn pending_in_session(&self) -> impl Iterator<Item = &PendingCall> {
        self.pending_in_project().filter(|call| call.origin.session == self.client_id)
    }

    fn effects_in_session(&self) -> impl Iterator<Item = &Effect> {
        self.pending_in_session().flat_map(|call| &call.effects)
    }

    fn effects_in_project(&self) -> impl Iterator<Item = &Effect> {
        self.pending_in_project().flat_map(|call| &call.effects)
    }

    fn spooled_events(&self) -> impl Iterator<Item = &Event> {
        self.pending_in_session().flat_map(|call| &call.spooled).chain(self.own_events)
    }

    /// In the order of time.
    pub fn latest_events(&self, count: u32) -> Result<Vec<Event>> {
        self.of_session(|db, session| events::latest(db, session, count)).map(|it| self.with_unstored(it))
    }

    /// Those from the user's last prompt on or, if `and_earlier`, as many as a check looks back over.
    pub fn turn(&self, and_earlier: bool) -> Result<Vec<Event>> {
        let read = if and_earlier { events::latest } else { events::of_last_turn };
        self.of_session(|db, session| read(db, session, LOOKBACK as u32)).map(|it| self.with_unstored(it))
    }

    fn with_unstored(&self, mut events: Vec<Event>) -> Vec<Event> {
        let stored: HashSet<EventId> = events.iter().map(|event| event.id).collect();
        events.extend(self.spooled_events().filter(|event| !stored.contains(&event.id)).cloned());
        // To have one of these twice changes no answer, so their ids need not be the stored ones.
        events.extend(self.effects_in_session().filter_map(|effect| match effect {
            Effect::Event(event) => Some(unstored(event)),
            _ => None,
        }));
        events.sort_by_key(|event| event.at);
        events
    }

    /// The lessons and trials that an agent has been given. The main agent's name is empty.
    pub fn given_to(&self, agent: &str) -> Result<HashSet<String>> {
        let pending = self.effects_in_session().filter_map(|effect| match effect {
            Effect::Delivered { lesson, agent: given } if given == agent => Some(lesson.clone()),
            _ => None,
        });
        Ok(self
            .of_session(|db, session| lessons::loaded(db, session, agent))?
            .into_iter()
            .chain(pending)
            .collect())
    }

    /// Whether the session has loaded the skill, or been pointed to it.
    pub fn knows_skill(&self, name: &str) -> Result<bool> {
        let hints = self.effects_in_session().filter_map(|effect| match effect {
            Effect::Event(event) => Some(&event.what),
            _ => None,
        });
        let is_pending = hints.chain(self.spooled_events().map(|event| &event.what)).any(|what| match what {
            Happening::Hint { skill: known } | Happening::Skill { name: known, .. } => {
                same_skill(known, name)
            }
            _ => false,
        });
        Ok(is_pending || self.of_session(events::skills_seen)?.iter().any(|known| same_skill(known, name)))
    }

    /// A waiver goes to the first call that needs it.
    pub fn is_waived(&self, waived: &str, tool_use_id: &str) -> Result<bool> {
        let is_taken = self.effects_in_project().any(|effect| {
            matches!(effect, Effect::WaiverUsed { lesson, call, .. } if lesson == waived && call != tool_use_id)
        });
        Ok(!is_taken && lessons::has_waiver(self.db, self.project()?, waived, tool_use_id)?)
    }

    /// Whether an offer has been made that the back-offs in the database do not show yet.
    pub fn has_unrecorded_offer(&self) -> bool {
        let is_offer = |effect: &Effect| {
            matches!(effect, Effect::Offered(_) | Effect::NewsTold(_) | Effect::Snoozed(..))
        };
        self.effects_in_project().any(is_offer)
    }

    /// A milestone is reached once, in whichever project.
    pub fn has_reached(&self, milestone: Milestone) -> Result<bool> {
        let mut effects = self.pending.iter().flat_map(|call| &call.effects);
        let is_pending = effects.any(|effect| matches!(effect, Effect::Milestone(it) if *it == milestone));
        Ok(is_pending || milestones::is_reached(self.db, milestone)?)
    }

    /// What the user asked to have remembered and has not reviewed, the latest first.
    pub fn notes(&self) -> Result<Vec<Signal>> {
        let mut notes = signals::notes(self.db, self.project()?)?;
        for effect in self.effects_in_project() {
            if let Effect::Note(note) = effect
                && notes.iter().all(|known| known.id != note.id)
            {
                notes.insert(0, note.clone());
            }
        }
        Ok(notes)
    }
}

pub fn unstored(event: &CapturedEvent) -> Event {
    Event { id: event.key.id_in(""), at: event.at, skill: None, what: event.what.clone() }
}
