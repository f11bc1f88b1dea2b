//! The lines of an OpenClaw session, from its database or a file. The pi agent writes the same.

use evo_core::model::{Author, Tokens};
use evo_core::text::pattern;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::capture::tool_call::{self, Ending};
use crate::capture::wire_text::{WireText, lenient};
use crate::transcript::{Reader, content};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    r#type: &'a str,
    id: Option<&'a str>,
    cwd: Option<WireText>,
    timestamp: Option<&'a str>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    /// The archive of an inactive session wraps each line in one.
    row: Option<ArchivedRow>,
}

#[derive(Deserialize)]
struct ArchivedRow {
    event_json: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message<'a> {
    role: &'a str,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    tool_call_id: Option<WireText>,
    is_error: Option<bool>,
    stop_reason: Option<&'a str>,
    usage: Option<WireUsage>,
    /// Present on what another agent or the scheduler sent in the user's role.
    provenance: Option<Provenance<'a>>,
}

#[derive(Deserialize)]
struct Provenance<'a> {
    kind: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireUsage {
    input: u32,
    output: u32,
    cache_read: u32,
    cache_write: u32,
}

pub fn read(reader: &mut Reader, line: &str) -> serde_json::Result<()> {
    let line: Line = serde_json::from_str(line)?;
    if let Some(ArchivedRow { event_json: Some(event) }) = &line.row {
        return read(reader, event);
    }
    reader.set_time(line.timestamp);
    if line.r#type == "session" {
        reader.identify(line.id, line.cwd.as_deref());
    }
    let Some(message) = &line.message else { return Ok(()) };
    // Ids are short and sometimes absent. With the time they are unique, and a fork keeps both.
    let name = format!("{} {}", line.id.unwrap_or_default(), reader.now.at.0);
    let blocks = content::blocks(message.content);
    match message.role {
        "user" => {
            let text = content::text(&blocks);
            let automatic =
                pattern!(r"\A(?:\[cron:|\[Subagent|System: \[|Read HEARTBEAT\.md|A new session was started)");
            let is_foreign = message.provenance.as_ref().is_some_and(|it| it.kind != Some("external_user"));
            reader.begin_turn(&name);
            reader.prompt(
                &text,
                if is_foreign || automatic.is_match(&text) { Author::Machine } else { Author::User },
            );
        }
        "assistant" => {
            if let Some(WireUsage { input, output, cache_read, cache_write }) = message.usage {
                reader.spend(&name, Tokens { input, output, cache_read, cache_write });
            }
            reader.say(&content::text(&blocks));
            for block in blocks.iter().filter(|block| block.r#type == "toolCall") {
                if let (Some(id), Some(tool)) = (&block.id, block.name.as_deref().and_then(known_tool)) {
                    reader.call(id, tool, lenient(block.input).unwrap_or_default());
                }
            }
            match message.stop_reason {
                Some("aborted") => reader.interrupt(),
                Some("stop") => reader.end_reply(),
                _ => {}
            }
        }
        "toolResult" => {
            let call = message.tool_call_id.as_deref().and_then(|id| reader.calls.remove_entry(id));
            let Some((id, (tool, input))) = call else { return Ok(()) };
            let output = content::text(&blocks);
            let ending = if message.is_error == Some(true) {
                Ending::Failed(&output)
            } else {
                Ending::Printed(&output)
            };
            if let Some(what) = tool_call::happening(&tool, &input, ending) {
                // Some providers number their calls anew in each session.
                reader.see(tool_call::key(&format!("{id} {name}")), what);
            }
        }
        _ => {}
    }
    Ok(())
}

fn known_tool(name: &str) -> Option<&'static str> {
    Some(match name {
        "bash" | "exec" | "shell" | "run_terminal" => "Bash",
        "edit" | "edit_file" => "Edit",
        "write" | "write_file" => "Write",
        "read" | "read_file" => "Read",
        "web_fetch" => "WebFetch",
        _ => return None,
    })
}
