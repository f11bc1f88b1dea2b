//! What a matcher asks of a call's text: `content`, `lacks` and `each`.

use regex::{Regex, RegexBuilder};

use super::Fit;
use crate::model::Matcher;

const PATTERN_BYTES: usize = 1 << 20;

/// Each is sought as it is written and, if it looks like one, as a regular expression.
struct Phrases {
    literals: Vec<String>,
    patterns: Vec<Regex>,
}

impl Phrases {
    fn new(written: &[String], is_by_line: bool) -> Self {
        let patterns = written.iter().filter(|text| {
            text.contains(['\\', '[', '*', '+', '^', '|']) || text.starts_with("(?i)") || text.ends_with('$')
        });
        let compile = |text: &String| {
            RegexBuilder::new(text).size_limit(PATTERN_BYTES).multi_line(is_by_line).build().ok()
        };
        Self { literals: written.to_vec(), patterns: patterns.filter_map(compile).collect() }
    }

    fn is_empty(&self) -> bool {
        self.literals.is_empty()
    }

    /// Where one of them first stands.
    fn find(&self, text: &str) -> Option<usize> {
        let literal = self.literals.iter().find_map(|it| text.find(it));
        literal.or_else(|| self.patterns.iter().find_map(|it| Some(it.find(text)?.start())))
    }

    fn count(&self, text: &str) -> usize {
        let literal: usize = self.literals.iter().map(|it| text.matches(it).count()).sum();
        literal.max(self.patterns.iter().map(|it| it.find_iter(text).count()).sum())
    }
}

#[derive(Clone, Copy)]
pub struct Text<'t> {
    pub written: &'t str,
    /// What an edit replaces. An offence that stood there already is not the edit's.
    pub replaced: &'t str,
    /// The record has only a part of it, or the shell adds to it.
    pub is_cut: bool,
}

impl<'t> Text<'t> {
    pub fn new(text: &'t str, is_cut: bool) -> Self {
        Self { written: text, replaced: "", is_cut }
    }
}

pub struct TextConditions {
    content: Phrases,
    lacks: Phrases,
    each: Phrases,
}

impl TextConditions {
    pub fn new(matcher: &Matcher) -> Self {
        // In an argument, `^` is its start: a commit's subject, and no line of its body.
        let phrases = |written| Phrases::new(written, matcher.argument.is_none());
        Self {
            content: phrases(&matcher.content),
            lacks: phrases(&matcher.lacks),
            each: phrases(&matcher.each),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.content.is_empty() && self.lacks.is_empty() && self.each.is_empty()
    }

    pub fn fit(&self, Text { written, replaced, is_cut }: Text) -> Fit {
        let unseen = if is_cut { Fit::Unknown } else { Fit::No };
        let adds_content =
            self.content.is_empty() || self.content.count(written) > self.content.count(replaced);
        if !adds_content {
            return unseen;
        }
        if self.lacks.is_empty() {
            return Fit::Yes;
        }
        // What an edit ends on goes on in the file, and may have there what it needs.
        let complete = |text: &str| match replaced.is_empty() {
            true => self.each.count(text),
            false => self.each.count(text.trim_end().rsplit_once('\n').map_or("", |(earlier, _)| earlier)),
        };
        let shortfall = |text: &str| complete(text).saturating_sub(self.lacks.count(text));
        let is_lacking = match self.each.is_empty() {
            true => self.lacks.find(written).is_none(),
            false => shortfall(written) > shortfall(replaced),
        };
        match (is_lacking, is_cut) {
            (_, false) => is_lacking.into(),
            (false, true) if self.each.is_empty() => Fit::No,
            (_, true) => Fit::Unknown,
        }
    }

    /// The line that a reader needs to judge a hit.
    pub fn telling_line<'t>(&self, text: &'t str) -> Option<&'t str> {
        let found = self.content.find(text).or_else(|| self.each.find(text))?;
        let place = text.len() - text[found..].trim_start().len();
        text[text[..place].rfind('\n').map_or(0, |end| end + 1)..].lines().next()
    }
}
