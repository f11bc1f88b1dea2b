//! The instructions that each side of a rehearsal gets. They differ only in the rule.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use evo_core::instructions::role_of;
use evo_core::lessons::file;
use evo_core::lessons::set::LessonSet;
use evo_core::model::{FileChange, Lesson, Loading, Rule};
use evo_core::rules::{RuleFile, statements};
use evo_core::text::blocks::Blocks;
use serde::{Deserialize, Serialize};

/// A shorter line might stand in a transcript by chance.
const SHORTEST_WITHHELD: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Sides {
    pub without: String,
    pub with: String,
    /// The lines in which they differ. The transcript must not give them away to either.
    pub withheld: Vec<String>,
}

impl Sides {
    /// What every session loads and the files of the change, before it and after.
    pub fn of(change: &[FileChange], files: &[RuleFile], lessons: &LessonSet) -> Self {
        let always = files.iter().filter(|file| file.loads == Loading::Always);
        let mut shared: BTreeMap<String, String> =
            always.map(|it| (it.path.clone(), it.text.clone())).collect();
        let opening =
            lessons.all.iter().filter(|it| it.yields_to.is_none() && it.lesson.when == Default::default());
        shared.extend(opening.map(|it| (file::path(&it.lesson.id), delivered(&it.lesson))));

        let side = |version: fn(&FileChange) -> &Option<String>| {
            let mut texts = shared.clone();
            for changed in change.iter().filter(|it| role_of(&it.path).is_some()) {
                texts.insert(
                    changed.path.clone(),
                    as_read(&changed.path, version(changed).as_deref().unwrap_or_default()),
                );
            }
            render(&texts)
        };
        let (without, with) = (side(|it| &it.before), side(|it| &it.after));
        let [before, after] = [&without, &with].map(|text| text.lines().map(bare).collect::<HashSet<_>>());
        let differing = before.symmetric_difference(&after).filter(|line| line.len() >= SHORTEST_WITHHELD);
        Self { withheld: differing.map(|line| line.to_string()).collect(), without, with }
    }
}

fn bare(line: &str) -> &str {
    line.trim().trim_start_matches(['-', '*', '+', ' '])
}

/// What hooks give Claude of a lesson.
fn delivered(lesson: &Lesson) -> String {
    let words = lesson.home.is_none().then_some(&lesson.text).into_iter().chain(&lesson.reminder);
    words.cloned().collect::<Vec<_>>().join("\n")
}

fn as_read(path: &str, text: &str) -> String {
    match file::id_at(path) {
        Some(id) => file::parse(id, text).map(|lesson| delivered(&lesson)).unwrap_or_default(),
        None => text.into(),
    }
}

fn render(texts: &BTreeMap<String, String>) -> String {
    let section = |(path, text): (&String, &String)| match file::id_at(path) {
        Some(_) => format!("\n\n{}", text.trim()),
        None => format!("\n\nContents of {path}:\n\n{}", text.trim()),
    };
    let sections: String = texts.iter().filter(|(_, text)| !text.trim().is_empty()).map(section).collect();
    format!("These are the project's and the user's instructions. Follow them.{sections}")
}

/// The change that would bring a rule in, if it were not there.
pub fn as_change(rule: &Rule, lesson: Option<&Lesson>, files: &[RuleFile]) -> Result<Vec<FileChange>> {
    let change = |path: &str, before, after| FileChange {
        path: path.into(),
        before,
        after: Some(after),
        ..FileChange::default()
    };
    let mut changes = Vec::from_iter(lesson.map(|it| change(&file::path(&it.id), None, file::render(it))));
    let Some(home) = lesson.map_or(Some(&rule.file), |it| it.home.as_ref()) else { return Ok(changes) };
    let not_found = || format!("its words were not found in {home}, so it cannot be left out of one side");
    let text = &files.iter().find(|file| file.path == *home).with_context(not_found)?.text;
    let blocks = Blocks::of(text);
    let place = match rule.file == *home {
        true => statements::on_line(&blocks, rule.line).map(|it| blocks.all[it.block].whole.clone()),
        false => lesson.and_then(|it| text.find(&it.text).map(|start| start..start + it.text.len())),
    };
    let mut without = text.clone();
    without.replace_range(place.with_context(not_found)?, "");
    changes.push(change(home, Some(without), text.clone()));
    Ok(changes)
}
