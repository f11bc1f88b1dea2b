//! Reads the `<!-- skill-evo: ignore LINT -->` marks with which a document silences findings.

use std::ops::{Range, RangeInclusive};

use evo_core::text::pattern;

use crate::instructions::document::Document;

pub struct IgnoreMarks<'d> {
    document: &'d Document,
    marks: Vec<Mark<'d>>,
}

struct Mark<'d> {
    /// As written. Empty for all lints.
    lints: &'d str,
    is_for_whole_file: bool,
    line: Range<usize>,
    /// If it stands alone on its line, the offsets at which the next line or block may start.
    next: Option<RangeInclusive<usize>>,
}

impl<'d> IgnoreMarks<'d> {
    pub fn of(document: &'d Document) -> Self {
        let text = &document.text;
        let mut marks = Vec::new();
        for found in pattern!(r"skill-evo:? *ignore(-file)?((?:[ ,]+[a-z][a-z-]*[a-z])*)").captures_iter(text)
        {
            let line = document.line_around(found.get_match().start());
            let stands_alone = text[line.clone()].trim_start().starts_with(['<', '#']);
            let next_word = text.len() - text[line.end..].trim_start().len();
            marks.push(Mark {
                lints: found.get(2).map_or("", |names| names.as_str()),
                is_for_whole_file: found.get(1).is_some(),
                next: stands_alone.then_some(line.end..=next_word),
                line,
            });
        }
        Self { document, marks }
    }

    /// By a mark on the same line, by one alone before the line or its block, or by `ignore-file` anywhere.
    pub fn silence(&self, lint: &str, offset: usize) -> bool {
        let line = self.document.line_around(offset);
        let block_start = self.document.outline.block_at(line.start).map_or(line.start, |it| it.place.start);
        let is_next =
            |next: &RangeInclusive<usize>| next.contains(&line.start) || next.contains(&block_start);
        self.marks.iter().any(|mark| {
            let applies =
                mark.is_for_whole_file || mark.line == line || mark.next.as_ref().is_some_and(is_next);
            applies && (mark.lints.is_empty() || mark.lints.split([' ', ',']).any(|name| name == lint))
        })
    }
}
