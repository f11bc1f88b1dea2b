//! `~/.claude/projects/*/SESSION.jsonl`. Keys are those of the hooks, so that both yield one event.

use crate::capture::clean_name;
use crate::capture::tool_call::was_never_run;
use evo_core::model::Call;
use evo_core::model::{Author, Happening, Tokens};
use evo_core::text::pattern;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::capture::tool_call::{self, Ending};
use crate::capture::wire_text::{WireText, lenient};
use crate::capture::{NaturalKey, own_words, typed_skill};
use crate::transcript::Reader;
use crate::transcript::content::{self, Block};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    session_id: Option<&'a str>,
    cwd: Option<WireText>,
    git_branch: Option<WireText>,
    timestamp: Option<&'a str>,
    uuid: Option<&'a str>,
    prompt_id: Option<&'a str>,
    is_meta: Option<bool>,
    is_sidechain: Option<bool>,
    is_compact_summary: Option<bool>,
    prompt_source: Option<&'a str>,
    entrypoint: Option<&'a str>,
    operation: Option<&'a str>,
    turn_origin: Option<&'a str>,
    attribution_skill: Option<WireText>,
    tool_call_ended: Option<&'a str>,
    tool_denial_kind: Option<serde::de::IgnoredAny>,
    #[serde(borrow)]
    origin: Option<&'a RawValue>,
    message: Option<Message<'a>>,
    content: Option<&'a RawValue>,
    reason: Option<&'a RawValue>,
    attachment: Option<&'a RawValue>,
    tool_use_result: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    id: Option<&'a str>,
    model: Option<&'a str>,
    stop_reason: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    usage: Option<WireUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireUsage {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
}

#[derive(Deserialize)]
struct Attachment<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    origin: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Kind<'a> {
    r#type: &'a str,
}

#[derive(Deserialize)]
struct WireOrigin<'a> {
    kind: &'a str,
}

pub fn read(reader: &mut Reader, line: &str) -> serde_json::Result<()> {
    let line: Line = match serde_json::from_str(line) {
        Ok(line) => line,
        // The client's other kinds of line use some of the same names for other things.
        Err(error) => {
            return serde_json::from_str(line)
                .ok()
                .filter(|it: &Kind| !matches!(it.r#type, "user" | "assistant"))
                .map(drop)
                .ok_or(error);
        }
    };
    reader.identify(line.session_id.filter(|_| line.cwd.is_some()), line.cwd.as_deref());
    reader.set_time(line.timestamp);
    reader.note_branch(line.git_branch.as_deref());
    match (line.r#type, &line.message) {
        ("assistant", Some(message)) => assistant(reader, &line, message),
        ("user", Some(message)) => user(reader, &line, &content::blocks(message.content)),
        ("attachment", _) => {
            let queued = lenient(line.attachment).filter(|it: &Attachment| it.r#type == "queued_command");
            if let Some(queued) = queued.filter(|_| line.is_sidechain != Some(true)) {
                let is_machines = is_foreign(queued.origin) || is_scripted(&line, queued.origin);
                let author = if is_machines { Author::Machine } else { Author::User };
                reader.queued_prompt(&content::text(&content::blocks(queued.prompt)), author);
            }
        }
        ("queue-operation", _) => queue_operation(reader, &line),
        ("system", _) if matches!(line.subtype, Some("stop_hook_summary" | "turn_duration")) => {
            reader.end_reply()
        }
        _ => {}
    }
    Ok(())
}

/// Older clients log a prompt that is typed in mid-turn only as it enters and leaves their queue.
fn queue_operation(reader: &mut Reader, line: &Line) {
    match line.operation {
        Some("enqueue") => {
            let text = content::text(&content::blocks(line.content));
            // A command waits for the turn's end, and is then logged like any other.
            if !own_words(&text).is_empty() && !text.starts_with('/') {
                reader.queue.push(text);
            }
        }
        // Those that give a reason also log the prompt itself.
        Some("remove") if line.reason.is_none() => reader.absorb_queue(),
        Some("remove" | "dequeue" | "popAll") => reader.queue.clear(),
        _ => {}
    }
}

/// A program sent the prompt. Desktop apps use the SDK too, so the SDK alone does not say that.
fn is_scripted(line: &Line, origin: Option<&RawValue>) -> bool {
    let is_from_sdk =
        line.entrypoint.is_some_and(|it| it.starts_with("sdk")) && line.prompt_source == Some("sdk");
    origin.is_none() && (line.entrypoint == Some(super::HEADLESS) || is_from_sdk)
}

fn is_foreign(origin: Option<&RawValue>) -> bool {
    lenient(origin).is_some_and(|origin: WireOrigin| origin.kind != "human")
}

fn assistant(reader: &mut Reader, line: &Line, message: &Message) {
    if let Some(skill) = &line.attribution_skill {
        reader.now.skill = Some(clean_name(skill));
    }
    if let (Some(id), Some(usage)) = (message.id, &message.usage) {
        let counts = [
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_input_tokens,
            usage.cache_creation_input_tokens,
        ];
        let [input, output, cache_read, cache_write] = counts.map(Option::unwrap_or_default);
        reader.spend(id, Tokens { input, output, cache_read, cache_write });
    }
    let blocks = content::blocks(message.content);
    if line.is_sidechain != Some(true) && message.model != Some("<synthetic>") {
        reader.say(&content::text(&blocks));
    }
    for block in blocks.iter().filter(|block| block.r#type == "tool_use") {
        if let (Some(id), Some(tool)) = (&block.id, &block.name) {
            reader.call(id, tool, lenient(block.input).unwrap_or_default());
            if let Some(whole_calls) = &mut reader.found.whole_calls {
                let [branch, folder] = [&line.git_branch, &line.cwd].map(|it| it.as_deref().map(Into::into));
                whole_calls.push((
                    tool_call::key(id),
                    Call { branch, folder, ..tool_call::whole(tool, block.input) },
                ));
            }
        }
    }
    if message.stop_reason == Some("end_turn") {
        reader.end_reply();
    }
}

fn user(reader: &mut Reader, line: &Line, blocks: &[Block]) {
    let text = content::text(blocks);
    let results: Vec<&Block> = blocks.iter().filter(|block| block.r#type == "tool_result").collect();
    let is_main = line.is_sidechain != Some(true);
    for result in &results {
        // Text beside a result is what the user typed while approving the call.
        let note = Some(own_words(&text)).filter(|note| is_main && results.len() == 1 && !note.is_empty());
        finish_call(reader, line, result, note);
    }
    if text.starts_with("[Request interrupted by user") {
        return if is_main {
            reader.interrupt()
        };
    }
    let by_machine = is_foreign(line.origin)
        || line.prompt_source == Some("system")
        || line.turn_origin.is_some_and(|origin| !matches!(origin, "human" | "sdk"));
    let author = if by_machine || is_scripted(line, line.origin) { Author::Machine } else { Author::User };
    let is_aside = line.is_meta == Some(true) || line.is_compact_summary == Some(true);
    if !results.is_empty() || !is_main || (is_aside && !by_machine) || text.trim().is_empty() {
        return;
    }
    reader.begin_turn(line.prompt_id.or(line.uuid).or(line.timestamp).unwrap_or_default());
    // Skills open with the message tag, and the client's own commands with the name.
    if let Some(typed) = pattern!(r"(?s)\A<command-message>.*<command-name>/?([^<]+)").captures(&text) {
        // The hook hears the whole line as it was typed.
        if let Some(arguments) = pattern!(r"(?s)<command-args>\s*(\S.*?)\s*</command-args>").captures(&text) {
            reader.prompt(&format!("/{} {}", &typed[1], &arguments[1]), author);
        }
        let (key, what) = typed_skill(&reader.now.turn, &typed[1]);
        reader.now.skill = Some(clean_name(&typed[1]));
        reader.see(key, what);
    } else if !["<command-", "<local-command-", "<bash-"].iter().any(|tag| text.starts_with(tag)) {
        reader.prompt(&text, author);
    }
}

fn finish_call(reader: &mut Reader, line: &Line, result: &Block, note: Option<String>) {
    let Some((id, (tool, input))) = result.id.as_deref().and_then(|id| reader.calls.remove_entry(id)) else {
        return;
    };
    if reader.found.whole_calls.is_some() {
        return;
    }
    let response = || content::text(&content::blocks(result.content));
    let what = match (result.is_error, line.tool_use_result) {
        (Some(true), _) if line.tool_call_ended.is_some() => None,
        (Some(true), _) => {
            let error = response();
            tool_call::rejection(&tool, &input, &error).or_else(|| {
                (line.tool_denial_kind.is_none() && !was_never_run(&error))
                    .then(|| tool_call::happening(&tool, &input, Ending::Failed(&error)))?
            })
        }
        (_, None) if tool == "Bash" => tool_call::happening(&tool, &input, Ending::Printed(&response())),
        (_, details) => tool_call::happening(&tool, &input, Ending::Finished(details)),
    };
    if let Some(mut what) = what {
        // Clients that do not say which skill is in effect at least say which was loaded.
        let loaded = if let Happening::Skill { name, .. } = &what { Some(name.clone()) } else { None };
        what.note_branch(|| line.git_branch.as_deref().map(clean_name));
        reader.see(tool_call::key(&id), what);
        if loaded.is_some() && result.is_error != Some(true) {
            reader.now.skill = loaded;
        }
    }
    if let Some(note) = note {
        let approval = Happening::Approval { tool: clean_name(&tool), target: input.target(), note };
        reader.see(NaturalKey::new(&["call", &id, "note"]), approval);
    }
}
