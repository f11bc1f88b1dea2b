//! The messages in a transcript and in the client's streamed output, which have one shape.

use evo_core::model::Call;
use serde_json::Value;
use serde_json::value::to_raw_value;

use crate::capture::tool_call;

pub fn blocks(line: &Value) -> &[Value] {
    line["message"]["content"].as_array().map_or(&[], Vec::as_slice)
}

pub fn text_of(line: &Value) -> String {
    let texts = blocks(line).iter().filter_map(|block| block["text"].as_str());
    line["message"]["content"].as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}

/// The tool calls in the lines of one message. With none, it is Claude finishing.
pub fn calls_in(lines: &[Value]) -> Vec<Call> {
    let mut calls = Vec::new();
    for line in lines {
        for block in blocks(line).iter().filter(|block| block["type"] == "tool_use") {
            let input = to_raw_value(&block["input"]).ok();
            let call = tool_call::whole(block["name"].as_str().unwrap_or_default(), input.as_deref());
            let [branch, folder] = ["gitBranch", "cwd"].map(|key| line[key].as_str().map(Into::into));
            calls.push(Call { branch, folder, ..call });
        }
    }
    if calls.is_empty() {
        calls.push(Call::finishing(&lines.iter().map(text_of).collect::<Vec<_>>().join("\n")));
    }
    calls
}
