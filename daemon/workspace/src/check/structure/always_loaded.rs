//! Finds instructions that cost every session too many tokens.

use evo_core::model::Category;
use evo_core::text::{counted, tokens};

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "always-loaded",
    category: Category::Structure,
    about: "More than about 10,000 tokens of CLAUDE.md, its imports and rules without paths. Every session pays for them.",
    find,
};

const TOKEN_LIMIT: usize = 10_000;

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let loaded: Vec<(&Document, usize)> = subject
        .documents
        .iter()
        .filter(|it| it.is_always_loaded())
        .map(|it| (it, tokens(&it.text.replace('\r', ""))))
        .collect();
    let total: usize = loaded.iter().map(|(_, tokens)| tokens).sum();
    let largest = loaded.iter().max_by_key(|(_, tokens)| *tokens).filter(|_| total > TOKEN_LIMIT);
    let Some((document, own)) = largest else { return Vec::new() };
    let files = counted(loaded.len(), "file");
    let advice = "move what is seldom needed into a skill, or a rule with `paths`";
    let message = format!("every session loads about {total} tokens of instructions");
    vec![document.hit_whole(message, format!("that is {files}, this one with {own}; {advice}"))]
}
