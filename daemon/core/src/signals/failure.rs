//! A tool call that failed. Repeats of the same one are one signal, and its later success withdraws it.

use std::collections::BTreeMap;

use super::{Timeline, signal};
use crate::model::{Event, Happening, Outcome, Signal, SignalKind};
use crate::text::one_line;

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let commands = timeline
        .attempts
        .iter()
        .filter(|it| !it.commands.is_empty())
        .map(|it| (it.shown(), it.failure.map(|(_, error)| error), it.event));
    let others = timeline.events.iter().filter_map(|event| {
        let (attempt, outcome) = match &event.what {
            Happening::Fetch { host, outcome } => (format!("Fetching from {host}"), outcome),
            Happening::Skill { name, outcome, .. } => (format!("Loading the skill {name}"), outcome),
            _ => return None,
        };
        let error = if let Outcome::Failed { error, .. } = outcome { Some(error.as_str()) } else { None };
        Some((attempt, error, event))
    });
    let mut failures: BTreeMap<String, (&str, Vec<&Event>)> = BTreeMap::new();
    for (attempt, error, event) in commands.chain(others) {
        match error {
            Some(error) => failures.entry(attempt).or_insert((error, Vec::new())).1.push(event),
            None => drop(failures.remove(&attempt)),
        }
    }
    let failure = |(attempt, (error, events)): (String, (&str, Vec<&Event>))| {
        let times = if events.len() > 1 { format!(" {} times", events.len()) } else { String::new() };
        let quote = format!("{attempt} failed{times}: {}", one_line(error, 200));
        let score = (0.15 + 0.05 * events.len() as f64).min(0.35);
        signal(&[timeline.name, "failure", &attempt], SignalKind::Failure, score, quote, &events)
    };
    failures.into_iter().map(failure).collect()
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    #[test]
    fn repeats_are_one_signal_until_the_command_works() {
        let session = vec![failed("make", "no rule"), ran("ls", ""), failed("make", "no rule")];
        assert_eq!(quotes(SignalKind::Failure, session.clone()), ["`make` failed 2 times: no rule"]);
        assert_eq!(quotes(SignalKind::Failure, [session, vec![ran("make", "")]].concat()), [""; 0]);
    }
}
