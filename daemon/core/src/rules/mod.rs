//! The rules of a checkout: the statements of its instruction files, and its lessons.

mod collect;
mod lookup;
pub mod rewording;
pub mod statements;
mod wording;

use std::collections::HashMap;

use crate::model::{Loading, Rule, Time};
pub use collect::{holds_words, is_worded_as, of_file};
use lookup::TermIndex;

use crate::lessons::set::LessonSet;

/// An instruction file, as it was read.
pub struct RuleFile {
    pub path: String,
    pub text: String,
    pub loads: Loading,
    pub modified: Time,
}

#[derive(Default)]
pub struct RuleSet {
    /// In the order of their files and lines. Lessons that stand in no such file come last.
    pub all: Vec<Rule>,
    index: TermIndex,
}

impl RuleSet {
    pub fn new(files: &[RuleFile], lessons: &LessonSet) -> Self {
        Self::of(collect::all(files, lessons))
    }

    pub fn of(rules: Vec<Rule>) -> Self {
        Self { index: TermIndex::of(&rules), all: rules }
    }

    /// Those that a lesson tracks, by the lesson's id.
    pub fn by_lesson(&self) -> HashMap<&str, &Rule> {
        self.all.iter().filter_map(|rule| Some((rule.lesson.as_deref()?, rule))).collect()
    }

    /// By its id, by its lesson's, or by FILE:LINE.
    pub fn find(&self, written: &str) -> Option<&Rule> {
        self.all.iter().find(|rule| rule.answers_to(written))
    }
}
