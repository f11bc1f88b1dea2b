//! What happened in one session, for `/skill-evo learn`: each line can be cited as evidence.

use crate::model::{Author, Event, Happening, Outcome};
use crate::text::one_line;

/// One line for an event that a lesson could rest on. `checkout` is taken off paths.
pub fn describe(event: &Event, checkout: &str) -> Option<String> {
    let text = match &event.what {
        Happening::Prompt { text, author: Author::User, .. } => {
            format!("The user said: \"{}\"", one_line(text, 120))
        }
        Happening::Command { command, output, symptom, .. } => {
            let error = symptom.as_ref().map_or(output, |symptom| &symptom.line);
            let ending = if event.what.has_failed() {
                format!("failed: {}", one_line(error, 100))
            } else {
                "worked".into()
            };
            format!("`{}` {ending}", one_line(command, 140))
        }
        Happening::Edit { path, preview, outcome: Outcome::Ok, .. } => {
            format!("Edited {path}: {}", one_line(preview, 60))
        }
        Happening::Fetch { host, outcome } => {
            format!("Fetching from {host} {}", if *outcome == Outcome::Ok { "worked" } else { "failed" })
        }
        _ => return None,
    };
    Some(text.replace(&format!("{checkout}/"), ""))
}

/// The places of the events that say most, best first: failures, what followed each, then the latest.
pub fn by_interest(events: &[Event]) -> Vec<usize> {
    let mut since_failure = usize::MAX;
    let distance = |(index, event): (usize, &Event)| {
        since_failure = if event.what.has_failed() { 0 } else { since_failure.saturating_add(1) };
        (since_failure.min(8), std::cmp::Reverse(index))
    };
    let mut ranked: Vec<_> = events.iter().enumerate().map(distance).collect();
    ranked.sort();
    ranked.into_iter().map(|(_, index)| index.0).collect()
}
