//! The turns around a remark, which show what the user was answering.

use crate::model::{Event, Happening, StoredRemark};
use crate::pass::recap;
use crate::text::one_line;

const CALLS_SHOWN: usize = 6;

/// `before` and `after` are the session's events on either side of it, in the order of time.
pub fn around(stored: &StoredRemark, before: &[Event], after: &[Event], checkout: &str) -> String {
    let is_prompt = |event: &Event| event.what.users_words().is_some();
    let turn_before = &before[before.iter().rposition(is_prompt).unwrap_or(0)..];
    let turn_after = &after[..after.iter().position(is_prompt).map_or(after.len(), |next| next + 1)];
    let [before, after] = [turn_before, turn_after].map(|turn| describe_turn(turn, checkout));
    format!(
        "## {}, {}\n{before}> {}\n{after}",
        stored.id,
        stored.remark.at.minute(),
        one_line(&stored.remark.text, 2_100)
    )
}

fn describe_turn(turn: &[Event], checkout: &str) -> String {
    let is_deed = |event: &Event| {
        matches!(event.what, Happening::Command { .. } | Happening::Edit { .. } | Happening::Fetch { .. })
    };
    let mut to_skip = turn.iter().filter(|event| is_deed(event)).count().saturating_sub(CALLS_SHOWN);
    let mut text = String::new();
    for event in turn {
        let line = match &event.what {
            _ if is_deed(event) && to_skip > 0 => {
                to_skip -= 1;
                continue;
            }
            Happening::Reply { end } => Some(format!("Claude's reply ended: {}", one_line(end, 500))),
            Happening::Interrupt => Some("The user stopped Claude".into()),
            Happening::Skill { name, .. } => Some(format!("The skill {} was loaded", one_line(name, 60))),
            Happening::Rejection { tool, target, .. } => {
                Some(one_line(&format!("The user turned down {tool} `{target}`"), 200))
            }
            _ => recap::describe(event, checkout),
        };
        text.extend(line.map(|line| format!("- {line}\n")));
    }
    text
}
