//! A file that took three or more edits in one session.

use std::collections::BTreeMap;

use super::{Timeline, repetition_score, signal};
use crate::model::{Event, Happening, Outcome, Signal, SignalKind};

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut edits: BTreeMap<&str, Vec<&Event>> = BTreeMap::new();
    for event in timeline.events {
        if let Happening::Edit { path, outcome: Outcome::Ok, .. } = &event.what {
            edits.entry(timeline.relative(path)).or_default().push(event);
        }
    }
    let hot = |(path, events): (&str, Vec<&Event>)| {
        let quote = format!("{path} was edited {} times", events.len());
        signal(
            &[timeline.name, "hot", path],
            SignalKind::HotFile,
            repetition_score(events.len()),
            quote,
            &events,
        )
    };
    edits.into_iter().filter(|(_, events)| events.len() >= 3).map(hot).collect()
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    #[test]
    fn it_takes_three_edits() {
        let session = ["a.py", "b.py", "a.py", "b.py", "a.py"].map(edited);
        assert_eq!(quotes(SignalKind::HotFile, session), ["a.py was edited 3 times"]);
    }
}
