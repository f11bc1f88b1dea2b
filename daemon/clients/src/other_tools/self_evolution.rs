//! skill-self-evolution's records of skill runs, with what the user asked and said. Its scores, weights
//! and patterns are about web-design output, and are left behind.

use serde_json::Value;

use super::{ToolData, events, stem, time};

pub fn reader(path: &str) -> Option<fn(&str, &str) -> ToolData> {
    (path.ends_with(".json")
        && stem(path) != "index"
        && (path.contains("executions/")
            || stem(path).starts_with("sess_")
            || stem(path).ends_with("_rating")))
    .then_some(record)
}

fn record(path: &str, text: &str) -> ToolData {
    let Ok(run) = serde_json::from_str::<Value>(text) else {
        return ToolData { broken: 1, ..ToolData::default() };
    };
    let field =
        |pointer: &str| run.pointer(pointer).and_then(Value::as_str).filter(|text| !text.trim().is_empty());
    let (skill, request) = (field("/skill_name"), field("/trigger/user_request"));
    // The record that it makes up when it has none.
    if skill == Some("ui-ux-pro-max") && request.is_none() {
        return ToolData::default();
    }
    let Some(at) = field("/timestamp").and_then(time) else {
        return ToolData { broken: 1, ..ToolData::default() };
    };
    let comment = field("/user_feedback/comments").or(field("/comment"));
    let happenings = [request.map(events::prompt), skill.map(events::skill), comment.map(events::prompt)];
    let session = field("/session_id").unwrap_or(stem(path));
    ToolData {
        events: happenings.into_iter().flatten().map(|what| (session.into(), at, what)).collect(),
        ..ToolData::default()
    }
}
