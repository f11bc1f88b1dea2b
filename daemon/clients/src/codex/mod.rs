//! Codex: what its hooks receive and answer, its session logs, and the instructions that it loads.

mod patch;
mod payload;
mod transcript;

use std::fs;
use std::path::{Path, PathBuf};

use skill_evo_hook::home::path_variable;

use crate::hook::{Answer, HookEvent, Hooks, Marks, Permission, wire};
use crate::{Agent, user_home};

/// It cuts the project's instructions off here.
const INSTRUCTION_BYTES: usize = 32 << 10;

pub static AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    log_folders: || {
        home().iter().flat_map(|home| ["sessions", "archived_sessions"].map(|it| home.join(it))).collect()
    },
    hooks: Some(Hooks { has_sent, parse: payload::parse, encode, can_ask: false, runs_plugin_agents: false }),
    instructions: Some(instructions),
    recognises: |line| line.has("type") && line.has("payload"),
    read_line: transcript::read,
};

pub fn home() -> Option<PathBuf> {
    path_variable("CODEX_HOME").or_else(|| Some(user_home()?.join(".codex")))
}

/// A session that keeps no log has null for its path.
pub(crate) fn has_sent(marks: &Marks) -> bool {
    let has_its_log = marks
        .transcript_path
        .as_ref()
        .is_some_and(|log| log.as_ref().is_none_or(|it| it.contains("/rollout-")));
    has_its_log && marks.timestamp.is_none()
}

/// Anything that it does not know voids the whole answer, and the call then runs.
fn encode(answer: &Answer, event: HookEvent) -> Vec<u8> {
    let in_its_terms = |text: &String| text.replace(" /skill-evo", " $skill-evo:skill-evo");
    let mut context = answer.context.as_ref().map(in_its_terms);
    let mut reason = match &answer.permission {
        Some(Permission::Ask { reason, .. } | Permission::Deny { reason }) => Some(reason.clone()),
        Some(Permission::Allow) | None => None,
    };
    if event == HookEvent::Stop {
        reason =
            reason.into_iter().chain(context.take()).reduce(|first, second| format!("{first}\n{second}"));
    }
    let known = Answer {
        message: answer.message.as_ref().map(in_its_terms),
        context,
        permission: reason.map(|reason| Permission::Deny { reason }),
    };
    if matches!(event, HookEvent::SessionEnd | HookEvent::Interrupt) {
        Vec::new()
    } else {
        wire::encode(&known, event)
    }
}

/// Those of a session that starts at the root. It follows no imports.
fn instructions(checkout: &Path) -> String {
    let of_folder = |folder: &Path| {
        let file = ["AGENTS.override.md", "AGENTS.md"]
            .map(|name| folder.join(name))
            .into_iter()
            .find(|it| it.is_file());
        let bytes = file.and_then(|it| fs::read(it).ok()).unwrap_or_default();
        evo_core::text::decode(&bytes[..bytes.len().min(INSTRUCTION_BYTES)]).into_owned()
    };
    home().as_deref().into_iter().chain([checkout]).map(of_folder).collect::<Vec<_>>().join("\n")
}
