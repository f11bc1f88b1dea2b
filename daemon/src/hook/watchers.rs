//! What the watcher of files must know of a live call, to tell the user's edits from Claude's.

use std::path::Path;

use evo_clients::capture::{CapturedEvent, Origin};
use evo_clients::hook::{HookCall, HookEvent};
use evo_core::model::{Happening, Outcome, Time};
use evo_workspace::project::Project;

use crate::engine::Engine;
use crate::watch::{self, Message};

pub fn tell(engine: &Engine, call: &HookCall, project: &Project, at: Time) {
    if call.intent.as_ref().is_some_and(|intent| intent.command.is_some()) {
        engine.tell_file_watcher(Message::CommandBegan { session: call.origin.session.clone(), at });
    }
    if call.event == HookEvent::PostToolBatch {
        engine.tell_file_watcher(Message::BatchEnded { session: call.origin.session.clone(), at });
    }
    let messages =
        call.events.iter().filter_map(|event| message_about(event, &call.origin, &project.checkout));
    messages.for_each(|message| engine.tell_file_watcher(message));
}

fn message_about(event: &CapturedEvent, origin: &Origin, checkout: &Path) -> Option<Message> {
    let (origin, checkout) = (origin.clone(), checkout.to_owned());
    match &event.what {
        Happening::Edit { path, outcome: Outcome::Ok, .. } => {
            let file = Path::new(path).canonicalize().ok()?;
            Some(Message::Wrote { text: watch::read_watchable(&file)?, origin, checkout, file })
        }
        Happening::Command { .. } => Some(Message::CommandEnded { session: origin.session, at: event.at }),
        Happening::SessionStart { .. }
        | Happening::SessionEnd { .. }
        | Happening::Reply { .. }
        | Happening::Interrupt
        | Happening::Rejection { .. } => Some(Message::Paused { origin, checkout }),
        _ => None,
    }
}
