//! A lesson's `breach` was seen, or a skill that fitted a prompt was not used.

use std::collections::BTreeMap;

use super::{Timeline, signal};
use crate::lessons::delivery::same_skill;
use crate::model::{Author, Event, Happening, Signal, SignalKind};
use crate::text::one_line;

/// A breach that was stopped needs no further thought.
pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut breaches = BTreeMap::<&String, (&String, Vec<&Event>)>::new();
    for event in timeline.events {
        if let Happening::Breach { lesson, target, caught: false, .. } = &event.what {
            breaches.entry(lesson).or_insert((target, Vec::new())).1.push(event);
        }
    }
    let lapse = |(lesson, (target, events)): (&String, (&String, Vec<&Event>))| {
        let times = if events.len() > 1 { format!(" {} times", events.len()) } else { String::new() };
        let quote = format!("Claude broke the rule {lesson}{times}, with `{}`", timeline.relative(target));
        signal(&[timeline.name, "lapse", lesson], SignalKind::Lapse, 0.6, quote, &events)
    };
    breaches.into_iter().map(lapse).collect()
}

pub fn missed_triggers(timeline: &Timeline) -> Vec<Signal> {
    let missed = |(index, event): (usize, &Event)| {
        let Happening::Hint { skill } = &event.what else { return None };
        let prompt = timeline.events[..index].iter().rev().find_map(|it| match &it.what {
            Happening::Prompt { text, author: Author::User, .. } => Some((it, text)),
            _ => None,
        });
        let later = timeline.events[index..].iter().map(|it| &it.what);
        let has_ended = later.clone().any(|what| {
            matches!(what, Happening::Reply { .. } | Happening::SessionEnd { .. } | Happening::Prompt { .. })
        });
        let is_used = later
            .into_iter()
            .any(|what| matches!(what, Happening::Skill { name, .. } if same_skill(name, skill)));
        let (prompt, text) = prompt.filter(|_| has_ended && !is_used)?;
        let quote = format!("The skill {skill} fitted \"{}\", and was not used", one_line(text, 160));
        Some(Signal {
            context: skill.clone(),
            ..signal(&[timeline.name, "missed", skill], SignalKind::MissedTrigger, 0.3, quote, &[prompt])
        })
    };
    timeline.events.iter().enumerate().filter_map(missed).collect()
}
