//! The Markdown files that tell Claude how to work in a checkout.

pub mod always_loaded;
pub mod document;
pub mod frontmatter;
pub mod imports;
pub mod knowledge;
pub mod loading;
pub mod notes;
pub mod rules;
pub mod settings;
pub mod skills;

use std::path::Path;

use evo_core::instructions::{InstructionFile, MEMORY_FILES, Role, role_of};
use evo_core::model::Time;
use evo_core::text::path::name_of;
use ignore::WalkBuilder;

use crate::links;
use crate::text_file::read_small;

const WALK_DEPTH: usize = 8;
const WALK_ENTRIES: usize = 200_000;

/// The checkout's readable instruction files, each once however many links lead to it.
pub fn read_all(checkout: &Path) -> Vec<InstructionFile> {
    let mut seen = std::collections::HashSet::new();
    let read = |(role, path): (Role, String)| {
        let real = checkout.join(&path).canonicalize().ok()?;
        let text = read_small(&real).filter(|_| seen.insert(real))?;
        Some(InstructionFile { path, role, text })
    };
    find(checkout).into_iter().filter_map(read).collect()
}

/// Paths from the root, sorted. Those at the top count even if git ignores them, as many do.
pub fn find(checkout: &Path) -> Vec<(Role, String)> {
    let tracked = WalkBuilder::new(checkout)
        .hidden(false)
        .require_git(false)
        .max_depth(Some(WALK_DEPTH))
        .filter_entry(|entry| !is_foreign(entry))
        .build();
    let relative =
        |entry: ignore::DirEntry| Some(entry.path().strip_prefix(checkout).ok()?.to_str()?.to_owned());
    among(checkout, tracked.take(WALK_ENTRIES).flatten().filter_map(relative))
}

/// As `find`, where the checkout has been walked already.
pub fn among(checkout: &Path, files: impl Iterator<Item = String>) -> Vec<(Role, String)> {
    let client_folder = WalkBuilder::new(checkout.join(".claude"))
        .standard_filters(false)
        .follow_links(true)
        .max_depth(Some(WALK_DEPTH))
        .filter_entry(|entry| !is_foreign(entry))
        .build();
    let mut found: Vec<(Role, String)> =
        (client_folder.take(WALK_ENTRIES).flatten().map(ignore::DirEntry::into_path))
            .chain(
                files
                    .filter(|path| path.ends_with(".md"))
                    .chain(MEMORY_FILES.map(Into::into))
                    .map(|path| checkout.join(path)),
            )
            .filter_map(|file| {
                let path = file.strip_prefix(checkout).ok()?.to_str()?;
                let role = role_of(path)?;
                // A broken link is listed, so that `check` reports it.
                let is_listed = match (file.is_file(), role) {
                    (true, Role::Lesson) => links::is_own(checkout, &file),
                    (true, _) => links::may_read(checkout, &file),
                    (false, _) => file.is_symlink(),
                };
                is_listed.then(|| (role, path.to_owned()))
            })
            .collect();
    found.sort();
    found.dedup();
    found
}

/// Git's own folder, dependencies, and other repositories or worktrees inside this one.
pub(super) fn is_foreign(entry: &ignore::DirEntry) -> bool {
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    let named = matches!(entry.file_name().to_str(), Some(".git" | "node_modules"));
    is_folder && entry.depth() > 0 && (named || entry.path().join(".git").exists())
}

/// The start of 1970 if the file is not there.
pub fn modified(file: &Path) -> Time {
    file.metadata().and_then(|about| about.modified()).map(Time::from).unwrap_or_default()
}

/// Prose, as against an imported manifest or source file.
pub fn is_text_file(path: &str) -> bool {
    name_of(path)
        .rsplit_once('.')
        .is_none_or(|(_, extension)| ["md", "mdx", "txt", "rst"].contains(&extension))
}
