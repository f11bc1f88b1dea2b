//! Finding the rules that some words paraphrase or contradict. It goes by shared words
//! alone, so it misses what is said in other words.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::RuleSet;
use super::identity::{SAME_RULE, agree};
use crate::model::{Lesson, Loading, Rule};
use crate::text::stance::{Stance, are_opposites};
use crate::text::terms::{Terms, likeness, terms};

/// A term is looked up in so many rules. One that is in more says little, and this keeps the work linear.
const RULES_A_TERM: usize = 200;

#[derive(Default)]
pub(super) struct TermIndex {
    /// Sorted: the hash of a term, and a rule that has it.
    postings: Vec<(u32, u32)>,
    term_counts: Vec<u32>,
}

/// How much a rule has in common with some words.
struct Overlap {
    rule: usize,
    shared: usize,
    of_rule: usize,
    of_words: usize,
}

impl Overlap {
    fn likeness(&self) -> f64 {
        self.shared as f64 / ((self.of_rule * self.of_words) as f64).sqrt()
    }
}

fn hash(term: &str) -> u32 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(term) as u32
}

impl TermIndex {
    pub fn of<'t>(texts: impl Iterator<Item = &'t str>) -> Self {
        let mut index = Self::default();
        for (place, text) in texts.enumerate() {
            let terms = terms(text);
            index.postings.extend(terms.iter().map(|term| (hash(term), place as u32)));
            index.term_counts.push(terms.len() as u32);
        }
        index.postings.sort_unstable();
        index.postings.shrink_to_fit();
        index
    }

    fn rules_with(&self, term: &str) -> &[(u32, u32)] {
        let hash = hash(term);
        let from = &self.postings[self.postings.partition_point(|posting| posting.0 < hash)..];
        &from[..from.partition_point(|posting| posting.0 == hash)]
    }

    /// In the order of the rules.
    fn sharing(&self, words: &Terms) -> Vec<Overlap> {
        let lists: Vec<&[(u32, u32)]> = words.iter().map(|term| self.rules_with(term)).collect();
        let postings = lists.iter().flat_map(|list| list.iter().take(RULES_A_TERM));
        let found: BTreeSet<u32> = postings.map(|(_, rule)| *rule).collect();
        let overlap = |rule: u32| {
            let shared = lists.iter().filter(|list| list.binary_search_by_key(&rule, |it| it.1).is_ok());
            Overlap {
                rule: rule as usize,
                shared: shared.count(),
                of_rule: self.term_counts[rule as usize] as usize,
                of_words: words.len(),
            }
        };
        found.into_iter().map(overlap).collect()
    }

    /// The places of the rules that are at least so like the words, the closest first.
    pub fn alike(&self, words: &str, likeness: f64) -> Vec<usize> {
        let mut alike = self.sharing(&terms(words));
        alike.retain(|it| it.likeness() >= likeness);
        alike.sort_by(|a, b| b.likeness().total_cmp(&a.likeness()));
        alike.into_iter().map(|overlap| overlap.rule).collect()
    }
}

impl RuleSet {
    /// The rules that Claude can see and that share a term with the words. Those with a lesson come first.
    fn overlapping(&self, words: &str) -> Vec<(&Rule, Overlap)> {
        let overlaps = self.index.sharing(&terms(words)).into_iter().map(|it| (&self.all[it.rule], it));
        let mut loaded: Vec<_> = overlaps.filter(|(rule, _)| rule.loads != Loading::Never).collect();
        loaded.sort_by_key(|(rule, _)| rule.lesson.is_none());
        loaded
    }

    /// The rule that a new one would only paraphrase.
    pub fn paraphrased_by(&self, new: &str) -> Option<&Rule> {
        let ours = Stance::of(new);
        let agrees = |(rule, overlap): &(&Rule, Overlap)| {
            let theirs = Stance::of(&rule.text);
            let adds_nothing = overlap.shared == overlap.of_words;
            let rules_out_the_same = ours.opposed == theirs.opposed && overlap.likeness() >= 0.8;
            !ours.conflicts_with(&theirs) && (adds_nothing || rules_out_the_same)
        };
        let mut alike =
            self.overlapping(new).into_iter().filter(|(_, it)| it.of_words >= 2 && it.likeness() >= 0.7);
        alike.find(agrees).map(|(rule, _)| rule)
    }

    /// The rules that the words ask for the opposite of.
    pub fn contradicted_by(&self, words: &str) -> Vec<&Rule> {
        let alike = self.overlapping(words).into_iter().filter(|(_, overlap)| overlap.likeness() >= 0.4);
        alike.map(|(rule, _)| rule).filter(|rule| are_opposites(&rule.text, words)).collect()
    }

    /// The rule in its `home` that a drafted lesson has the words of.
    pub fn tracked_by(&self, lesson: &Lesson) -> Option<&Rule> {
        let wanted = terms(&lesson.text);
        let closeness = |rule: &Rule| {
            let fitting = [&rule.words, &rule.text]
                .into_iter()
                .filter(|it| it.ends_with(&lesson.text) || agree(it, &lesson.text));
            fitting.map(|it| likeness(&terms(it), &wanted)).fold(0.0, f64::max)
        };
        let at_home = self.all.iter().rev().filter(|rule| Some(&rule.file) == lesson.home.as_ref());
        let alike =
            at_home.map(|rule| (closeness(rule), rule)).filter(|(closeness, _)| *closeness >= SAME_RULE);
        alike.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, rule)| rule)
    }
}
