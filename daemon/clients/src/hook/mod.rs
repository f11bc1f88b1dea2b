//! A hook's call and its answer, in the loop's own terms. Each agent's folder translates from and to these.

mod answer;
pub(crate) mod wire;

use std::borrow::Cow;
use std::path::PathBuf;

use evo_core::model::{Call, Time, Words};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use skill_evo_hook::frame::Frame;

use crate::capture::wire_text::{WireText, lenient};
use crate::capture::{CapturedEvent, NaturalKey, Origin, Skip};
use crate::{AGENTS, Agent};
pub use answer::{Answer, Permission, ShownInput};

/// How an agent speaks to hooks, and what it can do with an answer.
pub struct Hooks {
    pub(crate) has_sent: fn(&Marks) -> bool,
    pub(crate) parse: fn(&Frame, &str, Time) -> Result<HookCall, Skip>,
    pub(crate) encode: fn(&Answer, HookEvent) -> Vec<u8>,
    /// A hook can have it put a question to the user. One that cannot would run the call.
    pub can_ask: bool,
    /// It starts the agents that the plugin brings.
    pub runs_plugin_agents: bool,
}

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

pub struct HookCall {
    pub agent: &'static Agent,
    pub event: HookEvent,
    pub origin: Origin,
    /// Where the agent is working now.
    pub folder: Option<PathBuf>,
    pub events: Vec<CapturedEvent>,
    /// The call that PreToolUse announces.
    pub intent: Option<Intent>,
    pub skips: Vec<Skip>,
    pub transcript: Option<PathBuf>,
    /// A person is there to read a message.
    pub is_attended: bool,
    /// Some hook, ours or another's, has sent the agent back in this turn.
    pub was_sent_back: bool,
    /// What it has started in this session, and is still running.
    pub background: Vec<BackgroundTask>,
    pub is_planning: bool,
    /// Empty for the main conversation.
    pub subagent: String,
    /// A patch is one for each of its files.
    pub tool_uses: Vec<ToolUse>,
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
    pub own_tool: Option<OwnTool>,
    pub tool_use_id: String,
    /// The session's mode shows a question to the user.
    pub mode_can_ask: bool,
    /// The shell's command line.
    pub command: Option<String>,
}

/// A call of one of our MCP tools.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct OwnTool {
    #[serde(skip)]
    pub name: String,
    /// The proposals that it is given.
    #[serde(alias = "id")]
    pub ids: Words,
    pub trial: bool,
}

impl OwnTool {
    pub(crate) fn new(name: &str, input: Option<&RawValue>) -> Self {
        Self { name: name.into(), ..lenient(input).unwrap_or_default() }
    }
}

/// The fields that tell who sent a payload. Cursor, Copilot and Gemini can run our hooks too, and are not answered.
#[derive(Deserialize)]
pub(crate) struct Marks {
    cursor_version: Option<IgnoredAny>,
    conversation_id: Option<IgnoredAny>,
    pub timestamp: Option<IgnoredAny>,
    pub turn_id: Option<IgnoredAny>,
    pub prompt_id: Option<IgnoredAny>,
    /// The inner `None` is a null.
    #[serde(default, deserialize_with = "given")]
    pub transcript_path: Option<Option<WireText>>,
}

fn given<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<WireText>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

pub fn parse(frame: &Frame, at: Time) -> Result<HookCall, Skip> {
    if frame.oversized {
        return Err(Skip::OversizedPayload);
    }
    let json = evo_core::text::decode(&frame.payload);
    if json.trim().is_empty() {
        return Err(Skip::EmptyPayload);
    }
    let marks: Marks = serde_json::from_str(&json).map_err(|_| Skip::MalformedPayload)?;
    let is_cursor = marks.cursor_version.or(marks.conversation_id).is_some();
    let hooks = AGENTS.iter().flat_map(|agent| &agent.hooks).find(|it| !is_cursor && (it.has_sent)(&marks));
    let mut call = (hooks.ok_or(Skip::OtherClient)?.parse)(frame, &json, at)?;
    call.skips.extend(matches!(json, Cow::Owned(_)).then_some(Skip::MendedEncoding));
    Ok(call)
}

impl HookCall {
    pub fn agent_can(&self, ability: fn(&Hooks) -> bool) -> bool {
        self.agent.hooks.as_ref().is_some_and(ability)
    }

    /// Empty when there is nothing to say.
    pub fn encode(&self, answer: &Answer) -> Vec<u8> {
        self.agent.hooks.as_ref().map(|it| (it.encode)(answer, self.event)).unwrap_or_default()
    }
}
