use crate::check::document::Document;
use crate::check::{Hit, Rule, Subject};
use crate::model::Category;
use crate::project::instructions::Role;

pub const RULE: Rule = Rule {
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
