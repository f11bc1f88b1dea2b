//! The user changed what Claude had just written.

use std::collections::BTreeMap;

use super::{Timeline, signal};
use crate::model::{Happening, Signal, SignalKind};

/// Each save is compared with Claude's text, so the last one of a file says it all.
pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut latest = BTreeMap::new();
    for event in timeline.events {
        if let Happening::UserEdit { path, percent, diff } = &event.what {
            latest.insert(timeline.relative(path), (percent, diff, event));
        }
    }
    let changed = latest.into_iter().filter(|(_, (percent, ..))| **percent > 0);
    let signals = changed.map(|(path, (percent, diff, event))| {
        let quote = format!("The user changed {percent}% of {path} after Claude wrote it:\n{diff}");
        signal(&[timeline.name, "user edit", path], SignalKind::UserEdit, 0.45, quote, &[event])
    });
    signals.collect()
}
