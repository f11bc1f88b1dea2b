//! The statements in a Markdown file, and what each says in its place.
//!
//! A statement is a list item, a paragraph or a table row. Headings, code and comments are none.

use std::collections::HashMap;

use super::wording::{self, Form, Setting};
use crate::text::blocks::{Blocks, Kind, ends_in_colon};
use crate::text::{head, unwrapped, without_bold};

/// Enough of a heading or a lead-in to tell what it is about.
const CONTEXT_CHARS: usize = 120;
/// What a statement owns is told up to about this length.
const OWNED_BYTES: usize = 1_000;

#[derive(Clone, Copy)]
pub struct Statement<'b> {
    pub blocks: &'b Blocks<'b>,
    pub block: usize,
}

pub fn all<'b>(blocks: &'b Blocks) -> impl Iterator<Item = Statement<'b>> {
    let has_words =
        |block: &usize| blocks.all[*block].kind.is_statement() && !blocks.words(*block).is_empty();
    (0..blocks.all.len()).filter(has_words).map(move |block| Statement { blocks, block })
}

/// Those that ask something of their reader, by the look of them.
pub fn asking<'b>(blocks: &'b Blocks) -> impl Iterator<Item = Statement<'b>> {
    all(blocks).filter(Statement::asks_something)
}

pub fn on_line<'b>(blocks: &'b Blocks, line: usize) -> Option<Statement<'b>> {
    let start = blocks.text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    all(blocks)
        .find(|it| it.place().start >= start)
        .filter(|it| !blocks.text[start..it.place().start].contains('\n'))
}

impl<'b> Statement<'b> {
    /// Of its own words, without its bullet.
    pub fn place(&self) -> std::ops::Range<usize> {
        self.blocks.all[self.block].words.clone()
    }

    pub fn words(&self) -> &'b str {
        self.blocks.words(self.block)
    }

    /// The lead-in or else the heading that it stands under.
    pub fn under(&self) -> Option<String> {
        self.lead_in().or(self.heading()).map(|block| self.shortened(block))
    }

    /// The lead-ins and the heading that give it its meaning, as they go before its words.
    pub fn context(&self) -> String {
        let context =
            self.blocks.context(self.block).into_iter().filter(|it| gives_meaning(self.blocks, *it));
        context.map(|block| format!("{}: ", self.shortened(block).trim_end_matches([':', '：']))).collect()
    }

    /// All that it says: its context, its words and what it owns.
    pub fn text(&self) -> String {
        let mut text = self.context() + self.words();
        let limit = text.len() + OWNED_BYTES;
        for block in self.blocks.owned(self.block) {
            let words = self.blocks.words(block);
            let part = match self.blocks.all[block].kind {
                _ if text.len() > limit => break,
                Kind::Code => format!("`{}`", code_in(words)),
                kind if kind.is_statement() => words.into(),
                _ => continue,
            };
            text += if ends_in_colon(&text) || text.ends_with(['.', '。']) { " " } else { "; " };
            text += &part;
        }
        unwrapped(&text)
    }

    /// It asks for something in so many words, in a place that forbids what stands there.
    pub fn is_turned_round(&self) -> bool {
        let mut context =
            self.blocks.context(self.block).into_iter().filter(|it| self.blocks.introduces(*it));
        wording::is_demand(self.words())
            && context.next_back().is_some_and(|it| wording::opens_with_prohibition(self.blocks.words(it)))
    }

    pub fn asks_something(&self) -> bool {
        let context = |block: Option<usize>| block.map(|it| self.shortened(it)).unwrap_or_default();
        let setting = Setting {
            heading: &context(self.heading()),
            is_deep: self.heading().is_some_and(|it| matches!(self.blocks.all[it].kind, Kind::Heading(3..))),
            lead_in: &context(self.lead_in()),
        };
        let form = match self.blocks.all[self.block].kind {
            Kind::Row => Form::Row,
            _ if self.item().is_some() => Form::Item,
            _ => Form::Paragraph,
        };
        wording::asks_something(self.words(), form, setting)
    }

    fn heading(&self) -> Option<usize> {
        self.blocks.ancestors(self.block).find(|block| self.blocks.all[*block].kind.is_heading())
    }

    /// The item or row that it is, or is a paragraph of.
    fn item(&self) -> Option<usize> {
        let mut own = [self.block].into_iter().chain(self.blocks.ancestors(self.block));
        own.find(|block| matches!(self.blocks.all[*block].kind, Kind::Item | Kind::Row))
    }

    fn lead_in(&self) -> Option<usize> {
        let parent = self.blocks.all[self.item()?].parent?;
        (self.blocks.all[parent].kind.is_statement() && ends_in_colon(self.blocks.words(parent)))
            .then_some(parent)
    }

    fn shortened(&self, block: usize) -> String {
        without_bold(&unwrapped(head(self.blocks.words(block), CONTEXT_CHARS))).into()
    }
}

fn code_in(block: &str) -> String {
    let lines = block
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("```") && !line.starts_with("~~~"));
    lines.collect::<Vec<_>>().join("; ")
}

/// Whether what stands under this block would mean something else without it.
fn gives_meaning(blocks: &Blocks, block: usize) -> bool {
    let is_lead_in = !blocks.all[block].kind.is_heading() && ends_in_colon(blocks.words(block));
    is_lead_in || (blocks.introduces(block) && wording::is_qualifier(blocks.words(block)))
}

/// A statement that an edit has left as it was, and has parted from a parent or given one that bears on it.
/// Gives its words, and those of its new parent.
pub fn displaced<'t>(before: &Blocks, after: &Blocks<'t>) -> Vec<(&'t str, &'t str)> {
    // Words that stand twice cannot be followed.
    let by_words = |blocks: &Blocks| {
        let mut places = HashMap::<String, Option<usize>>::new();
        for block in 0..blocks.all.len() {
            places.entry(blocks.words(block).into()).and_modify(|it| *it = None).or_insert(Some(block));
        }
        places
    };
    let (old_places, new_places) = (by_words(before), by_words(after));
    let bears = |blocks: &Blocks, parent| !blocks.introduces(parent) || gives_meaning(blocks, parent);
    let moved = |block: usize| {
        let words = after.words(block);
        let (old, new) =
            (before.all[(*old_places.get(words)?)?].parent, after.all[new_places[words]?].parent);
        let (old_words, new_words) = (old.map(|it| before.words(it)), new.map(|it| after.words(it)));
        let old_stays = old_words.is_none_or(|it| new_places.contains_key(it));
        let new_was_there = new_words.is_none_or(|it| old_places.contains_key(it));
        let is_parted = old.is_some_and(|it| bears(before, it)) && (old_stays || new_was_there);
        let is_caught = new.is_some_and(|it| bears(after, it)) && new_was_there;
        (old_words != new_words && (is_parted || is_caught)).then_some((words, new_words.unwrap_or_default()))
    };
    (0..after.all.len()).filter(|block| after.all[*block].kind.is_statement()).filter_map(moved).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(file: &str) -> Vec<String> {
        asking(&Blocks::of(file)).map(|it| unwrapped(it.words())).collect()
    }

    #[test]
    fn what_asks_is_found_and_what_only_describes_is_not() {
        let cases: [(&str, &[&str]); 13] = [
            ("# Always test\n\n```\nNever do this\n```\n<!-- Use tabs. -->\n", &[]),
            ("---\ndescription: Use when shipping.\n---\nTag it first.\n", &["Tag it first."]),
            ("- Use pnpm,\n  not npm.\n  - Pin its version.\n", &["Use pnpm, not npm.", "Pin its version."]),
            ("Use pnpm.\nNever push to\nmain.\n", &["Use pnpm.", "Never push to main."]),
            ("- Prices are integers, in cents.\n", &["Prices are integers, in cents."]),
            (
                "- 金额一律以分为单位保存。\n- Die Tests laufen vor jedem Commit.\n",
                &["金额一律以分为单位保存。", "Die Tests laufen vor jedem Commit."],
            ),
            ("## Overview\n\nThe shop sells shoes.\n\n- It has three services.\n", &[]),
            (
                "## Layout\n\n- `gen/` is generated, so never edit it.\n- `src/`: the code\n",
                &["`gen/` is generated, so never edit it."],
            ),
            ("- `src/cart.js` - the cart and its totals\n- [Guide](docs/guide.md)\n", &[]),
            (
                "## Style\n- Fail fast: throw immediately\n- [Always on](docs/on.md): how to use it\n",
                &["Fail fast: throw immediately"],
            ),
            ("Do not build:\n\n- Billing\n- Search\n", &["Do not build:"]),
            ("**When to use it:**\n\n| Path | Holds |\n|---|---|\n| `a` | The cart |\n", &[]),
            (
                "Always write:\n\n| Good | Bad |\n|---|---|\n| `id` | `ID` |\n",
                &["Always write:", "| `id` | `ID` |"],
            ),
        ];
        for (file, expected) in cases {
            assert_eq!(texts(file), expected, "{file}");
            assert_eq!(texts(&file.replace('\n', "\r\n")), expected, "{file}, saved on Windows");
        }
    }

    #[test]
    fn a_statement_knows_what_it_stands_under() {
        let blocks = Blocks::of("## Git\n\nRebase often.\n\nBefore a release:\n\n- Run the tests.\n");
        assert_eq!(Vec::from_iter(asking(&blocks).flat_map(|it| it.under())), ["Git", "Before a release:"]);
    }

    #[test]
    fn its_text_has_what_gives_it_meaning_and_what_it_owns() {
        for (file, line, text) in [
            ("## Git\n- Rebase often.\n", 2, "Rebase often."),
            ("## Never\n- Commit secrets\n", 2, "Never: Commit secrets"),
            ("## Things to avoid\n- Mocking the database\n", 2, "Things to avoid: Mocking the database"),
            ("**Niemals:**\n- Auf main pushen\n", 2, "Niemals: Auf main pushen"),
            ("- Never run these:\n  - `a b`\n  - `c`\n- Go.\n", 1, "Never run these: `a b`; `c`"),
            ("Test with:\n\n```sh\nmake\nmake test\n```\n", 1, "Test with: `make; make test`"),
        ] {
            assert_eq!(on_line(&Blocks::of(file), line).unwrap().text(), text);
        }
    }

    #[test]
    fn a_statement_is_displaced_when_its_parent_goes_or_is_cut_off() {
        let before = "- Do:\n  - a\n- Never:\n  - b\n";
        for (after, expected) in [
            ("- Do:\n  - a\n  - b\n", vec![("b", "Do:")]),
            ("- Do:\n  - a\n- Never:\n- c\n  - b\n", vec![("b", "c")]),
            ("- Do:\n  - a\n- Do not:\n  - b\n", vec![]),
        ] {
            assert_eq!(displaced(&Blocks::of(before), &Blocks::of(after)), expected);
        }
    }

    #[test]
    fn a_bullet_may_be_followed_by_a_no_break_space() {
        let file = "- Never push.\n-\u{a0}Always\u{a0}test.\u{a0}\n";
        let blocks = Blocks::of(file);
        let found: Vec<&str> = asking(&blocks).map(|it| it.words()).collect();
        assert_eq!(found, ["Never push.", "Always\u{a0}test."]);
    }
}
