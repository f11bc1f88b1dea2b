//! One version of a file as its lines that are not blank, each with its place in the structure.

use crate::text::blocks::{Blocks, Kind};
use crate::text::terms::{likeness, terms};

/// How like a line that has gone a new one must be, to be the same line edited.
const EDITED_LIKENESS: f64 = 0.5;

/// A line can own those after it that have a greater rank.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Rank {
    Heading(usize),
    Paragraph,
    /// With its indent.
    Item(usize),
    /// Code, and any line of a block but its first.
    Continuation,
}

pub struct ReadLine<'t> {
    pub text: &'t str,
    /// The line end and the blank lines before it.
    pub gap: &'t str,
    /// For a continuation, the line that it goes on with. One fence is not like another.
    pub goes_with: &'t str,
    pub rank: Rank,
    pub introduces: bool,
    /// The first line of its own block, or else of that block's parent.
    pub parent: Option<usize>,
}

/// The lines, and the gap after the last.
pub fn read(file: &str) -> (Vec<ReadLine<'_>>, &str) {
    let blocks = Blocks::of(file);
    let mut first_lines: Vec<Option<usize>> = vec![None; blocks.all.len()];
    let (mut lines, mut start, mut last_end) = (Vec::new(), 0, 0);
    for ended in file.split_inclusive('\n') {
        let text = ended.trim_end_matches(['\r', '\n']);
        if !text.trim().is_empty() {
            let gap = &file[last_end..start];
            let mut line = ReadLine {
                text,
                gap,
                goes_with: "",
                rank: Rank::Continuation,
                introduces: false,
                parent: None,
            };
            if let Some(block) = blocks.at(start) {
                line.parent = first_lines[block];
                if line.parent.is_none() {
                    first_lines[block] = Some(lines.len());
                    line.parent = blocks.all[block].parent.and_then(|parent| first_lines[parent]);
                    line.rank = rank(blocks.all[block].kind, text);
                    line.introduces =
                        blocks.introduces(block) && blocks.all[block].lines.len() == ended.len();
                }
            }
            if let Some(parent) = line.parent.filter(|_| line.rank == Rank::Continuation) {
                let parent: &ReadLine = &lines[parent];
                line.goes_with =
                    if parent.rank == Rank::Continuation { parent.goes_with } else { parent.text };
            }
            lines.push(line);
            last_end = start + text.len();
        }
        start += ended.len();
    }
    (lines, &file[last_end..])
}

fn rank(kind: Kind, line: &str) -> Rank {
    let indent = line.len() - line.trim_start().len();
    match kind {
        Kind::Heading(level) => Rank::Heading(level),
        Kind::Code => Rank::Continuation,
        Kind::Item | Kind::Row => Rank::Item(indent),
        _ if indent > 0 => Rank::Item(indent),
        _ => Rank::Paragraph,
    }
}

pub fn is_edit_of(old: &str, new: &str) -> bool {
    likeness(&terms(old), &terms(new)) >= EDITED_LIKENESS
}
