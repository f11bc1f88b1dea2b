//! Claude Code: what its hooks receive and answer, its transcripts, and its folders.

pub mod answer;
pub mod cut;
mod message;
pub mod one_step;
pub mod paths;
pub mod payload;
mod transcript;

use crate::Agent;

/// The entry point of `claude -p`, whose prompts come from scripts and other tools.
const HEADLESS: &str = "sdk-cli";

pub static AGENT: Agent = Agent {
    name: "claude-code",
    log_folder: || Some(paths::client_home()?.join("projects")),
    recognises: |line| {
        let is_other_agents =
            !line.has("type") || line.has("payload") || line.is_of_type(&["session", "message"]);
        let is_conversation = line.is_of_type(&["user", "assistant", "summary"]);
        !is_other_agents && (is_conversation || line.has("sessionId") || line.has("messageId"))
    },
    read_line: transcript::read,
};
