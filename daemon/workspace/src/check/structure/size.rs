//! Finds skills that are too long.

use evo_core::instructions::{FULL_SKILL_BYTES, Role, weight};
use evo_core::model::Category;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "size",
    category: Category::Structure,
    about: "A skill of 12 KB or more. All of it is loaded on each use, and long skills are followed less well. From 15 KB, no proposal may make it longer.",
    find,
};

const LARGE_BYTES: usize = 12 << 10;

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let judge = |skill: &'a Document| {
        let advice = match weight(&skill.text) {
            FULL_SKILL_BYTES.. => {
                "compress it before adding anything: move reference material to files beside it"
            }
            LARGE_BYTES.. => "move reference material to files beside it, which load only when needed",
            _ => return None,
        };
        Some(skill.hit_whole(format!("the skill has {} KB", weight(&skill.text) >> 10), advice))
    };
    subject.documents.iter().filter(|it| it.role == Role::Skill).filter_map(judge).collect()
}
