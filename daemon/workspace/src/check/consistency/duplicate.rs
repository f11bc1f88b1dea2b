use evo_core::model::{Category, Severity};
use evo_core::text::stance::Stance;
use evo_core::text::terms::likeness;

use super::statements;
use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "duplicate-rule",
    category: Category::Consistency,
    about: "A rule that Claude reads twice in one session. Copies drift apart.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let statements = statements::all(subject);
    let repeats = statements::pairs(&statements).into_iter().filter(|(a, b)| {
        a.terms.len() >= 3
            && likeness(&a.terms, &b.terms) >= 0.9
            && !Stance::of(a.text()).conflicts_with(&Stance::of(b.text()))
    });
    let hits = repeats.map(|(first, again)| {
        // A skill may repeat a rule on purpose, where it matters most.
        let severity =
            if first.is_always_loaded && again.is_always_loaded { Severity::Warning } else { Severity::Info };
        again
            .document
            .hit(again.place.clone(), "this rule is stated twice", first.citation())
            .with_severity(severity)
    });
    hits.collect()
}
