//! The entries of diagrams that draw the project's folders.

use std::ops::Range;

use evo_core::text::markdown::CodeBlock;
use evo_core::text::path::{folders_of, join};
use evo_core::text::pattern;

use super::mentions::{Mention, Setting};
use crate::git::history::GitHistory;
use crate::instructions::document::Document;
use crate::tree::Tree;

pub fn is_branch(line: &str) -> bool {
    pattern!(r"[├└]─|[|+`]-- ").is_match(line)
}

struct Entry {
    place: Range<usize>,
    /// The names from the diagram's top down to its own.
    names: Vec<String>,
}

pub fn entries(document: &Document, tree: &Tree, past: &GitHistory) -> Vec<Mention> {
    let diagrams = document
        .outline
        .blocks
        .iter()
        .filter(|it| is_plain(document, it))
        .map(|block| read(document, block.place.clone()));
    diagrams.flat_map(|entries| anchored(document, entries, tree, past)).collect()
}

fn is_plain(document: &Document, block: &CodeBlock) -> bool {
    block.is_shell()
        || ["text", "txt", "plaintext", "tree"].contains(&&*block.language)
        || is_branch(&document.text[block.place.clone()])
}

/// Depth is the column where a name starts, whether lines or spaces lead there.
fn read(document: &Document, block: Range<usize>) -> Vec<Entry> {
    let row = pattern!(
        r"\A([ \t│├└─|+`\u{a0}-]*)(?:[📁📂📄] *)?([^\s#│├└─`]+)(?:\s*\z|\s+(?:#|//|--? |←|<-|—|–|\(| ))"
    );
    let text = &document.text[block.clone()];
    let has_branches = is_branch(text);
    let is_indented = text.lines().skip(1).any(|line| line.starts_with([' ', '\t']));
    if !has_branches && !is_indented && text.matches("/\n").count() < 2 {
        return Vec::new();
    }
    let (mut open, mut entries) = (Vec::<(usize, &str)>::new(), Vec::new());
    for (offset, line) in document.lines_in(block).filter(|(_, line)| !line.trim_start().starts_with("```")) {
        // Between branches, a line without one goes on with a comment.
        if has_branches && !is_branch(line) && !entries.is_empty() && line.starts_with([' ', '│', '|']) {
            continue;
        }
        let Some(name) = row.captures(line).and_then(|found| found.get(2)) else { continue };
        let depth = line[..name.start()].chars().count();
        open.retain(|(outer, _)| *outer < depth);
        open.push((depth, name.as_str()));
        entries.push(Entry {
            place: offset + name.start()..offset + name.end(),
            names: open.iter().map(|(_, name)| name.to_string()).collect(),
        });
    }
    entries
}

/// A diagram may start at any folder, and may give the project's own name as its top. The reading under
/// which most of it is real wins; if half is not, it draws something else.
fn anchored(document: &Document, entries: Vec<Entry>, tree: &Tree, past: &GitHistory) -> Vec<Mention> {
    let Some(top) = entries.first().map(|entry| entry.names[0].trim_matches(['/', '.']).to_owned()) else {
        return Vec::new();
    };
    let tops = tree.ending_with(&top).into_iter().take(8).map(|path| (path, 1));
    let readings = folders_of(&document.path).flat_map(|folder| [(folder, 0), (folder, 1)]).chain(tops);
    let read = |(folder, skipped): (&str, usize)| -> Vec<Mention> {
        let is_plain = |entry: &&Entry| {
            entry.names.len() > skipped
                && !pattern!(r"[*<{$\[,]|\.\.\.|…").is_match(&entry.names[skipped..].join("/"))
        };
        let mention = |entry: &Entry| {
            let rest = if entry.names.last()?.ends_with('/') { "/" } else { "" };
            Some(Mention {
                place: entry.place.clone(),
                setting: Setting::Diagram,
                path: join(folder, &entry.names[skipped..].join("/"))?,
                rest: rest.into(),
            })
        };
        entries.iter().filter(is_plain).filter_map(mention).collect()
    };
    let real = |mentions: &[Mention]| {
        mentions.iter().filter(|it| tree.has(&it.path) || past.has_departed(&it.path)).count()
    };
    let counted = readings.map(read).map(|mentions| (real(&mentions), mentions));
    let (real, best) = counted.min_by_key(|(real, _)| std::cmp::Reverse(*real)).unwrap_or_default();
    if real >= 2 && 2 * real > best.len() { best } else { Vec::new() }
}
