//! The JSON that Codex gives a hook. What that lacks is looked up in the session's log.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use evo_core::model::{Author, Call, Happening, Time};
use evo_core::text::{decode, pattern};
use serde::Deserialize;
use serde_json::value::RawValue;
use skill_evo_hook::frame::Frame;

use super::patch::{self, FilePatch};
use super::transcript::{self, call_key, typed_part};
use crate::capture::tool_call::{self, Ending, WireInput};
use crate::capture::wire_text::{WireText, lenient};
use crate::capture::{self, CapturedEvent, NaturalKey, Occurrence, Origin, Place, Skip, clean_name, prompt};
use crate::hook::{HookCall, HookEvent, Intent, OwnTool, ToolUse};

pub const OWN_SERVER: &str = "skill_evo";
const HEAD_BYTES: u64 = 2 << 10;
/// A command's item is among the last of the log, and holds its output.
const TAIL_BYTES: [u64; 2] = [32 << 10, 4 << 20];

#[derive(Deserialize)]
struct WirePayload<'a> {
    hook_event_name: HookEvent,
    session_id: WireText,
    cwd: PathBuf,
    transcript_path: Option<PathBuf>,
    turn_id: Option<WireText>,
    agent_id: Option<WireText>,
    stop_hook_active: Option<bool>,
    prompt: Option<WireText>,
    last_assistant_message: Option<WireText>,
    tool_name: Option<WireText>,
    tool_use_id: Option<WireText>,
    permission_mode: Option<WireText>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
    source: Option<&'a RawValue>,
}

pub fn parse(frame: &Frame, json: &str, at: Time) -> Result<HookCall, Skip> {
    let payload: WirePayload = serde_json::from_str(json).map_err(|_| Skip::MalformedPayload)?;
    let is_attended = payload.is_attended();
    let (seen, skips) = match payload.happenings(&frame.delivery, is_attended) {
        Ok(seen) => (seen, Vec::new()),
        Err(skip) => (Vec::new(), vec![skip]),
    };
    Ok(HookCall {
        agent: &super::AGENT,
        event: payload.hook_event_name,
        origin: Origin {
            session: clean_name(&payload.session_id),
            place: Place::Working(payload.cwd.clone()),
        },
        events: seen.into_iter().map(|(key, what)| CapturedEvent { key, at, skill: None, what }).collect(),
        intent: payload.intent(),
        tool_uses: payload.tool_uses(&frame.delivery),
        subagent: payload.agent_id.as_deref().unwrap_or_default().into(),
        was_sent_back: payload.stop_hook_active == Some(true),
        is_planning: payload.permission_mode.as_deref() == Some("plan"),
        background: Vec::new(),
        transcript: payload.transcript_path.filter(|path| path.is_absolute()),
        folder: Some(payload.cwd),
        is_attended,
        skips,
    })
}

impl WirePayload<'_> {
    fn tool(&self) -> &str {
        self.tool_name.as_deref().unwrap_or_default()
    }

    fn own_tool(&self) -> Option<&str> {
        self.tool().strip_prefix("mcp__")?.strip_prefix(OWN_SERVER)?.strip_prefix("__")
    }

    fn input(&self) -> WireInput {
        lenient(self.tool_input).unwrap_or_default()
    }

    fn output(&self) -> WireText {
        lenient(self.tool_response).unwrap_or_default()
    }

    fn reply(&self) -> &str {
        self.last_assistant_message.as_deref().unwrap_or_default()
    }

    /// In the order of the log's.
    fn patch(&self) -> Vec<FilePatch> {
        let mut files =
            patch::parse(self.input().command.as_deref().unwrap_or_default(), &self.cwd.to_string_lossy());
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }

    fn read_log(&self, from: impl FnOnce(u64) -> u64, bytes: u64) -> Option<String> {
        let mut log = File::open(self.transcript_path.as_ref().filter(|it| it.is_file())?).ok()?;
        log.seek(SeekFrom::Start(from(log.metadata().ok()?.len()))).ok()?;
        let mut part = Vec::new();
        log.take(bytes).read_to_end(&mut part).ok()?;
        Some(decode(&part).into())
    }

    /// Only `codex exec` can do without a log.
    fn is_attended(&self) -> bool {
        let is_exec = |head: String| pattern!(r#""originator": ?"codex_exec""#).is_match(&head);
        self.transcript_path.is_some() && !self.read_log(|_| 0, HEAD_BYTES).is_some_and(is_exec)
    }

    fn exit_code(&self, call: &str) -> Option<i64> {
        TAIL_BYTES.into_iter().find_map(|bytes| {
            let tail = self.read_log(|length| length.saturating_sub(bytes), bytes)?;
            tail.lines()
                .rev()
                .filter(|line| line.contains(call))
                .find_map(|line| transcript::exit_code(line, call))
        })
    }

    fn happenings(&self, delivery: &str, is_attended: bool) -> Result<Vec<(NaturalKey, Happening)>, Skip> {
        let (turn, once) =
            (self.turn_id.as_deref().unwrap_or(delivery), NaturalKey::new(&["delivery", delivery]));
        let seen = match self.hook_event_name {
            HookEvent::SessionStart => {
                (once, Happening::SessionStart { source: lenient(self.source).unwrap_or_default() })
            }
            HookEvent::SessionEnd => (once, Happening::SessionEnd { reason: "other".into() }),
            HookEvent::UserPromptSubmit => {
                let text = typed_part(self.prompt.as_deref().ok_or(Skip::MalformedPayload)?);
                let mut key = prompt::key(turn, text);
                key.occurrence = Occurrence::Next { delivery: delivery.into() };
                (key, prompt::prompt(text, if is_attended { Author::User } else { Author::Machine }))
            }
            HookEvent::PostToolUse => {
                let call = self.tool_use_id.as_deref().unwrap_or(delivery);
                return Ok(self
                    .finished_call(call)?
                    .into_iter()
                    .enumerate()
                    .map(|(index, what)| (call_key(call, index), what))
                    .collect());
            }
            HookEvent::Stop => (capture::reply_key(turn, self.reply()), capture::reply(self.reply())),
            HookEvent::Interrupt => (capture::interrupt_key(turn), Happening::Interrupt),
            HookEvent::PreToolUse | HookEvent::SubagentStart => return Ok(Vec::new()),
            _ => return Err(Skip::UnusedEvent),
        };
        Ok(vec![seen])
    }

    fn finished_call(&self, call: &str) -> Result<Vec<Happening>, Skip> {
        let what = match self.tool() {
            "apply_patch" => return Ok(patch::happenings(&self.patch(), None)),
            "Bash" => match (self.exit_code(call), &self.transcript_path) {
                (Some(code), _) => transcript::ended(&self.input(), code, &self.output()),
                (None, None) => transcript::ended(&self.input(), 0, &self.output()),
                // The log's reader has it later, and so with the right outcome.
                (None, Some(_)) => return Ok(Vec::new()),
            },
            tool => tool_call::happening(tool, &self.input(), Ending::Finished(None))
                .filter(|_| self.own_tool().is_none()),
        };
        Ok(vec![what.ok_or(Skip::UnusedTool)?])
    }

    fn tool_uses(&self, delivery: &str) -> Vec<ToolUse> {
        let folder = || Some(self.cwd.to_string_lossy().into());
        let calls: Vec<Call> = match self.hook_event_name {
            HookEvent::Stop => {
                let key = capture::reply_key(self.turn_id.as_deref().unwrap_or(delivery), self.reply());
                return vec![ToolUse {
                    id: delivery.into(),
                    key,
                    call: Call { folder: folder(), ..Call::finishing(self.reply()) },
                    output: None,
                }];
            }
            HookEvent::PreToolUse | HookEvent::PostToolUse if self.tool() == "apply_patch" => {
                self.patch().iter().flat_map(FilePatch::calls).collect()
            }
            HookEvent::PreToolUse | HookEvent::PostToolUse => {
                vec![tool_call::whole(self.tool(), self.tool_input)]
            }
            _ => Vec::new(),
        };
        let id = self.tool_use_id.as_deref().unwrap_or(delivery);
        let output = self.tool_response.map(|_| self.output().to_string());
        let used = |(index, call)| ToolUse {
            id: id.into(),
            key: call_key(id, index),
            call: Call { folder: folder(), ..call },
            output: output.clone(),
        };
        calls.into_iter().enumerate().map(used).collect()
    }

    fn intent(&self) -> Option<Intent> {
        (self.hook_event_name == HookEvent::PreToolUse).then(|| Intent {
            own_tool: self.own_tool().map(|name| OwnTool::new(name, self.tool_input)),
            tool_use_id: self.tool_use_id.as_deref().unwrap_or_default().into(),
            mode_can_ask: false,
            command: self.input().command.as_deref().filter(|_| self.tool() == "Bash").map(Into::into),
        })
    }
}
