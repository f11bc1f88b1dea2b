//! Finding the rules that some words repeat, paraphrase, contradict or touch. It goes by shared words
//! alone, so it misses what is said in other words.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::RuleSet;
use crate::model::{Loading, Rule, Time};
use crate::text::stance::Stance;
use crate::text::stance::are_opposites;
use crate::text::terms::{Terms, terms};

/// A term is looked up in so many rules. One that is in more says little, and this keeps the work linear.
const RULES_A_TERM: usize = 200;

#[derive(Default)]
pub(super) struct TermIndex {
    /// Sorted: the hash of a term, and a rule that has it.
    postings: Vec<(u32, u32)>,
    term_counts: Vec<u32>,
}

/// How much a rule has in common with some words.
pub(super) struct Overlap {
    pub rule: usize,
    shared: usize,
    /// The shared terms, each weighted by how few rules have it.
    rarity: f64,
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
    pub fn of(rules: &[Rule]) -> Self {
        let mut index = Self::default();
        for (place, rule) in rules.iter().enumerate() {
            let terms = terms(&rule.text);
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
    pub fn sharing(&self, words: &Terms) -> Vec<Overlap> {
        let lists: Vec<&[(u32, u32)]> = words.iter().map(|term| self.rules_with(term)).collect();
        let postings = lists.iter().flat_map(|list| list.iter().take(RULES_A_TERM));
        let found: BTreeSet<u32> = postings.map(|(_, rule)| *rule).collect();
        let overlap = |rule: u32| {
            let shared = lists.iter().filter(|list| list.binary_search_by_key(&rule, |it| it.1).is_ok());
            let rarity =
                |list: &&[(u32, u32)]| (1.0 + self.term_counts.len() as f64 / list.len() as f64).ln();
            Overlap {
                rule: rule as usize,
                shared: shared.clone().count(),
                rarity: shared.map(rarity).sum(),
                of_rule: self.term_counts[rule as usize] as usize,
                of_words: words.len(),
            }
        };
        found.into_iter().map(overlap).collect()
    }
}

fn is_opposite(rule: &Rule, words: &str) -> bool {
    Stance::of(words).conflicts_with(&Stance::of(&rule.text))
}

/// A word in the middle of a command is not what a rule is about, unless the rule sets it against another.
fn is_its_subject(rule: &Rule, words: &str) -> bool {
    let prose = crate::pattern!(r"`[^` ]+(?: [^` ]+){2,}`").replace_all(&rule.text, "");
    !terms(&prose).is_disjoint(&terms(words)) || !Stance::of(&rule.text).opposed.is_empty()
}

impl RuleSet {
    /// The rules that Claude can see and that share a term with the words. Those with a lesson come first.
    fn overlapping(&self, words: &str) -> Vec<(&Rule, Overlap)> {
        let overlaps = self.index.sharing(&terms(words)).into_iter().map(|it| (&self.all[it.rule], it));
        let mut loaded: Vec<_> = overlaps.filter(|(rule, _)| rule.loads != Loading::Never).collect();
        loaded.sort_by_key(|(rule, _)| rule.lesson.is_none());
        loaded
    }

    /// The rule that a correction, made at that time, only says again.
    pub fn repeated_by(&self, words: &str, at: Time) -> Option<&Rule> {
        let says_it = |(rule, overlap): &(&Rule, Overlap)| {
            let covers_the_words = 3 * overlap.shared >= 2 * overlap.of_words;
            let is_telling = overlap.shared > 1 || (overlap.of_rule <= 5 && is_its_subject(rule, words));
            rule.since < at && covers_the_words && is_telling && !is_opposite(rule, words)
        };
        self.overlapping(words).into_iter().find(says_it).map(|(rule, _)| rule)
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

    /// The rules that are about the same thing, the closest first. `context` counts for less than `words`.
    pub fn touched_by(&self, words: &str, context: &str, limit: usize) -> Vec<&Rule> {
        let said = terms(words);
        let (around, mut scores) = (&terms(context) - &said, BTreeMap::<usize, (f64, bool)>::new());
        for (terms, weight) in [(&said, 1.0), (&around, 0.4)] {
            for overlap in self.index.sharing(terms) {
                let (score, is_about_it) = scores.entry(overlap.rule).or_default();
                *score += weight * overlap.rarity / (8.0 + overlap.of_rule as f64).sqrt();
                // One word in common says nothing of a long rule.
                *is_about_it |= match terms == &said {
                    true => overlap.shared >= 2 || overlap.of_rule <= 6,
                    false => overlap.shared >= 2 && 3 * overlap.shared >= overlap.of_rule,
                };
            }
        }
        let about_it = scores.into_iter().filter(|(_, (_, is_about_it))| *is_about_it);
        let mut ranked: Vec<(f64, &Rule)> =
            about_it.map(|(rule, (score, _))| (score, &self.all[rule])).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = ranked.first().map_or(0.0, |(score, _)| *score);
        ranked
            .into_iter()
            .take(limit)
            .filter(|(score, _)| *score >= best / 2.0)
            .map(|(_, rule)| rule)
            .collect()
    }

    /// The places of the rules that are at least so like the words, the closest first.
    pub(super) fn alike(&self, words: &str, likeness: f64) -> Vec<usize> {
        let mut alike = self.index.sharing(&terms(words));
        alike.retain(|it| it.likeness() >= likeness && !is_opposite(&self.all[it.rule], words));
        alike.sort_by(|a, b| b.likeness().total_cmp(&a.likeness()));
        alike.into_iter().map(|overlap| overlap.rule).collect()
    }
}
