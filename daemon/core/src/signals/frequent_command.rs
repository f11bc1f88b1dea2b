//! A command that ran three or more times in one session, by its first three words.

use std::collections::{BTreeMap, BTreeSet};

use super::{Timeline, repetition_score, signal};
use crate::model::{Event, Signal, SignalKind};

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut runs: BTreeMap<String, Vec<&Event>> = BTreeMap::new();
    for attempt in timeline.attempts {
        let openings: BTreeSet<String> = (attempt.commands.iter())
            .map(|command| command.words().iter().take(3).cloned().collect::<Vec<_>>().join(" "))
            .collect();
        for opening in openings {
            runs.entry(opening).or_default().push(attempt.event);
        }
    }
    let frequent = |(opening, events): (String, Vec<&Event>)| {
        let quote = format!("`{opening}` ran {} times", events.len());
        let score = repetition_score(events.len());
        signal(&[timeline.name, "frequent", &opening], SignalKind::FrequentCommand, score, quote, &events)
    };
    runs.into_iter().filter(|(_, events)| events.len() >= 3).map(frequent).collect()
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    #[test]
    fn looking_around_is_no_habit() {
        let lines = ["cd web && make test | tail -5", "cd web; CI=1 make test", "cd web && make test 2>&1"];
        let session = lines.into_iter().chain(["git status"; 3]).map(|line| ran(line, ""));
        assert_eq!(quotes(SignalKind::FrequentCommand, session), ["`make test` ran 3 times"]);
    }
}
