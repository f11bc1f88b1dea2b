//! The one-line rules of the instructions, and the pairs of them that are about the same thing.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use evo_core::instructions::Role;
use evo_core::rules;
use evo_core::text::blocks::Blocks;
use evo_core::text::pattern;
use evo_core::text::stance::Stance;
use evo_core::text::terms::{Terms, terms};

use crate::check::Subject;
use crate::instructions::document::Document;

/// How many of the latest statements with a term a new one is compared with.
const COMPARED_PER_TERM: usize = 30;

pub struct Statement<'a> {
    pub document: &'a Document,
    pub place: Range<usize>,
    pub terms: Terms,
    pub is_always_loaded: bool,
    stance: OnceCell<Stance>,
}

impl Statement<'_> {
    pub fn text(&self) -> &str {
        &self.document.text[self.place.clone()]
    }

    pub fn stance(&self) -> &Stance {
        self.stance.get_or_init(|| Stance::of(self.text()))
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
    for rule in rules::statements::asking(&Blocks::of(&document.text)) {
        let start = rule.place().start;
        let Some(words) = short_command.captures(rule.words()).and_then(|it| it.get(1)) else {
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
                stance: OnceCell::new(),
            });
        }
    }
    found
}

/// Two statements that Claude would read at once, and that share a term.
pub struct Pair<'s, 'a> {
    pub earlier: &'s Statement<'a>,
    pub later: &'s Statement<'a>,
}

/// For each statement, the first pair with an earlier one that `is_wanted`.
pub fn first_pairs<'s, 'a>(
    statements: &'s [Statement<'a>],
    is_wanted: impl Fn(&Pair) -> bool,
) -> Vec<Pair<'s, 'a>> {
    let mut by_term = HashMap::<&String, Vec<usize>>::new();
    let mut pairs = Vec::new();
    for (position, later) in statements.iter().enumerate() {
        let mut sharing = Vec::new();
        for term in &later.terms {
            let with_term = by_term.entry(term).or_default();
            sharing.extend_from_slice(&with_term[with_term.len().saturating_sub(COMPARED_PER_TERM)..]);
            with_term.push(position);
        }
        sharing.sort_unstable();
        sharing.dedup();
        let mut read_together = sharing
            .into_iter()
            .map(|earlier| Pair { earlier: &statements[earlier], later })
            .filter(|pair| pair.earlier.is_always_loaded || later.is_always_loaded);
        pairs.extend(read_together.find(&is_wanted));
    }
    pairs
}
