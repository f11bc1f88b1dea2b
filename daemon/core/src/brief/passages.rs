//! The lines of existing instructions that some words touch.

use std::collections::HashMap;

use crate::instructions::{InstructionFile, Role};
use crate::text::terms::{Terms, terms};

pub struct Passage<'a> {
    pub path: &'a str,
    pub number: usize,
    pub text: &'a str,
    terms: Terms,
}

pub struct Index<'a> {
    passages: Vec<Passage<'a>>,
    /// In how many passages each term stands.
    spread: HashMap<String, usize>,
}

impl<'a> Index<'a> {
    pub fn of(files: impl Iterator<Item = &'a InstructionFile>) -> Self {
        let lines = |file: &'a InstructionFile| {
            let passage =
                |(index, text)| Passage { path: &file.path, number: index + 1, text, terms: terms(text) };
            file.text.lines().enumerate().map(passage)
        };
        // A lesson with a home only repeats the words that stand there.
        let passages: Vec<Passage> = files
            .filter(|file| file.role != Role::Lesson || !file.text.contains("\nhome:"))
            .flat_map(lines)
            .collect();
        let mut spread = HashMap::new();
        for term in passages.iter().flat_map(|passage| &passage.terms) {
            *spread.entry(term.clone()).or_default() += 1;
        }
        Self { passages, spread }
    }

    /// Best first. A rare term counts for more than a common one, and `words` for more than `context`.
    pub fn touched_by(&self, words: &str, context: &str, limit: usize) -> Vec<&Passage<'a>> {
        let (said, around) = (terms(words), terms(context));
        let weight = |term: &String| {
            let rarity = (1.0 + self.passages.len() as f64 / self.spread[term] as f64).ln();
            rarity * if said.contains(term) { 1.0 } else { 0.4 * f64::from(around.contains(term)) }
        };
        let score = |passage: &Passage| {
            passage.terms.iter().map(weight).sum::<f64>() / (8.0 + passage.terms.len() as f64).sqrt()
        };
        // One word in common says nothing of a long line.
        let is_about_it = |passage: &&Passage| {
            let [shared, near] = [&said, &around].map(|terms| passage.terms.intersection(terms).count());
            shared >= 2
                || (shared == 1 && passage.terms.len() <= 6)
                || (near >= 2 && 3 * near >= passage.terms.len())
        };
        let mut scored: Vec<(f64, &Passage)> =
            self.passages.iter().filter(is_about_it).map(|passage| (score(passage), passage)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = scored.first().map_or(0.0, |(score, _)| *score);
        scored
            .into_iter()
            .take(limit)
            .filter(|(score, _)| *score >= best / 2.0)
            .map(|(_, passage)| passage)
            .collect()
    }
}
