//! The JSON that Claude Code gives a hook. Unknown events and fields are tolerated.

use std::path::PathBuf;

use evo_core::model::{Author, Call, Happening, SessionSource, Time};
use serde::Deserialize;
use serde_json::value::RawValue;
use skill_evo_hook::frame::Frame;

use crate::capture::clean_name;
use crate::capture::tool_call::{self, Ending, WireInput};
use crate::capture::wire_text::{WireText, lenient};
use crate::capture::{CapturedEvent, NaturalKey, Occurrence, Origin, Place, Skip, prompt};
use crate::hook::{BackgroundTask, HookCall, HookEvent, Intent, OwnTool, ToolUse};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum PermissionMode {
    #[default]
    Default,
    AcceptEdits,
    Auto,
    BypassPermissions,
    Plan,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct WireTask {
    r#type: Option<WireText>,
    command: Option<WireText>,
}

#[derive(Deserialize)]
struct WirePayload<'a> {
    hook_event_name: HookEvent,
    session_id: WireText,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    agent_id: Option<WireText>,
    stop_hook_active: Option<bool>,
    prompt_id: Option<WireText>,
    prompt: Option<WireText>,
    last_assistant_message: Option<WireText>,
    command_name: Option<WireText>,
    file_path: Option<WireText>,
    tool_name: Option<WireText>,
    tool_use_id: Option<WireText>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
    tool_calls: Option<&'a RawValue>,
    background_tasks: Option<&'a RawValue>,
    permission_mode: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    is_interrupt: Option<bool>,
    source: Option<&'a RawValue>,
    reason: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct WireBatchedCall<'a> {
    tool_name: WireText,
    tool_use_id: WireText,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
}

const OWN_TOOLS: &str = "mcp__plugin_skill-evo_evo__";

pub fn parse(frame: &Frame, json: &str, at: Time) -> Result<HookCall, Skip> {
    let payload: WirePayload = serde_json::from_str(json).map_err(|_| Skip::MalformedPayload)?;
    let place = (frame.project_dir.clone().map(Place::Started))
        .or_else(|| payload.cwd.clone().map(Place::Working))
        .ok_or(Skip::MalformedPayload)?;
    let mut skips = Vec::new();
    let seen = payload.happenings(frame).unwrap_or_else(|skip| {
        skips.push(skip);
        Vec::new()
    });
    Ok(HookCall {
        agent: &super::AGENT,
        is_attended: frame.is_attended(),
        event: payload.hook_event_name,
        origin: Origin { session: clean_name(&payload.session_id), place },
        events: seen.into_iter().map(|(key, what)| CapturedEvent { key, at, skill: None, what }).collect(),
        intent: payload.intent(),
        folder: payload.cwd.clone(),
        subagent: payload.agent_id.as_deref().unwrap_or_default().into(),
        tool_uses: Vec::from_iter(payload.tool_use(&frame.delivery)),
        was_sent_back: payload.stop_hook_active == Some(true),
        background: payload.background(),
        is_planning: lenient(payload.permission_mode) == Some(PermissionMode::Plan),
        transcript: payload.transcript_path.filter(|path| path.is_absolute()),
        skips,
    })
}

impl WirePayload<'_> {
    fn happenings(&self, frame: &Frame) -> Result<Vec<(NaturalKey, Happening)>, Skip> {
        let delivery = frame.delivery.as_str();
        let required = |field: &Option<WireText>| field.clone().ok_or(Skip::MalformedPayload);
        let turn = self.prompt_id.as_deref().unwrap_or(delivery);
        let once = NaturalKey::new(&["delivery", delivery]);
        let seen = match self.hook_event_name {
            HookEvent::SessionStart => {
                let source: SessionSource = lenient(self.source).unwrap_or_default();
                (once, Happening::SessionStart { source })
            }
            HookEvent::SessionEnd => {
                let reason: WireText = lenient(self.reason).unwrap_or_default();
                (once, Happening::SessionEnd { reason: clean_name(&reason) })
            }
            HookEvent::UserPromptSubmit => {
                let text = required(&self.prompt)?;
                let mut key = prompt::key(turn, &text);
                key.occurrence = Occurrence::Next { delivery: delivery.into() };
                (key, prompt::prompt(&text, self.author(frame)))
            }
            HookEvent::UserPromptExpansion => {
                crate::capture::typed_skill(turn, &required(&self.command_name)?)
            }
            HookEvent::PostToolUseFailure if self.is_interrupt == Some(true) => interrupt(turn),
            HookEvent::Interrupt => interrupt(turn),
            HookEvent::PostToolUse | HookEvent::PostToolUseFailure => {
                let key = tool_call::key(self.tool_use_id.as_deref().unwrap_or(delivery));
                (key, self.finished_call(&required(&self.tool_name)?).ok_or(Skip::UnusedTool)?)
            }
            HookEvent::PostToolBatch => {
                let calls: Vec<WireBatchedCall> = lenient(self.tool_calls).ok_or(Skip::MalformedPayload)?;
                return Ok(calls.iter().filter_map(WireBatchedCall::unreported).collect());
            }
            HookEvent::Stop => {
                let message = self.last_assistant_message.as_deref().unwrap_or_default();
                (crate::capture::reply_key(turn, message), crate::capture::reply(message))
            }
            HookEvent::InstructionsLoaded => {
                (once, Happening::Loaded { path: clean_name(&required(&self.file_path)?) })
            }
            HookEvent::PreToolUse | HookEvent::SubagentStart => return Ok(Vec::new()),
            HookEvent::Other => return Err(Skip::UnusedEvent),
        };
        Ok(vec![seen])
    }

    /// Only newer clients say where a prompt came from, or whether a person is there.
    fn author(&self, frame: &Frame) -> Author {
        let is_script = frame.attended.map_or(frame.entry_point == super::HEADLESS, |attended| !attended);
        match lenient::<WireText>(self.source).as_deref() {
            None | Some("user" | "sdk") if !is_script => Author::User,
            _ => Author::Machine,
        }
    }

    fn finished_call(&self, tool: &str) -> Option<Happening> {
        let error: WireText = lenient(self.error).unwrap_or_default();
        let ending = match self.hook_event_name {
            HookEvent::PostToolUseFailure => Ending::Failed(&error),
            _ => Ending::Finished(self.tool_response),
        };
        tool_call::happening(tool, &lenient(self.tool_input)?, ending)
    }

    fn tool_use(&self, delivery: &str) -> Option<ToolUse> {
        let folder = self.cwd.as_ref().map(|folder| folder.to_string_lossy().into());
        match self.hook_event_name {
            HookEvent::PreToolUse | HookEvent::PostToolUse | HookEvent::PostToolUseFailure => {}
            HookEvent::Stop => {
                let message = self.last_assistant_message.as_deref().unwrap_or_default();
                let key = crate::capture::reply_key(self.prompt_id.as_deref().unwrap_or(delivery), message);
                let call = Call { folder, ..Call::finishing(message) };
                return Some(ToolUse { id: delivery.into(), key, call, output: None });
            }
            _ => return None,
        }
        let tool = self.tool_name.as_deref()?;
        let call = Call { folder, ..tool_call::whole(tool, self.tool_input) };
        let printed = || self.tool_response.filter(|_| tool == "Bash").and_then(tool_call::printed);
        let output = lenient::<WireText>(self.error).map(|error| error.to_string()).or_else(printed);
        let id = self.tool_use_id.as_deref().unwrap_or(delivery);
        Some(ToolUse { id: id.into(), key: tool_call::key(id), call, output })
    }

    fn background(&self) -> Vec<BackgroundTask> {
        let task = |task: WireTask| match (task.r#type.as_deref(), &task.command) {
            (Some("monitor"), line) => line.as_deref().map(|line| BackgroundTask::Monitor(line.into())),
            (_, Some(line)) => {
                Some(BackgroundTask::Shell(tool_call::clean_command(line, tool_call::COMMAND_CHARS)))
            }
            (Some("shell"), None) => None,
            (_, None) => Some(BackgroundTask::Agent),
        };
        lenient::<Vec<WireTask>>(self.background_tasks).into_iter().flatten().filter_map(task).collect()
    }

    fn intent(&self) -> Option<Intent> {
        (self.hook_event_name == HookEvent::PreToolUse).then_some(())?;
        let input: WireInput = lenient(self.tool_input).unwrap_or_default();
        let (tool, mode) = (self.tool_name.as_deref()?, lenient(self.permission_mode).unwrap_or_default());
        Some(Intent {
            own_tool: tool.strip_prefix(OWN_TOOLS).map(|name| OwnTool::new(name, self.tool_input)),
            tool_use_id: self.tool_use_id.as_deref().unwrap_or_default().into(),
            mode_can_ask: !matches!(mode, PermissionMode::Plan | PermissionMode::Other),
            command: input.command.as_deref().map(str::to_owned),
        })
    }
}

fn interrupt(turn: &str) -> (NaturalKey, Happening) {
    (crate::capture::interrupt_key(turn), Happening::Interrupt)
}

impl WireBatchedCall<'_> {
    /// Rejections, calls that failed validation and calls of MCP tools and agents, which no other hook reports.
    fn unreported(&self) -> Option<(NaturalKey, Happening)> {
        if tool_call::is_foreign_mcp(&self.tool_name) || matches!(&*self.tool_name, "Agent" | "Task") {
            let was_refused =
                lenient(self.tool_response).is_some_and(|it: WireText| tool_call::was_never_run(&it));
            let input = lenient(self.tool_input).unwrap_or_default();
            let what = tool_call::happening(&self.tool_name, &input, Ending::Finished(None))?;
            return (!was_refused).then(|| (tool_call::key(&self.tool_use_id), what));
        }
        // A batch has no error flag, so a tool's output could imitate a rejection. For the tools that
        // are captured the real result is stored first and wins; nothing vouches for the others.
        let vouched_for =
            ["Bash", "PowerShell", "Edit", "MultiEdit", "NotebookEdit", "Write", "Read", "WebFetch", "Skill"];
        (vouched_for.contains(&&*self.tool_name) || &*self.tool_name == "ExitPlanMode").then_some(())?;
        let response: WireText = lenient(self.tool_response)?;
        let input: WireInput = lenient(self.tool_input).unwrap_or_default();
        let what = match response.starts_with("<tool_use_error>") {
            true => tool_call::happening(&self.tool_name, &input, Ending::Failed(&response)),
            false => tool_call::rejection(&self.tool_name, &input, &response),
        };
        Some((tool_call::key(&self.tool_use_id), what?))
    }
}
