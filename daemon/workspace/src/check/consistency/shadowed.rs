//! Finds skills and commands that another of the same name hides.

use std::collections::HashMap;

use evo_core::model::Category;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "shadowed-skill",
    category: Category::Consistency,
    about: "A project's skill that the user's own of the same name hides, or a command that a skill hides.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let (personal, own) = (skills_by_name(subject.personal), skills_by_name(subject.documents));
    let judge = |document: &'a Document| {
        let command =
            document.found_at.strip_prefix(".claude/commands/").and_then(|file| file.strip_suffix(".md"));
        let name = command.or(document.skill_name())?;
        let rivals = [personal.get(name), command.and_then(|name| own.get(name))];
        let winner = rivals.into_iter().flatten().flatten().find(|it| it.path != document.path)?;
        Some(document.hit_whole(
            format!("/{name} never runs this file"),
            format!("the client prefers {}; rename one of them", winner.found_at),
        ))
    };
    subject.documents.iter().filter_map(judge).collect()
}

/// The files at `skills/NAME/SKILL.md`, by that name.
fn skills_by_name(documents: &[Document]) -> HashMap<&str, Vec<&Document>> {
    let mut skills = HashMap::<&str, Vec<&Document>>::new();
    for document in documents.iter().filter(|it| !it.found_at.starts_with(".agents")) {
        let Some(folder) = document.found_at.strip_suffix("/SKILL.md") else { continue };
        for (start, parent) in folder.match_indices("skills/") {
            skills.entry(&folder[start + parent.len()..]).or_default().push(document);
        }
    }
    skills
}
