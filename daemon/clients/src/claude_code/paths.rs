//! Where Claude Code keeps things.

use std::path::{Path, PathBuf};

use crate::user_home;

/// The client's own folder, normally `~/.claude`.
pub fn client_home() -> Option<PathBuf> {
    skill_evo_hook::home::path_variable("CLAUDE_CONFIG_DIR").or_else(|| Some(user_home()?.join(".claude")))
}

/// The folder of a project's auto memory, from the client's own.
pub fn auto_memory(project: &Path) -> String {
    format!("projects/{}/memory", folder_name(project))
}

/// The session logs whose folder's name has the project's in it, or begins like that of one of its
/// worktrees. Names are lossy, so only a log's own lines say for sure whose it is.
pub fn logs_that_may_be_of(project: &Path, worktrees: &[PathBuf]) -> Vec<PathBuf> {
    let name = folder_name(project.file_name().unwrap_or_default().as_ref());
    let worktrees: Vec<String> = worktrees.iter().map(|folder| folder_name(folder)).collect();
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let folders = entries(client_home().unwrap_or_default().join("projects")).filter(|entry| {
        let own = entry.file_name().to_string_lossy().into_owned();
        own.contains(&name) || worktrees.iter().any(|worktree| own.starts_with(worktree))
    });
    let files = folders.flat_map(|folder| entries(folder.path())).map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|it| it == "jsonl") && file.is_file()).collect()
}

/// The client's name for a project's folder under `projects`.
fn folder_name(project: &Path) -> String {
    project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
