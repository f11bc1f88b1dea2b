//! Finds headings that are nested too deeply.

use evo_core::instructions::Role;
use evo_core::model::Category;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "heading-depth",
    category: Category::Structure,
    about: "Headings more than four levels deep in a skill or a command: a sign that it holds several.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let judge = |document: &'a Document| {
        let (level, place) = document.outline.headings.iter().find(|(level, _)| *level > 4)?;
        Some(document.hit(
            document.line_around(place.start),
            format!("a heading of level {level}"),
            "flatten it, or move the section to a file of its own",
        ))
    };
    subject
        .documents
        .iter()
        .filter(|it| matches!(it.role, Role::Skill | Role::Command))
        .filter_map(judge)
        .collect()
}
