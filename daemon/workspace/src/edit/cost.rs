//! What a change adds to the context of every session.

use std::path::Path;

use evo_core::instructions::{Role, role_of};
use evo_core::model::Loading;
use evo_core::model::{FileChange, Lesson, When};
use evo_core::text::{counted, tokens};

use super::plan;
use crate::instructions::document::Document;
use crate::instructions::{loading, skills};

pub fn notes(files: &[FileChange], checkout: &Path) -> Vec<String> {
    let documents = documents(files, checkout);
    let growth = growth_among(files, &documents);
    let standing = match growth {
        0 => "It adds nothing to what every session loads.".into(),
        1.. => format!("It adds about {} to every session.", counted(growth, "token")),
        _ => format!("It takes about {} out of every session.", counted(-growth, "token")),
    };
    [standing].into_iter().chain(never_loaded(files, &documents)).collect()
}

/// In tokens.
pub fn growth(files: &[FileChange], checkout: &Path) -> i64 {
    growth_among(files, &documents(files, checkout))
}

fn documents(files: &[FileChange], checkout: &Path) -> Vec<Document> {
    loading::of_project(checkout, files.iter().map(|it| it.path.clone()), None)
}

fn growth_among(files: &[FileChange], documents: &[Document]) -> i64 {
    let always: Vec<String> =
        documents.iter().filter(|it| it.is_always_loaded()).map(|it| it.path.clone()).collect();
    let is_imported_anew = |hidden: &&Document| {
        let imports = |text: &Option<String>| {
            text.as_ref().is_some_and(|it| it.contains(&format!("@{}", hidden.found_at)))
        };
        hidden.loads == Loading::Never
            && files.iter().any(|file| imports(&file.after) && !imports(&file.before))
    };
    let imported: usize = documents.iter().filter(is_imported_anew).map(|it| tokens(&it.text)).sum();
    files.iter().map(|file| token_growth(file, &always)).sum::<i64>() + imported as i64
}

/// Whether `notes` wrote it.
pub fn is_note(note: &str) -> bool {
    ["It adds ", "It takes about ", "Claude Code does not load "].iter().any(|start| note.starts_with(start))
}

/// Such a file may be kept for another agent, so this is no reason to refuse.
fn never_loaded(files: &[FileChange], documents: &[Document]) -> Vec<String> {
    let is_unread = |file: &&FileChange| {
        let is_imported = files
            .iter()
            .filter_map(|it| it.after.as_ref())
            .any(|text| text.contains(&format!("@{}", file.path)));
        let holds_rules = matches!(role_of(&file.path), Some(Role::Memory | Role::Rule));
        holds_rules
            && !is_imported
            && documents.iter().any(|it| it.path == file.path && it.loads == Loading::Never)
    };
    files
        .iter()
        .filter(is_unread)
        .map(|file| format!("Claude Code does not load {} here, so Claude will not see this.", file.path))
        .collect()
}

/// `always` are the files that every session loads as things are.
fn token_growth(file: &FileChange, always: &[String]) -> i64 {
    let [before, after] = match plan::changed_lesson(file) {
        Some((old, new)) => [old.as_ref().map_or(0, opening_tokens), opening_tokens(&new)],
        None => [&file.before, &file.after]
            .map(|text| text.as_deref().map_or(0, |text| standing_tokens(&file.path, text, always))),
    };
    after as i64 - before as i64
}

fn opening_tokens(lesson: &Lesson) -> usize {
    let words = lesson.reminder.iter().chain(lesson.home.is_none().then_some(&lesson.text));
    if lesson.when == When::default() || lesson.principle { words.map(|text| tokens(text)).sum() } else { 0 }
}

fn standing_tokens(path: &str, text: &str, always: &[String]) -> usize {
    let is_always_loaded = match role_of(path) {
        Some(Role::Rule) => loading::of_text(Path::new(""), path, Role::Rule, text) == Loading::Always,
        Some(Role::Skill | Role::Command) => return skills::listing_entry(text).map_or(0, |it| tokens(&it)),
        _ => {
            always.iter().any(|known| known == path)
                || ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "~/.claude/CLAUDE.md"]
                    .contains(&path)
        }
    };
    if is_always_loaded { tokens(text) } else { 0 }
}
