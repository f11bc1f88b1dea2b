//! Finds skill descriptions that exceed what the client lists.

use evo_core::instructions::Role;
use evo_core::model::Category;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::instructions::skills::{DESCRIPTION_CHARS, listing_entry};

pub const LINT: Lint = Lint {
    name: "listing-budget",
    category: Category::Structure,
    about: "Skill descriptions past what the client lists: 1,536 characters each, and 8,000 in all on its smaller models. The rest are listed by name only.",
    find,
};

const ALL_DESCRIPTIONS: usize = 8_000;

/// What the skill takes up of the listing.
fn listed_chars(skill: &Document) -> usize {
    listing_entry(&skill.text).map_or(0, |it| it.chars().count())
}

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let own: Vec<(&Document, usize)> = subject
        .documents
        .iter()
        .filter(|it| it.skill_name().is_some())
        .map(|it| (it, listed_chars(it)))
        .collect();
    let personal = subject.personal.iter().filter(|it| it.role == Role::Skill).map(listed_chars);
    let lengths: Vec<usize> = own
        .iter()
        .map(|(_, chars)| *chars)
        .chain(personal)
        .map(|chars| chars.min(DESCRIPTION_CHARS))
        .collect();
    let total: usize = lengths.iter().sum();
    let cut = own.iter().filter(|(_, chars)| *chars > DESCRIPTION_CHARS).map(|(skill, chars)| {
        skill.hit_whole(format!("the description has {chars} characters"), "the client cuts it at 1,536")
    });
    let longest = own.iter().max_by_key(|(_, chars)| *chars);
    let over = longest.filter(|_| total > ALL_DESCRIPTIONS).map(|(skill, chars)| {
        let count = lengths.len();
        let message =
            format!("the descriptions of {count} skills take {total} characters, over the listing's budget");
        let budget = "smaller models get 8,000, and list the rest by name only";
        skill.hit_whole(message, format!("{budget}; this one is the project's longest, with {chars}"))
    });
    cut.chain(over).collect()
}
