//! What happened in one session, for `/skill-evo learn`: each line can be cited as evidence.

use std::collections::BTreeMap;

use crate::model::{Author, Event, Happening, Outcome};
use crate::text::{one_line, tokens};

const RECAP_TOKENS: usize = 2_500;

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

/// The events that say most and fit, in the order of time.
pub fn of_session(events: &[Event], checkout: &str) -> String {
    let line = |index: usize| {
        Some((index, format!("- {} {}\n", events[index].id.citation(), describe(&events[index], checkout)?)))
    };
    let mut spent = 0;
    let fits = |(_, line): &(usize, String)| {
        spent += tokens(line);
        spent <= RECAP_TOKENS
    };
    let chosen: BTreeMap<usize, String> =
        by_interest(events).into_iter().filter_map(line).take_while(fits).collect();
    format!(
        "\n## Events of this session, which can be cited as evidence\n{}",
        chosen.into_values().collect::<String>()
    )
}

/// The places of the events that say most, best first: failures, what followed each, then the latest.
fn by_interest(events: &[Event]) -> Vec<usize> {
    let mut since_failure = usize::MAX;
    let distance = |(index, event): (usize, &Event)| {
        since_failure = if event.what.has_failed() { 0 } else { since_failure.saturating_add(1) };
        (since_failure.min(8), std::cmp::Reverse(index))
    };
    let mut ranked: Vec<_> = events.iter().enumerate().map(distance).collect();
    ranked.sort();
    ranked.into_iter().map(|(_, index)| index.0).collect()
}
