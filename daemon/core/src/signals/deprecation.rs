//! A tool warned that something is deprecated. `check` looks for it in the instructions.

use std::collections::BTreeMap;

use super::{Timeline, signal};
use crate::model::{Happening, Signal, SignalKind};

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut warnings = BTreeMap::new();
    // What `cat` or `grep` prints is source code, and no warning.
    for attempt in timeline.attempts.iter().filter(|attempt| !attempt.commands.is_empty()) {
        if let Happening::Command { deprecation: Some(warning), .. } = &attempt.event.what {
            warnings.entry(warning).or_insert(attempt.event);
        }
    }
    let warned = |(warning, event): (&String, _)| {
        signal(
            &[timeline.name, "deprecation", warning],
            SignalKind::Deprecation,
            0.1,
            warning.clone(),
            &[event],
        )
    };
    warnings.into_iter().map(warned).collect()
}
