//! A Markdown file as a tree of blocks.
//!
//! A heading owns its section, an item its sub-items, and a line that ends in a colon what it leads in.
//! Code belongs to the words before it.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::frontmatter::Frontmatter;
use super::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Heading(usize),
    Paragraph,
    Item,
    Row,
    Code,
    Html,
    /// A thematic break, or the head of a table.
    Divider,
}

#[derive(Debug)]
pub struct Block {
    pub kind: Kind,
    /// Without its bullet or its `#`.
    pub words: Range<usize>,
    /// Its own lines, with their ends.
    pub lines: Range<usize>,
    /// Its lines, and those of all that it owns.
    pub whole: Range<usize>,
    pub parent: Option<usize>,
}

/// The blocks are in the order of the file, and are named by their places in `all`.
pub struct Blocks<'t> {
    pub text: &'t str,
    pub all: Vec<Block>,
}

impl Kind {
    pub fn is_heading(self) -> bool {
        matches!(self, Self::Heading(_))
    }

    /// Whether it can be a rule.
    pub fn is_statement(self) -> bool {
        matches!(self, Self::Paragraph | Self::Item | Self::Row)
    }
}

pub fn ends_in_colon(words: &str) -> bool {
    words.trim_end_matches(['*', '_', ' ']).ends_with([':', '：'])
}

/// A line all in bold, which stands in for a heading.
fn is_label(words: &str) -> bool {
    pattern!(r"\A(?:\*\*[^*\n]*[^*\n.!。]\*\*|__[^_\n]*[^_\n.!。]__)\z").is_match(words)
}

/// Without the indent, the bullets and the number that a line begins with.
pub fn without_bullet(line: &str) -> &str {
    &line[pattern!(r"\A\s*(?:(?:[-*+•]|[0-9]{1,3}[.)])\s+)*").find(line).map_or(0, |it| it.end())..]
}

impl<'t> Blocks<'t> {
    pub fn of(text: &'t str) -> Self {
        let body = Frontmatter::of(text).map_or(0, |frontmatter| text.len() - frontmatter.body().len());
        let mut reader = Reader { text, ..Reader::default() };
        // Text from a web page has no-break spaces after its bullets. Two spaces keep every place as it is.
        let markdown = text[body..].replace('\u{a0}', "  ");
        for (event, place) in Parser::new_ext(&markdown, Options::ENABLE_TABLES).into_offset_iter() {
            let start = text.floor_char_boundary(body + place.start);
            reader.read(event, start..text.ceil_char_boundary(body + place.end));
        }
        let mut all = reader.blocks;
        for index in (0..all.len()).rev() {
            let end = all[index].whole.end.max(all[index].lines.end);
            all[index].whole.end = end;
            if let Some(parent) = all[index].parent {
                all[parent].whole.end = all[parent].whole.end.max(end);
            }
        }
        Self { text, all }
    }

    pub fn words(&self, block: usize) -> &'t str {
        &self.text[self.all[block].words.clone()]
    }

    /// The nearest first.
    pub fn ancestors(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.all[block].parent, |parent| self.all[*parent].parent)
    }

    /// The ancestors up to its nearest heading, and that heading, in the order of the file.
    pub fn context(&self, block: usize) -> Vec<usize> {
        let mut context: Vec<usize> = self.ancestors(block).collect();
        let heading = context.iter().position(|it| self.all[*it].kind.is_heading());
        context.truncate(heading.map_or(usize::MAX, |place| place + 1));
        context.reverse();
        context
    }

    /// All that it owns, however deep.
    pub fn owned(&self, block: usize) -> impl Iterator<Item = usize> {
        let end = self.all[block].whole.end;
        (block + 1..self.all.len()).take_while(move |next| self.all[*next].lines.start < end)
    }

    /// The block whose own lines hold this offset.
    pub fn at(&self, offset: usize) -> Option<usize> {
        let last = self.all.partition_point(|block| block.lines.start <= offset).checked_sub(1)?;
        self.all[last].lines.contains(&offset).then_some(last)
    }

    /// Whether it is there for the sake of what stands under it.
    pub fn introduces(&self, block: usize) -> bool {
        let (kind, words) = (self.all[block].kind, self.words(block));
        kind.is_heading() || (kind.is_statement() && (ends_in_colon(words) || is_label(words)))
    }
}

#[derive(Default)]
struct Reader<'t> {
    text: &'t str,
    blocks: Vec<Block>,
    headings: Vec<usize>,
    /// For each list, item, table or quote that is open, the owner of what stands directly in it.
    owners: Vec<Option<usize>>,
    open_lists: usize,
    /// The block whose words are being read.
    open: Option<usize>,
    /// The block that has just ended.
    last: Option<usize>,
    /// An earlier block that code would still belong to: one with code, or the lead-in that ends a list.
    awaits_code: Option<usize>,
    /// An earlier line of this paragraph that leads in the rest.
    leading_line: Option<usize>,
    /// Inside code, HTML or a row, which are taken whole.
    is_skipping: bool,
}

impl Reader<'_> {
    fn read(&mut self, event: Event, place: Range<usize>) {
        match event {
            Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock | TagEnd::TableHead | TagEnd::TableRow) => {
                self.is_skipping = false
            }
            _ if self.is_skipping => {}
            Event::Start(Tag::CodeBlock(_)) => self.take_whole(Kind::Code, place),
            Event::Start(Tag::HtmlBlock) => self.take_whole(Kind::Html, place),
            Event::Start(Tag::TableHead) => self.take_whole(Kind::Divider, place),
            Event::Start(Tag::TableRow) => self.take_whole(Kind::Row, place),
            Event::Rule => {
                self.close();
                self.last = None;
                self.awaits_code = None;
                self.push(Kind::Divider, place, self.owner());
            }
            Event::Start(tag @ (Tag::List(_) | Tag::Table(_) | Tag::BlockQuote(_))) => {
                self.close();
                let lead_in = self.last.take().filter(|last| self.leads_in(*last));
                self.owners.push(lead_in.or(self.owner()));
                self.open_lists += usize::from(!matches!(tag, Tag::BlockQuote(_)));
            }
            Event::End(tag @ (TagEnd::List(_) | TagEnd::Table | TagEnd::BlockQuote(_))) => {
                self.owners.pop();
                self.open_lists -= usize::from(!matches!(tag, TagEnd::BlockQuote(_)));
                self.awaits_code = self.last.take().filter(|last| self.leads_in(*last));
            }
            Event::Start(Tag::Item) => {
                self.begin(Kind::Item, place.start, self.owner());
                self.owners.push(self.open);
            }
            Event::End(TagEnd::Item) => {
                self.close();
                self.owners.pop();
            }
            Event::Start(Tag::Heading { level, .. }) => self.begin_heading(level as usize, place),
            Event::Start(Tag::Paragraph) => self.leading_line = None,
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => self.close(),
            // People also write a rule to a line, with no bullets.
            Event::SoftBreak | Event::HardBreak if self.open_lists == 0 && self.ends_a_sentence() => {
                self.leading_line = self.open.filter(|line| self.leads_in(*line)).or(self.leading_line);
                self.close();
            }
            Event::SoftBreak | Event::HardBreak => {}
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            _ => self.add_words(place),
        }
    }

    fn owner(&self) -> Option<usize> {
        self.owners.last().copied().unwrap_or(self.headings.last().copied())
    }

    fn words(&self, block: usize) -> &str {
        &self.text[self.blocks[block].words.clone()]
    }

    fn leads_in(&self, block: usize) -> bool {
        ends_in_colon(self.words(block)) || is_label(self.words(block))
    }

    fn ends_a_sentence(&self) -> bool {
        let ending = |block| self.words(block).trim_end_matches(['*', '_', ' ']);
        self.open.is_some_and(|block| ending(block).ends_with(['.', '!', ':', '。', '！', '：']))
    }

    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |length| offset + length + 1)
    }

    fn push(&mut self, kind: Kind, place: Range<usize>, parent: Option<usize>) -> usize {
        let words = place.start..place.start + self.text[place].trim_end().len();
        let start = self.text[..words.start].rfind('\n').map_or(0, |end| end + 1);
        let lines = start..self.line_end(words.end);
        self.blocks.push(Block { kind, words, whole: lines.clone(), lines, parent });
        self.blocks.len() - 1
    }

    fn take_whole(&mut self, kind: Kind, place: Range<usize>) {
        self.close();
        if kind == Kind::Code {
            self.awaits_code = self.last.take().or(self.awaits_code);
        }
        self.push(kind, place, self.awaits_code.filter(|_| kind == Kind::Code).or(self.owner()));
        self.is_skipping = true;
    }

    fn begin(&mut self, kind: Kind, start: usize, parent: Option<usize>) {
        self.open = Some(self.push(kind, start..start, parent));
        self.last = None;
        self.awaits_code = None;
    }

    fn begin_heading(&mut self, level: usize, place: Range<usize>) {
        let is_higher = |kind| matches!(kind, Kind::Heading(other) if other < level);
        self.headings.retain(|heading| is_higher(self.blocks[*heading].kind));
        self.begin(Kind::Heading(level), place.start, self.headings.last().copied());
        let heading = self.blocks.len() - 1;
        // A heading may be underlined.
        self.blocks[heading].lines.end = self.line_end(self.text[..place.end].trim_end().len());
        self.headings.push(heading);
    }

    fn add_words(&mut self, place: Range<usize>) {
        if self.open.is_none() {
            self.begin(Kind::Paragraph, place.start, self.leading_line.or(self.owner()));
        }
        let last = self.blocks.len() - 1;
        // Only where the words pass the line's end, since a line may be long.
        if place.end > self.blocks[last].lines.end {
            self.blocks[last].lines.end = self.line_end(place.end);
        }
        let words = &mut self.blocks[last].words;
        *words = if words.start == words.end { place } else { words.start..words.end.max(place.end) };
    }

    fn close(&mut self) {
        if let Some(block) = self.open.take() {
            self.last = Some(block).filter(|it| !self.blocks[*it].kind.is_heading());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_owns_its_sub_items_its_code_and_what_it_leads_in() {
        let cases = [
            ("- Go:\n  - a\n\n    b\n- c\n", "- Go:\n  - a\n\n    b\n"),
            ("Go:\n\n- a\n- b\n\nText.\n", "Go:\n\n- a\n- b\n"),
            ("Go.\n\n- a\n", "Go.\n"),
            ("Go.\n\n```\n# a\n```\n\nText.\n", "Go.\n\n```\n# a\n```\n"),
            ("- Go:\n\n```\na\n```\n- b\n", "- Go:\n\n```\na\n```\n"),
            ("- Go.\n\n```\na\n```\n", "- Go.\n"),
            ("**Go**\n| a |\n|---|\n| b |\n\nText.", "**Go**\n| a |\n|---|\n| b |\n"),
            ("Go:\r\na.\r\nb.\r\n\r\nc.\r\n", "Go:\r\na.\r\nb.\r\n"),
            ("Go\n--\na\n### b\n## c\n", "Go\n--\na\n### b\n"),
            ("---\nname: a\n---\n1. Go\n   on", "1. Go\n   on"),
        ];
        for (file, whole) in cases {
            assert_eq!(&file[Blocks::of(file).all[0].whole.clone()], whole, "{file}");
        }
    }
}
