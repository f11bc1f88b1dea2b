//! Claude Code: what its hooks receive and answer, its transcripts, and its folders.

pub mod cut;
mod message;
pub mod one_step;
pub mod paths;
mod payload;
mod transcript;

use crate::Agent;
use crate::hook::{Hooks, wire};

/// The entry point of `claude -p`, whose prompts come from scripts and other tools.
const HEADLESS: &str = "sdk-cli";

pub static AGENT: Agent = Agent {
    name: "claude-code",
    title: "Claude Code",
    log_folders: || Vec::from_iter(paths::client_home().map(|home| home.join("projects"))),
    hooks: Some(Hooks {
        // It may come to send a turn's id or a time too, but then beside its own id of the prompt.
        has_sent: |marks| {
            let has_foreign_field = marks.turn_id.or(marks.timestamp).is_some() && marks.prompt_id.is_none();
            !has_foreign_field && !crate::codex::has_sent(marks)
        },
        parse: payload::parse,
        encode: wire::encode,
        can_ask: true,
        runs_plugin_agents: true,
    }),
    instructions: None,
    recognises: |line| {
        let is_other_agents =
            !line.has("type") || line.has("payload") || line.is_of_type(&["session", "message"]);
        let is_conversation = line.is_of_type(&["user", "assistant", "summary"]);
        !is_other_agents && (is_conversation || line.has("sessionId") || line.has("messageId"))
    },
    read_line: transcript::read,
};
