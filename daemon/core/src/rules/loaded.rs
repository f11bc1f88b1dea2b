//! Whether a rule is among the text that an agent loads.

use crate::text::words_of;

/// A rule's text goes on with its sub-items and its code, which stand otherwise in its file.
const OPENING_WORDS: usize = 8;

pub struct LoadedText(String);

impl LoadedText {
    pub fn of(text: &str) -> Self {
        Self(words_of(text).join(" "))
    }

    /// Its text may begin with a heading or a lead-in, which stands apart from it in the file.
    pub fn holds(&self, rule: &str) -> bool {
        let is_there = |part: &str| {
            let words = words_of(part);
            self.0.contains(&words[..words.len().min(OPENING_WORDS)].join(" "))
        };
        !self.0.is_empty() && rule.split(": ").all(is_there)
    }
}
