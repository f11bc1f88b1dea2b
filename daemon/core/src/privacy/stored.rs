//! Masking again what an earlier release stored, in any of its shapes.

use serde_json::Value;

use super::credentials::{is_secrets_file, reveals_secrets};
use super::redact::{MARK, assignments, redact};

/// The keys whose values were typed, run or printed.
const CAPTURED: [&str; 15] = [
    "text",
    "pasted",
    "end",
    "command",
    "output",
    "line",
    "deprecation",
    "preview",
    "error",
    "target",
    "feedback",
    "note",
    "diff",
    "quote",
    "context",
];
/// These hold the user's own files and rules, which must still apply.
const LEFT_ALONE: [&str; 3] = ["edits", "lesson", "profile"];

/// The JSON with today's rules applied, if that changes it.
pub fn remasked(json: &str) -> Option<String> {
    let stored: Value = serde_json::from_str(json).ok()?;
    let mut masked = stored.clone();
    remask(&mut masked);
    (masked != stored).then(|| masked.to_string())
}

fn remask(value: &mut Value) {
    let is_private = value["path"].as_str().is_some_and(is_secrets_file)
        || value["command"].as_str().is_some_and(reveals_secrets);
    let fields = match value {
        Value::Array(items) => return items.iter_mut().for_each(remask),
        Value::Object(fields) => fields,
        _ => return,
    };
    for (key, field) in fields.iter_mut().filter(|(key, _)| !LEFT_ALONE.contains(&key.as_str())) {
        match (key.as_str(), field) {
            ("output" | "preview" | "diff", Value::String(text)) if is_private && !text.is_empty() => {
                *text = MARK.into()
            }
            ("command", Value::String(text)) if is_private => *text = redact(&assignments(text)),
            (key, Value::String(text)) if CAPTURED.contains(&key) => *text = redact(text),
            (_, field) => remask(field),
        }
    }
}
