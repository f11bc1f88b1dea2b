//! Noticing a repeat as it is typed. A prompt is seldom like its rule's words, but often like the user's own earlier ones.

use std::collections::HashMap;

use crate::model::RuleId;
use crate::text::head;
use crate::text::terms::{Terms, terms};

/// The cosine from which a prompt may be a repeat.
const ALIKE: f64 = 0.5;
/// The start of a prompt holds what it asks for, and looking no further bounds the work.
const PROMPT_CHARS: usize = 600;

/// A rule or a candidate, with the prompts that asked for it.
pub struct AskedFor {
    pub id: RuleId,
    pub text: String,
    pub prompts: Vec<String>,
}

#[derive(Default)]
pub struct Repeats {
    rules: Vec<AskedFor>,
    /// In how many of the project's prompts each term stands, and how many those are.
    frequencies: HashMap<String, u32>,
    prompts: usize,
    /// Each linked prompt's place in `rules`, and the length of its vector.
    linked: Vec<(usize, f64)>,
    /// Places in `linked`.
    by_term: HashMap<String, Vec<usize>>,
}

fn terms_of(prompt: &str) -> Terms {
    terms(head(prompt, PROMPT_CHARS))
}

impl Repeats {
    /// `all_prompts` show which words are common.
    pub fn new(rules: Vec<AskedFor>, all_prompts: &[String]) -> Self {
        let mut index = Self { prompts: all_prompts.len(), ..Self::default() };
        for term in all_prompts.iter().flat_map(|prompt| terms_of(prompt)) {
            *index.frequencies.entry(term).or_default() += 1;
        }
        for (place, rule) in rules.iter().enumerate() {
            for terms in rule.prompts.iter().map(|prompt| terms_of(prompt)) {
                let length = index.length(&terms);
                terms
                    .into_iter()
                    .for_each(|term| index.by_term.entry(term).or_default().push(index.linked.len()));
                index.linked.push((place, length));
            }
        }
        Self { rules, ..index }
    }

    /// The inverse document frequency, smoothed.
    fn weight(&self, term: &str) -> f64 {
        let frequency = self.frequencies.get(term).copied().unwrap_or(0);
        ((self.prompts + 1) as f64 / f64::from(frequency + 1)).ln() + 1.0
    }

    fn length(&self, terms: &Terms) -> f64 {
        terms.iter().map(|term| self.weight(term).powi(2)).sum::<f64>().sqrt()
    }

    /// The rule with the earlier prompt that is most like this one.
    pub fn find(&self, prompt: &str) -> Option<&AskedFor> {
        if self.linked.is_empty() {
            return None;
        }
        let terms = terms_of(prompt);
        let mut products = vec![0.0; self.linked.len()];
        for term in &terms {
            let square = self.weight(term).powi(2);
            self.by_term.get(term).into_iter().flatten().for_each(|place| products[*place] += square);
        }
        let own_length = self.length(&terms);
        let cosines = self
            .linked
            .iter()
            .zip(products)
            .map(|((rule, length), product)| (*rule, product / (length * own_length)));
        let (rule, _) = cosines.filter(|(_, cosine)| *cosine >= ALIKE).max_by(|a, b| a.1.total_cmp(&b.1))?;
        self.rules.get(rule)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_held_against_earlier_prompts_by_its_rare_words() {
        let rule = |id: &str, prompt: &str| AskedFor {
            id: RuleId(id.into()),
            text: String::new(),
            prompts: vec![prompt.into()],
        };
        let others =
            ["add a button", "add a page", "add a menu", "update the logo", "add or update some tests"]
                .map(String::from);
        let repeats = Repeats::new(
            vec![
                rule("tests", "add or update some tests"),
                rule("ci", "检查持续集成"),
                rule("none", "do it"),
            ],
            &others,
        );
        let found = |prompt| repeats.find(prompt).map(|it| it.id.0.as_str());
        assert_eq!(
            ["please add some tests", "再检查持续集成", "add a footer", "ok"].map(found),
            [Some("tests"), Some("ci"), None, None]
        );
    }
}
