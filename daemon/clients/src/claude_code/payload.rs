//! The JSON that Claude Code gives a hook. Unknown events and fields are tolerated.

use std::borrow::Cow;
use std::path::PathBuf;

use evo_core::model::{Author, Call, Happening, SessionSource, Time, Words};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use skill_evo_hook::frame::Frame;

use crate::capture::clean_name;
use crate::capture::tool_call::{self, Ending, WireInput};
use crate::capture::wire_text::{WireText, lenient};
use crate::capture::{CapturedEvent, NaturalKey, Occurrence, Origin, Place, Skip, prompt};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::IntoStaticStr)]
pub enum HookEvent {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    UserPromptExpansion,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    Stop,
    Interrupt,
    InstructionsLoaded,
    SubagentStart,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PermissionMode {
    #[default]
    Default,
    AcceptEdits,
    Auto,
    BypassPermissions,
    Plan,
    #[serde(other)]
    Other,
}

/// One hook call, understood.
#[derive(Debug)]
pub struct HookCall {
    pub event: HookEvent,
    pub origin: Origin,
    /// Where Claude is working now.
    pub folder: Option<PathBuf>,
    pub events: Vec<CapturedEvent>,
    /// The call that PreToolUse announces.
    pub intent: Option<Intent>,
    pub skips: Vec<Skip>,
    pub transcript: Option<PathBuf>,
    /// Some hook, ours or another's, has sent Claude back in this turn.
    pub was_sent_back: bool,
    /// What Claude has started in this session, and is still running.
    pub background: Vec<BackgroundTask>,
    pub is_planning: bool,
    /// Empty for the main agent.
    pub agent: String,
    pub tool_use: Option<ToolUse>,
}

#[derive(Debug)]
pub enum BackgroundTask {
    /// With its command line, as the record has that.
    Shell(String),
    /// With its command line. Plugins start these too, and those never end.
    Monitor(String),
    /// An agent or the like, which will end and wake Claude.
    Agent,
}

#[derive(Deserialize)]
struct WireTask {
    r#type: Option<WireText>,
    command: Option<WireText>,
}

/// A call as lessons look at it. It is not redacted, and is never stored.
#[derive(Debug)]
pub struct ToolUse {
    pub id: String,
    /// That of the call's own event.
    pub key: NaturalKey,
    pub call: Call,
    /// What it printed, once it has run.
    pub output: Option<String>,
}

#[derive(Debug)]
pub struct Intent {
    pub tool: String,
    pub tool_use_id: String,
    pub permission_mode: PermissionMode,
    /// Bash's command line.
    pub command: Option<String>,
    /// The proposals that one of our own tools is given.
    pub ids: Vec<String>,
    pub is_trial: bool,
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

#[derive(Deserialize)]
struct WireOwnInput {
    #[serde(alias = "id")]
    ids: Words,
    trial: Option<bool>,
}

pub fn parse(frame: &Frame, at: Time) -> Result<HookCall, Skip> {
    if frame.oversized {
        return Err(Skip::OversizedPayload);
    }
    let json = evo_core::text::decode(&frame.payload);
    if json.trim().is_empty() {
        return Err(Skip::EmptyPayload);
    }
    if is_from_other_client(&json) {
        return Err(Skip::OtherClient);
    }
    let payload: WirePayload = serde_json::from_str(&json).map_err(|_| Skip::MalformedPayload)?;
    let place = (frame.project_dir.clone().map(Place::Started))
        .or_else(|| payload.cwd.clone().map(Place::Working))
        .ok_or(Skip::MalformedPayload)?;
    let mut skips = Vec::from_iter(matches!(json, Cow::Owned(_)).then_some(Skip::MendedEncoding));
    let seen = payload.happenings(frame).unwrap_or_else(|skip| {
        skips.push(skip);
        Vec::new()
    });
    Ok(HookCall {
        event: payload.hook_event_name,
        origin: Origin { session: clean_name(&payload.session_id), place },
        events: seen.into_iter().map(|(key, what)| CapturedEvent { key, at, skill: None, what }).collect(),
        intent: payload.intent(),
        folder: payload.cwd.clone(),
        agent: payload.agent_id.as_deref().unwrap_or_default().into(),
        tool_use: payload.tool_use(&frame.delivery),
        was_sent_back: payload.stop_hook_active == Some(true),
        background: payload.background(),
        is_planning: lenient(payload.permission_mode) == Some(PermissionMode::Plan),
        transcript: payload.transcript_path.filter(|path| path.is_absolute()),
        skips,
    })
}

/// Cursor, Codex and Copilot can run Claude Code's hooks. Their sessions are not Claude's, and they
/// read our answers in their own ways.
fn is_from_other_client(json: &str) -> bool {
    #[derive(Deserialize)]
    struct Marks {
        cursor_version: Option<IgnoredAny>,
        conversation_id: Option<IgnoredAny>,
        turn_id: Option<IgnoredAny>,
        timestamp: Option<IgnoredAny>,
        transcript_path: Option<WireText>,
    }
    serde_json::from_str(json).is_ok_and(|it: Marks| {
        let is_codex_log = it.transcript_path.is_some_and(|path| path.contains("/rollout-"));
        // Claude Code may come to send a turn's id or a time too, but then beside its own id of the prompt.
        let has_foreign_field = it.turn_id.or(it.timestamp).is_some() && !json.contains("\"prompt_id\"");
        it.cursor_version.or(it.conversation_id).is_some() || is_codex_log || has_foreign_field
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
        let own: Option<WireOwnInput> = lenient(self.tool_input);
        Some(Intent {
            tool: self.tool_name.as_deref()?.into(),
            tool_use_id: self.tool_use_id.as_deref().unwrap_or_default().into(),
            permission_mode: lenient(self.permission_mode).unwrap_or_default(),
            command: input.command.as_deref().map(str::to_owned),
            is_trial: own.as_ref().is_some_and(|own| own.trial == Some(true)),
            ids: own.map(|own| own.ids.0).unwrap_or_default(),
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
