//! `~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl`.

use std::collections::BTreeMap;

use evo_core::model::{Author, Happening, Tokens};
use evo_core::text::pattern;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::patch::{self, Action, FilePatch};
use super::payload::OWN_SERVER;
use crate::capture::NaturalKey;
use crate::capture::tool_call::{self, Ending, WireInput};
use crate::capture::wire_text::{WireText, lenient};
use crate::transcript::{Reader, content};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    r#type: &'a str,
    timestamp: Option<&'a str>,
    #[serde(borrow)]
    payload: Payload<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    r#type: Option<&'a str>,
    id: Option<&'a str>,
    cwd: Option<WireText>,
    originator: Option<&'a str>,
    turn_id: Option<&'a str>,
    name: Option<&'a str>,
    call_id: Option<&'a str>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(alias = "input")]
    arguments: Option<&'a RawValue>,
    output: Option<&'a RawValue>,
    info: Option<&'a RawValue>,
    source: Option<&'a RawValue>,
    item: Option<&'a RawValue>,
}

/// What newer releases log as `item_completed`.
#[derive(Deserialize)]
#[serde(tag = "type")]
enum Item {
    UserMessage {
        content: Vec<Part>,
    },
    AgentMessage {
        content: Vec<Part>,
    },
    CommandExecution {
        id: String,
        command: Vec<String>,
        aggregated_output: Option<String>,
        exit_code: Option<i64>,
    },
    FileChange {
        id: String,
        changes: BTreeMap<String, Change>,
        status: Option<String>,
    },
    McpToolCall {
        id: String,
        server: String,
        tool: String,
    },
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
}

#[derive(Deserialize)]
struct Change {
    content: Option<String>,
    unified_diff: Option<String>,
    move_path: Option<String>,
    r#type: String,
}

#[derive(Deserialize)]
struct TokenInfo<'a> {
    #[serde(borrow)]
    total_token_usage: &'a RawValue,
    last_token_usage: WireUsage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireUsage {
    input_tokens: u32,
    cached_input_tokens: u32,
    output_tokens: u32,
}

pub fn read(reader: &mut Reader, line: &str) -> serde_json::Result<()> {
    let Line { r#type, timestamp, payload } = serde_json::from_str(line)?;
    reader.set_time(timestamp);
    let message = || lenient::<WireText>(payload.message).unwrap_or_default();
    match (r#type, payload.r#type.unwrap_or_default()) {
        ("session_meta", _) => {
            reader.identify(payload.id, payload.cwd.as_deref());
            // Nobody types to a subagent, or to `codex exec`.
            reader.now.is_subagent |= payload.originator == Some("codex_exec")
                || payload
                    .source
                    .is_some_and(|source| source.get().contains("subagent") || source.get() == "\"exec\"");
        }
        ("event_msg", "task_started") => reader.begin_turn(payload.turn_id.or(timestamp).unwrap_or_default()),
        // Items in the user's role also carry AGENTS.md and the environment; this event has only what was typed.
        ("event_msg", "user_message") => prompt(reader, &message(), timestamp),
        ("event_msg", "item_completed") => {
            lenient(payload.item).into_iter().for_each(|item| completed(reader, item, timestamp))
        }
        ("event_msg", "agent_message") => reader.say(&message()),
        ("event_msg", "task_complete") => reader.end_reply(),
        ("event_msg", "turn_aborted") => reader.interrupt(),
        ("event_msg", "token_count") => {
            if let Some(TokenInfo { total_token_usage, last_token_usage: last }) = lenient(payload.info) {
                let (input, cache_read) =
                    (last.input_tokens.saturating_sub(last.cached_input_tokens), last.cached_input_tokens);
                // A count is repeated until the total moves.
                reader.spend(
                    total_token_usage.get(),
                    Tokens { input, output: last.output_tokens, cache_read, cache_write: 0 },
                );
            }
        }
        ("response_item", "function_call" | "custom_tool_call") => {
            let arguments: WireText = lenient(payload.arguments).unwrap_or_default();
            if let (Some(id), Some((tool, input))) =
                (payload.call_id, call(payload.name.unwrap_or_default(), &arguments))
            {
                reader.call(id, tool, input);
            }
        }
        ("response_item", "function_call_output" | "custom_tool_call_output") => {
            if let Some((id, (tool, input))) = payload.call_id.and_then(|id| reader.calls.remove_entry(id)) {
                let output = content::text(&content::blocks(payload.output));
                for (index, what) in finished(&tool, &input, &output).into_iter().enumerate() {
                    reader.see(call_key(&id, index), what);
                }
            }
        }
        _ => {}
    }
    Ok(())
}

fn prompt(reader: &mut Reader, text: &str, timestamp: Option<&str>) {
    // Older logs have no turn ids, only times.
    if reader.now.turn.is_empty() || reader.now.turn.ends_with('Z') {
        reader.begin_turn(timestamp.unwrap_or_default());
    }
    reader.prompt(typed_part(text), if reader.now.is_subagent { Author::Machine } else { Author::User });
}

/// Events on record have their keys from this part.
pub fn typed_part(prompt: &str) -> &str {
    prompt.rsplit("## My request for Codex:").next().unwrap_or_default()
}

/// A call may be several events.
pub fn call_key(call: &str, index: usize) -> NaturalKey {
    tool_call::key(&format!("{call} {index}"))
}

/// If the line is the item of that command.
pub fn exit_code(line: &str, call: &str) -> Option<i64> {
    match lenient(serde_json::from_str::<Line>(line).ok()?.payload.item)? {
        Item::CommandExecution { id, exit_code, .. } if id == call => exit_code,
        _ => None,
    }
}

fn completed(reader: &mut Reader, item: Item, timestamp: Option<&str>) {
    let text = |parts: Vec<Part>| Vec::from_iter(parts.into_iter().filter_map(|part| part.text)).join("\n");
    let (id, happenings) = match item {
        Item::UserMessage { content } => return prompt(reader, &text(content), timestamp),
        Item::AgentMessage { content } => return reader.say(&text(content)),
        Item::CommandExecution { id, command, aggregated_output, exit_code: Some(code) } => {
            let line = command_line(&Vec::from_iter(command.iter().map(String::as_str))).unwrap_or_default();
            let input = WireInput { command: Some(line.as_str().into()), ..WireInput::default() };
            let output = aggregated_output.unwrap_or_default();
            (id, Vec::from_iter(ended(&input, code, &output)))
        }
        Item::FileChange { id, changes, status } if status.as_deref().is_none_or(|it| it == "completed") => {
            (id, patch::happenings(&Vec::from_iter(changes.into_iter().map(changed_file)), None))
        }
        Item::McpToolCall { id, server, tool } => {
            let what = tool_call::happening(
                &format!("mcp__{server}__{tool}"),
                &WireInput::default(),
                Ending::Finished(None),
            );
            (id, Vec::from_iter(what.filter(|_| server != OWN_SERVER)))
        }
        // It was declined.
        Item::CommandExecution { .. } | Item::FileChange { .. } => return,
    };
    // A call that the model made directly is logged a second time, under the same id.
    reader.calls.remove(&id);
    for (index, what) in happenings.into_iter().enumerate() {
        reader.see(call_key(&id, index), what);
    }
}

fn changed_file((path, change): (String, Change)) -> FilePatch {
    let action = match &*change.r#type {
        "add" => Action::Add,
        "delete" => Action::Delete,
        _ => Action::Update,
    };
    let diff = change.unified_diff.unwrap_or_default();
    let file = FilePatch::new(path, action, diff.find("@@").map_or("", |start| &diff[start..]));
    FilePatch { added: change.content.unwrap_or(file.added), moved_to: change.move_path, ..file }
}

pub fn ended(command: &WireInput, code: i64, output: &str) -> Option<Happening> {
    let error = format!("Exit code {code}\n{output}");
    tool_call::happening(
        "Bash",
        command,
        if code == 0 { Ending::Printed(output) } else { Ending::Failed(&error) },
    )
}

fn command_line(words: &[&str]) -> Option<String> {
    match words {
        [_, "-lc" | "-c", script] => Some((*script).into()),
        words => shlex::try_join(words.iter().copied()).ok(),
    }
}

fn call(name: &str, arguments: &str) -> Option<(&'static str, WireInput)> {
    if name == "apply_patch" {
        return Some(("Edit", WireInput { content: Some(arguments.into()), ..WireInput::default() }));
    }
    let arguments: Value = serde_json::from_str(arguments).ok()?;
    let command = match (name, arguments.get("cmd").or(arguments.get("command"))?) {
        ("exec_command" | "shell_command" | "shell", Value::String(line)) => line.clone(),
        ("shell", Value::Array(words)) => {
            command_line(&Vec::from_iter(words.iter().filter_map(Value::as_str)))?
        }
        _ => return None,
    };
    Some(("Bash", WireInput { command: Some(command.as_str().into()), ..WireInput::default() }))
}

/// A patch yields an edit for each of its files.
fn finished(tool: &str, input: &WireInput, report: &str) -> Vec<Happening> {
    let older: Value =
        if report.starts_with('{') { serde_json::from_str(report).unwrap_or_default() } else { Value::Null };
    let (head, output) = older["output"]
        .as_str()
        .map(|output| ("", output))
        .or(report.split_once("Output:\n"))
        .unwrap_or(("", report));
    let stated = pattern!(r"(?:Exit code:|exited with code) (\d+)")
        .captures(head)
        .and_then(|found| found[1].parse().ok());
    let code = stated.or(older["metadata"]["exit_code"].as_i64()).unwrap_or(0);
    match tool {
        // Its item comes when it has ended.
        "Bash" if head.contains("Process running") => Vec::new(),
        "Bash" => Vec::from_iter(ended(input, code, output)),
        _ => patch::happenings(
            &patch::parse(input.content.as_deref().unwrap_or_default(), ""),
            (code != 0).then_some(output),
        ),
    }
}
