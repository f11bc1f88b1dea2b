//! Finds template blanks that were never filled in.

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "placeholder",
    category: Category::Content,
    about: "A template's blank that was never filled in. Blanks in code are taken to be meant.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let blank = pattern!(concat!(
        r"(?m)(?i:\{\{? ?(?:prefix|project[_ -]?name|skill[_ -]?name|(?:test|build|lint)[_ -]?(?:command|cmd)) ?\}\}?|lorem ipsum",
        r"|[\[<](?:todo:|fill in|insert |your )[^\]>\n]*(?:here|:[^\]>\n]*|in)[\]>])|\[TODO[^\]\n]*\]|\{\{[A-Z_]{4,}\}\}",
        r"|^(?:[-*] |[0-9]+\. |[a-z]+: )?(?:TODO|TBD|FIXME)(?::.*|\.?)\r?$",
    ));
    let of_document = |document: &'a Document| {
        let blanks = blank.find_iter(&document.text).filter(|it| {
            document.outline.is_prose(it.start())
                && !document.is_hypothetical(&it.range())
                && !document.is_negated(&it.range())
        });
        let unquoted = blanks.filter(|it| {
            !document.text[..it.start()].ends_with(['"', '\'', '“'])
                && !document.text[it.end()..].starts_with('(')
        });
        unquoted
            .map(|it| {
                document.hit(
                    it.start()..it.start() + it.as_str().trim_end().len(),
                    "a placeholder was left in",
                    "Claude reads it as an instruction; fill it in or delete it",
                )
            })
            .collect::<Vec<_>>()
    };
    // Files beside a skill are often templates on purpose, and notes may list what is still to do.
    subject
        .documents
        .iter()
        .filter(|it| !matches!(it.role, Role::SkillSupport | Role::Knowledge))
        .flat_map(of_document)
        .collect()
}
