//! The user stopped Claude, or turned a call down, without saying why.

use super::{Timeline, signal};
use crate::model::{Event, Happening, Signal, SignalKind};
use crate::text::one_line;

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let stop = |(index, event): (usize, &Event)| {
        let is_rejection = |event: &Event| matches!(event.what, Happening::Rejection { .. });
        let quote = match &event.what {
            // Esc at a permission prompt is recorded as both.
            Happening::Interrupt
                if !timeline.events[index.saturating_sub(1)..].iter().take(3).any(is_rejection) =>
            {
                "The user interrupted Claude".into()
            }
            Happening::Rejection { tool, target, feedback: None } => {
                format!("The user turned down {tool} `{}`", one_line(timeline.relative(target), 160))
            }
            _ => return None,
        };
        Some(signal(&["interrupt", &event.id.to_string()], SignalKind::Interrupt, 0.1, quote, &[event]))
    };
    timeline.events.iter().enumerate().filter_map(stop).collect()
}
