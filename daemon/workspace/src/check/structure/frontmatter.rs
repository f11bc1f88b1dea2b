//! Finds skills and agents whose frontmatter is missing or incomplete.

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::frontmatter::Frontmatter;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "frontmatter",
    category: Category::Structure,
    about: "A skill or an agent without a closed frontmatter that holds a description. Claude chooses by the description alone.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let judge = |document: &'a Document| match Frontmatter::of(&document.text) {
        None if document.text.starts_with("---") => Some(
            document.hit_whole("the frontmatter is not closed", "no second `---` line follows the first"),
        ),
        None => Some(document.hit_whole(
            "there is no frontmatter",
            "without a description, the client lists it by its first heading at best",
        )),
        Some(frontmatter) if frontmatter.get("description").is_none() => Some(
            document.hit_whole("the frontmatter has no description", "Claude has nothing to choose it by"),
        ),
        Some(_) => None,
    };
    let needs_one = |it: &&Document| {
        it.problem.is_none()
            && crate::instructions::frontmatter::fault(&it.text).is_none()
            && (it.role == Role::Skill || (it.role == Role::Agent && !it.path.ends_with("README.md")))
    };
    subject.documents.iter().filter(needs_one).filter_map(judge).collect()
}
