//! The coding agents that skill-evo listens to: a folder for each, with its formats and its paths.
//!
//! `capture`, `hook` and `transcript` hold what their formats share. Nothing here knows of SQL or of projects.

mod agent;
pub mod capture;
pub mod claude_code;
pub mod codex;
pub mod hook;
pub mod openclaw;
pub mod other_tools;
pub mod transcript;

use std::path::PathBuf;

pub use agent::{AGENTS, Agent};

pub fn user_home() -> Option<PathBuf> {
    directories::BaseDirs::new().map(|folders| folders.home_dir().to_owned())
}
