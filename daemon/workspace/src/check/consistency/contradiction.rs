use evo_core::model::Category;
use evo_core::text::stance::Stance;
use evo_core::text::terms::{Terms, likeness, terms};

use super::statements::{self, Statement};
use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "contradiction",
    category: Category::Consistency,
    about: "Two rules about the same thing, read in one session, of which one asks for what the other rules out.",
    find,
};

/// Of each group a project can have only one.
const RIVALS: [&str; 5] =
    ["npm pnpm yarn bun", "tabs spaces", "single double", "rebase merge", "camelCase snake_case kebab-case"];

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let (statements, rivals) = (statements::all(subject), RIVALS.map(terms));
    let clash = |(a, b): &(&Statement, &Statement)| {
        let difference: Terms =
            (&a.terms ^ &b.terms).into_iter().filter(|term| term.parse::<u32>().is_err()).collect();
        let differ_in_a_rival = rivals.iter().any(|group| {
            difference.is_subset(group) && !a.terms.is_subset(&b.terms) && !b.terms.is_subset(&a.terms)
        });
        if !differ_in_a_rival && likeness(&a.terms, &b.terms) < 0.8 {
            return false;
        }
        let (ours, theirs) = (Stance::of(a.text()), Stance::of(b.text()));
        ours.conflicts_with(&theirs)
            || (differ_in_a_rival
                && difference.len() > 1
                && ours.opposed.is_empty()
                && theirs.opposed.is_empty())
    };
    let clashes = statements::pairs(&statements).into_iter().filter(clash);
    clashes
        .map(|(first, second)| {
            second.document.hit(second.place.clone(), "this contradicts another rule", first.citation())
        })
        .collect()
}
