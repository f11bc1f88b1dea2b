//! The statements in instruction files that may say something about the project.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use evo_core::instructions::Role;
use evo_core::model::Splice;
use evo_core::text::blocks::{Blocks, Kind};
use evo_core::text::{pattern, short_id, splice, unwrapped};

use crate::instructions::document::Document;

const ID_CHARS: usize = 8;
/// A longer block of code is judged in parts, so that each of its faults can be told.
const CODE_LINES: usize = 12;

/// A paragraph, an item, a row, or some lines of code.
pub struct Claim<'d> {
    /// The same for as long as its file has these words.
    pub id: String,
    pub document: &'d Document,
    pub place: Range<usize>,
    /// With its bullet and its line end, if it owns nothing.
    removable: Option<Range<usize>>,
    pub is_code: bool,
}

pub fn id_of(file: &str, words: &str) -> String {
    short_id('s', &[file, &unwrapped(words)])[..ID_CHARS].into()
}

pub fn of(documents: &[Document]) -> Vec<Claim<'_>> {
    let mut claims = all(documents);
    claims.retain(Claim::may_be_about_the_project);
    claims
}

/// With those in skills and agents that name nothing.
pub fn all(documents: &[Document]) -> Vec<Claim<'_>> {
    let mut seen = HashSet::new();
    let own = documents.iter().filter(|it| it.role != Role::Lesson && !it.path.starts_with('/'));
    own.flat_map(of_document).filter(|it| seen.insert(it.id.clone())).collect()
}

fn of_document(document: &Document) -> Vec<Claim<'_>> {
    let mut claims = Vec::new();
    for block in Blocks::of(&document.text).all {
        let is_code = block.kind == Kind::Code;
        let places = match block.kind {
            Kind::Code => parts_of_code(document, block.words),
            kind if kind.is_statement() => vec![block.words],
            _ => continue,
        };
        let removable = (!is_code && block.whole == block.lines).then_some(block.lines);
        claims.extend(places.into_iter().map(|place| Claim {
            id: id_of(&document.path, &document.text[place.clone()]),
            document,
            place,
            removable: removable.clone(),
            is_code,
        }));
    }
    claims.retain(|it| !pattern!(r"\A(?:@\S+|\S*(?: \S*)?[:：]\**|\W*)\z").is_match(it.words().trim()));
    claims
}

fn parts_of_code(document: &Document, block: Range<usize>) -> Vec<Range<usize>> {
    let is_fence = |line: &str| pattern!(r"\A\s*(?:```|~~~|\z)").is_match(line);
    let lines: Vec<_> = document.lines_in(block).filter(|(_, line)| !is_fence(line)).collect();
    let place =
        |part: &[(usize, &str)]| Some(part.first()?.0..part.last().map(|(start, line)| start + line.len())?);
    lines.chunks(CODE_LINES).filter_map(place).collect()
}

impl Claim<'_> {
    pub fn words(&self) -> &str {
        &self.document.text[self.place.clone()]
    }

    /// All of a memory file or a rule may be. Skills and agents are mostly method, so there it must name something.
    pub fn may_be_about_the_project(&self) -> bool {
        let words = self.words();
        let names_something =
            pattern!(r"`|\w/\w+[./]|\w\.[a-z]{1,4}(?-u:\b)|[a-z][A-Z_]\w|[0-9]\.[0-9]| --[a-z]")
                .is_match(words);
        matches!(self.document.role, Role::Memory | Role::Rule | Role::Knowledge) || names_something
    }

    /// Where `old` stands in it, however its lines are wrapped, and the edit that puts `new` there.
    pub fn correction(&self, old: &str, new: &str) -> Result<(Range<usize>, Splice)> {
        let sought = old.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+");
        ensure!(
            !sought.is_empty() && unwrapped(old) != unwrapped(new),
            "give the false words as `old`, and others as `new`"
        );
        let found: Vec<_> = regex::Regex::new(&sought)?.find_iter(self.words()).collect();
        ensure!(found.len() < 2, "`old` stands twice in the statement; give more of it");
        let found = found.first().context("`old` is not in the statement; copy it exactly")?;
        let place = self.place.start + found.start()..self.place.start + found.end();
        let text = &self.document.text;
        let own_line = self.document.line_around(place.start).start
            ..text[place.end..].find('\n').map_or(text.len(), |end| place.end + end + 1);
        let replaced = match new.trim().is_empty() {
            true if self.is_code && text[own_line.clone()].trim() == found.as_str() => own_line,
            true if !self.is_code && found.as_str() == self.words().trim() => {
                self.removable.clone().context("it leads in other lines, so reword it")?
            }
            _ => place.clone(),
        };
        Ok((
            place,
            Splice { place: replaced, text: splice::with_line_end(new.trim(), splice::line_end(text)) },
        ))
    }
}
