//! When the lines of some files were written, as far as git knows.

use std::collections::HashMap;
use std::path::Path;

use evo_core::model::Time;
use evo_core::text::words_of;

/// A line keeps its date when it moves, also to another of the files, or changes its punctuation.
#[derive(Default)]
pub struct LineDates(HashMap<Vec<String>, Line>);

struct Line {
    written: Time,
    copies: i32,
}

impl LineDates {
    pub fn read(checkout: &Path, files: &[&str]) -> Self {
        let options = "log --reverse --first-parent -m -p -U0 --no-renames --no-ext-diff --no-textconv --format=%x00%at --";
        let arguments: Vec<&str> = options.split(' ').chain(files.iter().copied()).collect();
        let log = (!files.is_empty()).then(|| super::read(checkout, &arguments)).flatten();
        let mut dates = Self::default();
        log.unwrap_or_default().split('\0').for_each(|commit| dates.follow(commit));
        dates
    }

    fn follow(&mut self, commit: &str) {
        let Some(seconds) = commit.lines().next().and_then(|it| it.parse::<i64>().ok()) else { return };
        let marked =
            |mark: char| commit.lines().filter_map(move |line| line.strip_prefix(mark)).map(words_of);
        for words in marked('+') {
            self.0
                .entry(words)
                .or_insert(Line { written: Time(seconds.saturating_mul(1_000)), copies: 0 })
                .copies += 1;
        }
        for words in marked('-') {
            if let Some(line) = self.0.get_mut(&words) {
                line.copies -= 1;
                if line.copies == 0 {
                    self.0.remove(&words);
                }
            }
        }
    }

    pub fn of(&self, line: &str) -> Option<Time> {
        self.0.get(&words_of(line)).map(|it| it.written)
    }
}
