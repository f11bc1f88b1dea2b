//! Reading the files that hold a checkout's rules.

use std::path::Path;

use evo_clients::claude_code::paths::{auto_memory, client_home};
use evo_clients::user_home;
use evo_core::instructions::Role;
use evo_core::model::Loading;
use evo_core::rules::RuleFile;

use super::document::Document;
use super::loading::{self, on_disk};
use super::{find, modified, read_small};

/// The project's and the user's. Finding the nested ones takes a walk through the checkout.
pub fn all_files(checkout: &Path) -> Vec<RuleFile> {
    files_among(checkout, find(checkout).into_iter().map(|(_, path)| path))
}

/// Without the CLAUDE.md files of subfolders, and so without a walk.
pub fn top_files(checkout: &Path) -> Vec<RuleFile> {
    files_among(checkout, std::iter::empty())
}

fn files_among(checkout: &Path, paths: impl Iterator<Item = String>) -> Vec<RuleFile> {
    let holds_rules =
        |it: &Document| matches!(it.role, Role::Memory | Role::Rule | Role::Skill | Role::Command);
    let documents = loading::of_project(checkout, paths, None).into_iter().chain(loading::of_user(checkout));
    let file = |Document { path, text, loads, .. }| RuleFile {
        modified: modified(&on_disk(checkout, &path)),
        path,
        text,
        loads,
    };
    documents.filter(holds_rules).map(file).collect()
}

/// What the client has noted by itself about this project, and about the home folder.
pub fn auto_memory_files(project: &Path) -> Vec<RuleFile> {
    let client = client_home().unwrap_or_default();
    let mut folders =
        vec![auto_memory(project), auto_memory(&user_home().unwrap_or_default()), "memory".into()];
    folders.dedup();
    let mut files = Vec::new();
    for folder in folders {
        for entry in client.join(&folder).read_dir().into_iter().flatten().flatten() {
            let path = format!("~/.claude/{folder}/{}", entry.file_name().to_string_lossy());
            let Some(text) = path.ends_with(".md").then(|| read_small(&entry.path())).flatten() else {
                continue;
            };
            files.push(RuleFile { path, text, loads: Loading::Always, modified: modified(&entry.path()) });
        }
    }
    files
}
