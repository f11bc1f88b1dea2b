use super::statements;
use crate::check::{Hit, Rule, Subject};
use crate::model::{Category, Severity};
use crate::text::stance::Stance;
use crate::text::terms::likeness;

pub const RULE: Rule = Rule {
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
