//! claude-skill-evo's `.claude/evolution/`: raw prompts and calls, pending signals, and its digest.

use evo_core::model::When;
use serde_json::Value;

use super::{ToolData, bullets, events, lesson, section, stem, time};

pub fn reader(path: &str) -> Option<fn(&str, &str) -> ToolData> {
    match stem(path) {
        "evolution-digest" => Some(digest),
        name if path.ends_with(".jsonl")
            && ["prompts-", "tools-", "responses-", "pending-signals"]
                .iter()
                .any(|start| name.starts_with(start)) =>
        {
            Some(lines)
        }
        _ => None,
    }
}

fn digest(_: &str, text: &str) -> ToolData {
    ToolData {
        lessons: bullets(section(text, "Confirmed Patterns"))
            .map(|rule| lesson(rule, When::default()))
            .collect(),
        ..ToolData::default()
    }
}

/// A pending correction is its raw prompt again, and gets the same key.
fn lines(path: &str, text: &str) -> ToolData {
    let mut data = ToolData::default();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let Ok(row) = serde_json::from_str::<Value>(line) else {
            data.broken += 1;
            continue;
        };
        let field = |name: &str| row[name].as_str().filter(|text| !text.is_empty());
        let what = match (
            field("prompt").or(field("correction_prompt")),
            field("tool"),
            field("response_preview"),
        ) {
            (Some(prompt), ..) => Some(events::prompt(prompt)),
            (_, Some(tool), _) => events::call(
                tool,
                field("command").or(field("file")),
                field("result_preview").or(field("input_preview")),
            ),
            (.., reply) => reply.map(events::reply),
        };
        let session = field("session_id").unwrap_or(stem(path).split_once('-').map_or("", |(_, id)| id));
        data.events.extend(field("ts").and_then(time).zip(what).map(|(at, what)| (session.into(), at, what)));
    }
    data
}
