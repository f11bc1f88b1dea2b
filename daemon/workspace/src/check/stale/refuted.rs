//! Reports what Claude has found false in a review, until it is mended.

use evo_core::model::{Category, Proof, Refutation, Splice, Truth};

use crate::check::{Hit, Lint, Subject};
use crate::code::confirm_quote;
use crate::review::claims::{self, Claim};
use crate::review::is_unchanged;

pub const LINT: Lint = Lint {
    name: "found-false",
    category: Category::Stale,
    about: "A statement that Claude has found false in `/skill-evo review`, with proof that was confirmed in the code.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let (judgements, root) = (&subject.experience.judgements, &subject.tree.root);
    if !judgements.values().any(|it| matches!(it.truth, Truth::Refuted(_))) {
        return Vec::new();
    }
    let hit = |claim: Claim<'a>| {
        let judgement = judgements.get(&claim.id)?;
        let Truth::Refuted(Refutation { old, new, why, proof }) = &judgement.truth else { return None };
        let proof = match proof {
            Proof::Quote { file, text } => {
                format!("{file}:{} has `{text}`", confirm_quote(root, file, text).ok()?)
            }
            Proof::Absent(name) => {
                is_unchanged(root, judgement).then(|| format!("the project has no `{name}`"))?
            }
        };
        let (place, splice): (_, Splice) = claim.correction(old, new).ok()?;
        let fix = Some(new.clone()).filter(|it| !it.is_empty());
        Some(Hit { fix, splice: Some(splice), ..claim.document.hit(place, why, proof) })
    };
    claims::of(subject.documents).into_iter().filter_map(hit).collect()
}
