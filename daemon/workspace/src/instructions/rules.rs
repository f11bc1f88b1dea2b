//! Reading the files that hold a checkout's rules.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use evo_core::instructions::{Role, role_of};
use evo_core::lessons::set::LessonSet;
use evo_core::model::{Loading, Rule};
use evo_core::rules::RuleFile;

use super::document::Document;
use super::loading::{self, on_disk};
use super::{find, modified};
use crate::edit::checkout::Checkout;
use crate::git::line_dates::LineDates;

/// The project's and the user's. Finding the nested ones takes a walk through the checkout.
pub fn files(checkout: &Path, lessons: &LessonSet) -> Vec<RuleFile> {
    let homes: BTreeSet<String> =
        lessons.all.iter().filter_map(|loaded| loaded.lesson.home.clone()).collect();
    let found = find(checkout).into_iter().map(|(_, path)| path);
    with_homes(files_among(checkout, found), checkout, homes)
}

/// Each of the project's instruction files that cannot be read, with why.
pub fn unreadable(checkout: &Path) -> Vec<String> {
    let documents = loading::of_project(checkout, find(checkout).into_iter().map(|(_, path)| path), None);
    documents.into_iter().filter_map(|it| Some(format!("{} is not read: {}", it.path, it.problem?))).collect()
}

/// A lesson may also track a line in an agent's file or a note, which the client does not load by itself.
fn with_homes(mut files: Vec<RuleFile>, checkout: &Path, mut others: BTreeSet<String>) -> Vec<RuleFile> {
    for file in &files {
        others.remove(&file.path);
    }
    let read = |path: String| {
        let text = Checkout::at(checkout).open(&path).ok()?.before?;
        Some(RuleFile { modified: modified(&on_disk(checkout, &path)), path, text, loads: Loading::Never })
    };
    files.extend(
        others.into_iter().filter(|path| role_of(path).is_some() && !path.contains("..")).filter_map(read),
    );
    files
}

/// Takes each rule's date back to the commit that added its line, if that is earlier than its file's.
pub fn date_by_git<'r>(checkout: &Path, files: &[RuleFile], rules: impl Iterator<Item = &'r mut Rule>) {
    let own = || files.iter().filter(|file| !file.path.starts_with('~'));
    let dates = LineDates::read(checkout, &Vec::from_iter(own().map(|file| file.path.as_str())));
    let lines: HashMap<&String, Vec<&str>> =
        own().map(|file| (&file.path, file.text.lines().collect())).collect();
    for rule in rules {
        let committed = lines.get(&rule.file).and_then(|lines| dates.of(lines.get(rule.line - 1)?));
        rule.written = committed.map_or(rule.written, |at| at.min(rule.written));
    }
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
