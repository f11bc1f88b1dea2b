//! What in a hook call may deserve an answer.

use evo_clients::capture::Skip;
use evo_clients::hook::{BackgroundTask, HookCall, HookEvent};
use evo_core::lessons::matcher::asks_the_user;
use evo_core::model::{Author, Happening, Outcome, SessionSource};

use super::Storage;
use crate::snapshot::Stage;

pub enum Juncture {
    SessionStart(SessionSource),
    SubagentStart,
    /// A prompt of the user's own.
    Prompt(String),
    /// The user turned a call down.
    Rejection,
    Failure,
    /// Claude has finished, and is not waiting for an answer.
    Pause,
    SkillLoaded(String),
    Other,
}

impl Juncture {
    /// An event that was known already is no occasion. One that is not captured, as in a pause, still is.
    pub(super) fn of(call: &HookCall, storage: &Storage) -> Self {
        if call.event == HookEvent::SubagentStart {
            return Self::SubagentStart;
        }
        let is_known =
            |index: usize| matches!(storage, Storage::Stored(skips) if skips[index] == Some(Skip::Duplicate));
        let mut new = call.events.iter().enumerate().rev().filter(|(index, _)| !is_known(*index));
        let is_waiting = call.was_sent_back
            || call.background.iter().any(|task| !matches!(task, BackgroundTask::Monitor(_)));
        new.find_map(|(_, event)| Self::of_event(&event.what, is_waiting)).unwrap_or(Self::Other)
    }

    fn of_event(what: &Happening, is_waiting: bool) -> Option<Self> {
        Some(match what {
            Happening::SessionStart { source } => Self::SessionStart(*source),
            Happening::Prompt { text, author: Author::User, .. } => Self::Prompt(text.clone()),
            Happening::Rejection { .. } => Self::Rejection,
            what if what.has_failed() => Self::Failure,
            Happening::Skill { name, outcome: Outcome::Ok, .. } => Self::SkillLoaded(name.clone()),
            Happening::Reply { end } if !(is_waiting || asks_the_user(end)) => Self::Pause,
            _ => return None,
        })
    }

    /// How much of the snapshot its answer cannot do without.
    pub fn needed_stage(&self, call: &HookCall) -> Option<Stage> {
        match self {
            Self::Prompt(_) => Some(Stage::Skills),
            Self::SessionStart(_) | Self::SubagentStart | Self::SkillLoaded(_) | Self::Rejection => {
                Some(Stage::Lessons)
            }
            _ if !call.events.is_empty() => Some(Stage::Lessons),
            _ => call.tool_uses.first().map(|_| Stage::Guards),
        }
    }
}
