//! Finds rules that are stated twice.

use evo_core::model::Category;
use evo_core::text::terms::likeness;

use super::statements::{self, Pair};
use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "duplicate-rule",
    category: Category::Consistency,
    about: "A rule that Claude reads twice in one session. Copies drift apart.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let statements = statements::all(subject);
    statements::first_pairs(&statements, is_repeat).into_iter().map(hit).collect()
}

fn is_repeat(Pair { earlier, later }: &Pair) -> bool {
    earlier.terms.len() >= 3
        && likeness(&earlier.terms, &later.terms) >= 0.9
        && !earlier.stance().conflicts_with(later.stance())
}

fn hit<'a>(Pair { earlier, later }: Pair<'_, 'a>) -> Hit<'a> {
    later.document.hit(later.place.clone(), "this rule is stated twice", earlier.citation())
}
