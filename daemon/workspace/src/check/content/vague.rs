//! Finds skills whose steps name nothing concrete.

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "vague-steps",
    category: Category::Content,
    about: "A skill whose steps only urge care, and that has no path, command or example at all.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let hedge = pattern!(
        r"(?i)appropriate|as (?:needed|necessary|required)|if (?:needed|necessary)|properly|correctly|best practices|carefully|accordingly|relevant|make sure (?:it|everything)|the (?:right|usual) (?:thing|way)|good (?:code|quality)|适当|適當|酌情|视情况|最佳实践"
    );
    let concrete =
        pattern!(r#"(?i)[a-z0-9]/[a-z0-9.]|[a-z]\.(?:[a-z]{2,4})(?-u:\b)|example|e\.g\.|例如|"[^"\n]{6,}""#);
    let judge = |skill: &'a Document| {
        let (outline, body) = (&skill.outline, &skill.text[skill.outline.body..]);
        let is_concrete = !(outline.spans.is_empty()
            && outline.blocks.is_empty()
            && outline.links.is_empty()
            && outline.tables.is_empty())
            || concrete.is_match(body);
        let hedges: Vec<_> = hedge.find_iter(body).collect();
        // One hedge in a page of real advice is only a turn of phrase.
        let first =
            hedges.first().filter(|_| !is_concrete && body.split_whitespace().count() < 60 * hedges.len())?;
        Some(skill.hit(
            skill.line_around(outline.body + first.start()),
            "these steps are too vague to follow",
            "the skill has no path, command or example; say what to run, and on what",
        ))
    };
    subject
        .documents
        .iter()
        .filter(|it| matches!(it.role, Role::Skill | Role::Command))
        .filter_map(judge)
        .collect()
}
