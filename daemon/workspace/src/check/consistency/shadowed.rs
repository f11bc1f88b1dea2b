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
    let judge = |document: &'a Document| {
        let command =
            document.found_at.strip_prefix(".claude/commands/").and_then(|file| file.strip_suffix(".md"));
        let name = command.or(document.skill_name())?;
        let rivals = subject.personal.iter().chain(subject.documents.iter().filter(|_| command.is_some()));
        let winner = rivals.filter(|it| it.path != document.path).find(|it| {
            it.found_at.ends_with(&format!("skills/{name}/SKILL.md")) && !it.found_at.starts_with(".agents")
        })?;
        Some(document.hit_whole(
            format!("/{name} never runs this file"),
            format!("the client prefers {}; rename one of them", winner.found_at),
        ))
    };
    subject.documents.iter().filter_map(judge).collect()
}
