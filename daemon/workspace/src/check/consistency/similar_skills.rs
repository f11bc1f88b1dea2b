//! Finds skills that nearly repeat another.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;

use evo_core::model::Category;
use evo_core::text::terms::{Terms, likeness, terms};

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "similar-skills",
    category: Category::Consistency,
    about: "Two skills with nearly the same description and text. Claude picks either, and edits reach only one.",
    find,
};

const ALIKE_DESCRIPTIONS: f64 = 0.7;
const ALIKE_BODIES: f64 = 0.8;
/// With more candidates than this, the descriptions follow a template and the bodies tell skills apart better.
const MANY_CANDIDATES: usize = 200;

struct Skill<'a> {
    document: &'a Document,
    description: Terms,
    body: OnceCell<Terms>,
}

impl<'a> Skill<'a> {
    fn of(document: &'a Document) -> Self {
        let description = terms(&document.field("description").unwrap_or_default());
        Self { document, description, body: OnceCell::new() }
    }

    fn body(&self) -> &Terms {
        self.body.get_or_init(|| terms(&self.document.text[self.document.outline.body..]))
    }

    fn repeats(&self, earlier: &Self) -> bool {
        likeness(&earlier.description, &self.description) >= ALIKE_DESCRIPTIONS
            && earlier.body().len() >= 3
            && likeness(earlier.body(), self.body()) >= ALIKE_BODIES
    }
}

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let skills: Vec<Skill> =
        subject.documents.iter().filter(|it| it.skill_name().is_some()).map(Skill::of).collect();
    let by_description =
        PrefixIndex::of(skills.iter().map(|it| &it.description).collect(), ALIKE_DESCRIPTIONS);
    let by_body = LazyCell::new(|| PrefixIndex::of(skills.iter().map(Skill::body).collect(), ALIKE_BODIES));
    let mut hits = Vec::new();
    for (position, skill) in skills.iter().enumerate() {
        let count = |index: &PrefixIndex| index.candidates(position).map(<[usize]>::len).sum::<usize>();
        let described_alike = count(&by_description);
        let prefers_bodies = described_alike > MANY_CANDIDATES && count(&by_body) < described_alike;
        let index = if prefers_bodies { &*by_body } else { &by_description };
        let first_repeated = |list: &[usize]| list.iter().copied().find(|it| skill.repeats(&skills[*it]));
        if let Some(original) = index.candidates(position).filter_map(first_repeated).min() {
            let proof = format!("{} has most of the same words; merge them", skills[original].document.path);
            hits.push(skill.document.hit_whole("this skill nearly repeats another", proof));
        }
    }
    hits
}

/// Prefix filtering: two sets of likeness `t` share at least `t²` of each, and so one of their rarest terms.
struct PrefixIndex<'t> {
    rarest_terms: Vec<Vec<&'t String>>,
    sets_by_term: HashMap<&'t String, Vec<usize>>,
}

impl<'t> PrefixIndex<'t> {
    fn of(sets: Vec<&'t Terms>, threshold: f64) -> Self {
        let mut frequency = HashMap::<&String, usize>::new();
        for term in sets.iter().copied().flatten() {
            *frequency.entry(term).or_default() += 1;
        }
        let mut index = Self { rarest_terms: Vec::new(), sets_by_term: HashMap::new() };
        for (position, set) in sets.into_iter().enumerate() {
            let least_shared = (threshold * threshold * set.len() as f64) as usize;
            let mut rarest = Vec::from_iter(set);
            rarest.sort_by_cached_key(|term| frequency[term]);
            rarest.truncate(set.len() - least_shared + 1);
            for term in &rarest {
                index.sets_by_term.entry(term).or_default().push(position);
            }
            index.rarest_terms.push(rarest);
        }
        index
    }

    /// Ascending lists that together hold every earlier set that may be alike.
    fn candidates(&self, position: usize) -> impl Iterator<Item = &[usize]> {
        self.rarest_terms[position].iter().map(move |term| {
            let sets = &self.sets_by_term[term];
            &sets[..sets.partition_point(|earlier| *earlier < position)]
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};

    use super::*;

    proptest::proptest! {
        #[test]
        fn the_index_misses_no_alike_pair(sets in vec(btree_set("[a-l]", 0..10), 0..30)) {
            let index = PrefixIndex::of(sets.iter().collect(), ALIKE_DESCRIPTIONS);
            for (later, set) in sets.iter().enumerate() {
                for earlier in (0..later).filter(|it| likeness(&sets[*it], set) >= ALIKE_DESCRIPTIONS) {
                    assert!(index.candidates(later).any(|list| list.contains(&earlier)));
                }
            }
        }
    }
}
