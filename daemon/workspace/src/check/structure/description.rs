//! Finds descriptions that do not say when to use the skill.

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::{pattern, tokens};

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::instructions::skills::listing_entry;

pub const LINT: Lint = Lint {
    name: "description",
    category: Category::Structure,
    about: "A short description that does not say when to use the skill, so that it seldom fires.",
    find,
};

/// A longer one names enough of its subject to be chosen by it.
const ENOUGH_TOKENS: usize = 24;

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let occasion = pattern!(
        r"(?i)(?-u:\b)(?:when|whenever|use (?:for|to|this|it|on|in)|used? (?:for|to)|triggers?|before|after|if|while|during)(?-u:\b)|当|當|时|時|用于|用於|適用|适用|場合|때"
    );
    let judge = |skill: &'a Document| {
        let description = skill.field("description")?;
        let is_only_typed = listing_entry(&skill.text).is_none();
        let is_enough = is_only_typed
            || skill.field("when_to_use").is_some()
            || tokens(&description) >= ENOUGH_TOKENS
            || occasion.is_match(&description);
        let place = skill.line_around(skill.text.find("description")?);
        (!is_enough).then(|| {
            skill.hit(
                place,
                "the description does not say when to use the skill",
                "add the occasion, as in \"Use when …\"",
            )
        })
    };
    subject.documents.iter().filter(|it| it.role == Role::Skill).filter_map(judge).collect()
}
