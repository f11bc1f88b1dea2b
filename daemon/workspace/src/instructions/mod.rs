//! The Markdown files that tell Claude how to work in a checkout.

pub mod document;
pub mod knowledge;
pub mod skills;

use std::fs;
use std::path::Path;

use evo_clients::claude_code::paths::{auto_memory, client_home};
use evo_clients::user_home;
use evo_core::instructions::{GLOBAL_LESSONS, InstructionFile, MEMORY_FILES, Role, role_of};
use ignore::WalkBuilder;

pub const SIZE_LIMIT: u64 = 1 << 20;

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
                Some((role_of(path).filter(|_| file.is_symlink() || file.is_file())?, path.to_owned()))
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

pub fn read_small(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= SIZE_LIMIT)?;
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into())
}

/// What Claude reads here beside the project's own files. `data` is skill-evo's folder.
pub fn personal(data: &Path, project: &Path) -> Vec<InstructionFile> {
    let (client, home) = (client_home().unwrap_or_default(), user_home().unwrap_or_default());
    let own = [
        "CLAUDE.md".into(),
        "rules".into(),
        "skills".into(),
        "memory".into(),
        auto_memory(project),
        auto_memory(&home),
    ];
    let places = own
        .into_iter()
        .map(|inside| (format!("~/.claude/{inside}"), client.join(inside)))
        .chain([(GLOBAL_LESSONS.into(), data.join("lessons"))]);
    let mut files = Vec::new();
    for (shown, place) in places {
        for file in WalkBuilder::new(&place)
            .standard_filters(false)
            .max_depth(Some(2))
            .build()
            .flatten()
            .take(1_000)
            .map(ignore::DirEntry::into_path)
        {
            let path = Path::new(&shown)
                .join(file.strip_prefix(&place).unwrap_or(&file))
                .to_string_lossy()
                .trim_end_matches('/')
                .to_owned();
            let text = (path.ends_with(".md") && files.iter().all(|it: &InstructionFile| it.path != path))
                .then(|| read_small(&file))
                .flatten();
            files.extend(text.map(|text| InstructionFile {
                role: role_of(&path).unwrap_or(Role::Memory),
                path,
                text,
            }));
        }
    }
    files
}
