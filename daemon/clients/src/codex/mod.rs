//! Codex, of which only the session logs are read.

mod transcript;

use skill_evo_hook::home::path_variable;

use crate::{Agent, user_home};

pub static AGENT: Agent = Agent {
    name: "codex",
    log_folder: || {
        let home = path_variable("CODEX_HOME").or_else(|| Some(user_home()?.join(".codex")))?;
        Some(home.join("sessions"))
    },
    recognises: |line| line.has("type") && line.has("payload"),
    read_line: transcript::read,
};
