//! A project on disk: which one a folder belongs to, and its instruction files.

pub mod client_logs;
pub mod git;
mod identity;
pub mod instructions;
pub mod knowledge;
pub mod manifest;
pub mod past;
pub mod stack;
pub mod targets;
pub mod toolchain;
pub mod tree;

use std::path::{Path, PathBuf};

pub use identity::{Project, branch, git_folder};

pub fn user_home() -> Option<PathBuf> {
    directories::BaseDirs::new().map(|folders| folders.home_dir().to_owned())
}

/// The client's own folder, normally `~/.claude`.
pub fn client_home() -> Option<PathBuf> {
    skill_evo_hook::home::path_variable("CLAUDE_CONFIG_DIR").or_else(|| Some(user_home()?.join(".claude")))
}

/// `path` with the links resolved in as much of it as exists.
pub fn resolved(path: &Path) -> PathBuf {
    let through = |existing: &Path| {
        let mut real = existing.canonicalize().ok()?;
        real.extend(path.strip_prefix(existing).ok()?);
        Some(real)
    };
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}
