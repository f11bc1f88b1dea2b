//! Finds rules that contradict each other.

use evo_core::model::Category;
use evo_core::text::stance::{are_opposites, is_plain};
use evo_core::text::terms::{Terms, likeness, terms};

use super::statements::{self, Pair};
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
    let clashes = statements::first_pairs(&statements, |pair| clashes(pair, &rivals));
    let hit = |Pair { earlier, later }: Pair<'_, 'a>| {
        later.document.hit(later.place.clone(), "this contradicts another rule", earlier.citation())
    };
    clashes.into_iter().map(hit).collect()
}

fn clashes(Pair { earlier, later }: &Pair, rivals: &[Terms]) -> bool {
    let (a, b) = (&earlier.terms, &later.terms);
    let difference = || a.symmetric_difference(b).filter(|term| term.parse::<u32>().is_err());
    let first_difference = difference().next();
    let holds_the_difference = |group: &Terms| {
        first_difference.is_none_or(|term| group.contains(term))
            && difference().all(|term| group.contains(term))
    };
    let differ_in_a_rival = rivals.iter().any(holds_the_difference) && !a.is_subset(b) && !b.is_subset(a);
    if !differ_in_a_rival && likeness(a, b) < 0.8 {
        return false;
    }
    let (ours, theirs) = (earlier.stance(), later.stance());
    let both_only_ask = ours.opposed.is_empty() && theirs.opposed.is_empty();
    let choose_rivals = differ_in_a_rival && both_only_ask && difference().count() > 1;
    are_opposites(earlier.text(), later.text())
        || (choose_rivals && is_plain(earlier.text()) && is_plain(later.text()))
}
