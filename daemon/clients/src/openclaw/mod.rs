//! OpenClaw: its session logs, and the folder that holds its skills.

mod transcript;

use std::path::PathBuf;

use skill_evo_hook::home::path_variable;

use crate::{Agent, user_home};

pub static AGENT: Agent = Agent {
    name: "openclaw",
    title: "OpenClaw",
    hooks: None,
    instructions: None,
    log_folders: || Vec::from_iter(log_folder()),
    recognises: |line| {
        let heads_an_archive = line.has("kind") && line.has("generation");
        heads_an_archive || line.is_of_type(&["session", "message"]) && !line.has("payload")
    },
    read_line: transcript::read,
};

pub fn home() -> Option<PathBuf> {
    path_variable("OPENCLAW_STATE_DIR").or_else(|| Some(user_home()?.join(".openclaw")))
}

fn log_folder() -> Option<std::path::PathBuf> {
    Some(home()?.join("agents"))
}
