//! The one-line rules of the instructions, and the pairs of them that are about the same thing.

use std::collections::HashMap;
use std::ops::Range;

use evo_core::instructions::Role;
use evo_core::rules;
use evo_core::text::pattern;
use evo_core::text::terms::{Terms, terms};

use crate::check::Subject;
use crate::instructions::document::Document;

pub struct Statement<'a> {
    pub document: &'a Document,
    pub place: Range<usize>,
    pub terms: Terms,
    pub is_always_loaded: bool,
}

impl Statement<'_> {
    pub fn text(&self) -> &str {
        &self.document.text[self.place.clone()]
    }

    pub fn citation(&self) -> String {
        format!(
            "{}:{} says \"{}\"",
            self.document.path,
            self.document.line_number(self.place.start),
            self.text()
        )
    }
}

pub fn all<'a>(subject: &Subject<'a>) -> Vec<Statement<'a>> {
    let is_read_with_the_rest = |it: &&Document| it.is_always_loaded() || it.role == Role::Skill;
    subject.documents.iter().filter(is_read_with_the_rest).flat_map(of_document).collect()
}

/// The document's rules that are plain enough to be compared by their words.
fn of_document(document: &Document) -> Vec<Statement<'_>> {
    let short_command = pattern!(
        r"(?i)\A\**((?:always|never|do not|don't|use|prefer|avoid|run|keep|put|write|indent|all .* must|不要|必须|必須|总是|禁止|使用)(?:[^a-z].{4,200})[^:：\s])\z"
    );
    // Under such a heading a line says what not to do, whatever its own words.
    let negating = pattern!(r"don'?t|not|never|avoid|anti|bad|wrong|mistake|example");
    let mut found = Vec::new();
    for rule in rules::statements::find(&document.text) {
        let start = rule.place.start;
        let Some(words) = short_command.captures(&document.text[rule.place]).and_then(|it| it.get(1)) else {
            continue;
        };
        let is_numbered_step = document.text[..start]
            .trim_end_matches(' ')
            .strip_suffix(['.', ')'])
            .is_some_and(|it| it.ends_with(|c: char| c.is_ascii_digit()));
        if !is_numbered_step && !negating.is_match(&document.heading_over(start)) {
            found.push(Statement {
                document,
                place: start + words.start()..start + words.end(),
                terms: terms(words.as_str()),
                is_always_loaded: document.is_always_loaded(),
            });
        }
    }
    found
}

/// Each statement with the earlier ones that share a term, where Claude would read both at once.
pub fn pairs<'s, 'a>(statements: &'s [Statement<'a>]) -> Vec<(&'s Statement<'a>, &'s Statement<'a>)> {
    let (mut by_term, mut pairs) = (HashMap::<&String, Vec<usize>>::new(), Vec::new());
    for (index, later) in statements.iter().enumerate() {
        let sharing: std::collections::BTreeSet<usize> = later
            .terms
            .iter()
            .filter_map(|term| by_term.get(term))
            .flat_map(|all| all.iter().rev().take(30))
            .copied()
            .collect();
        pairs.extend(
            sharing
                .into_iter()
                .map(|earlier| (&statements[earlier], later))
                .filter(|(a, b)| a.is_always_loaded || b.is_always_loaded),
        );
        later.terms.iter().for_each(|term| by_term.entry(term).or_default().push(index));
    }
    pairs
}
