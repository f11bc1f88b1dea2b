//! Where the clients keep their session logs.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use skill_evo_hook::home::path_variable;

use super::{client_home, user_home};
use crate::capture::transcript::Format;

pub fn default_folder(format: Format) -> Option<PathBuf> {
    let home = |variable, name| path_variable(variable).or_else(|| Some(user_home()?.join(name)));
    Some(match format {
        Format::ClaudeCode => client_home()?.join("projects"),
        Format::Openclaw => home("OPENCLAW_STATE_DIR", ".openclaw")?.join("agents"),
        Format::Codex => home("CODEX_HOME", ".codex")?.join("sessions"),
    })
}

/// The logs below `folder`. A session's own comes before those of its subagents.
pub fn logs(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(true)
        .sort_by_file_name(|a, b| b.cmp(a))
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(ignore::DirEntry::into_path).filter(|file| file.extension().is_some_and(|it| it == "jsonl"))
}
