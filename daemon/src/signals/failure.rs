//! A tool call that failed. Repeats of the same one are one signal.

use std::collections::BTreeMap;

use super::{Timeline, signal};
use crate::model::{Event, Happening, Outcome, Signal, SignalKind};
use crate::text::one_line;

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut failures: BTreeMap<String, (&str, Vec<&Event>)> = BTreeMap::new();
    for event in timeline.events {
        let Some(Outcome::Failed { error, .. }) = event.what.outcome() else { continue };
        let (attempt, error) = match &event.what {
            Happening::Command { command, output, .. } => (format!("`{}`", one_line(command, 160)), output),
            Happening::Fetch { host, .. } => (format!("Fetching from {host}"), error),
            Happening::Skill { name, .. } => (format!("Loading the skill {name}"), error),
            _ => continue,
        };
        failures.entry(attempt).or_insert((error, Vec::new())).1.push(event);
    }
    let failure = |(attempt, (error, events)): (String, (&str, Vec<&Event>))| {
        let times = if events.len() > 1 { format!(" {} times", events.len()) } else { String::new() };
        let quote = format!("{attempt} failed{times}: {}", one_line(error, 200));
        let score = (0.25 + 0.05 * events.len() as f64).min(0.45);
        signal(&[timeline.name, "failure", &attempt], SignalKind::Failure, score, quote, &events)
    };
    failures.into_iter().map(failure).collect()
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    #[test]
    fn repeats_are_one_signal() {
        let session = [failed("make", "no rule"), ran("ls", ""), failed("make", "no rule")];
        assert_eq!(quotes(SignalKind::Failure, session), ["`make` failed 2 times: no rule"]);
    }
}
