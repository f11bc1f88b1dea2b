//! The statements in a Markdown file that ask something of its reader.
//!
//! A statement is a list item, a paragraph or a table row. Headings, code and comments are none.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::wording::{self, Form, Setting};
use crate::text::frontmatter::Frontmatter;
use crate::text::{head, unwrapped};

/// Enough of a heading or a lead-in to tell what it is about.
const CONTEXT_CHARS: usize = 120;

pub struct Statement {
    pub place: Range<usize>,
    /// The heading or the lead-in that it stands under.
    pub under: Option<String>,
}

pub fn find(file: &str) -> Vec<Statement> {
    let body = Frontmatter::of(file).map_or(0, |frontmatter| file.len() - frontmatter.body().len());
    let mut reader = Reader { file, ..Reader::default() };
    // Text from a web page has no-break spaces after its bullets. Two spaces keep every place as it is.
    let markdown = file[body..].replace('\u{a0}', "  ");
    for (event, place) in Parser::new_ext(&markdown, Options::ENABLE_TABLES).into_offset_iter() {
        reader.read(
            event,
            file.floor_char_boundary(body + place.start)..file.ceil_char_boundary(body + place.end),
        );
    }
    reader.found
}

#[derive(Default)]
struct Reader<'a> {
    file: &'a str,
    found: Vec<Statement>,
    /// The text of the block that is being read, so far.
    text: Option<Range<usize>>,
    heading: Option<String>,
    is_deep: bool,
    /// The last block, if it ended in a colon.
    last_lead_in: Option<String>,
    /// The lead-in of each list or table that is open, the innermost last.
    lead_ins: Vec<Option<String>>,
    is_in_code: bool,
    is_in_row: bool,
}

impl Reader<'_> {
    fn read(&mut self, event: Event, place: Range<usize>) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                self.end_block();
                self.is_in_code = true;
            }
            Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock) => self.is_in_code = false,
            Event::Start(Tag::TableHead | Tag::TableRow) => self.is_in_row = true,
            Event::End(TagEnd::TableHead) => self.is_in_row = false,
            Event::End(TagEnd::TableRow) => {
                self.is_in_row = false;
                self.judge(place.start..place.start + self.file[place].trim_end().len(), Form::Row);
            }
            _ if self.is_in_code || self.is_in_row => {}
            Event::Start(Tag::List(_) | Tag::Table(_)) => {
                self.end_block();
                self.lead_ins.push(self.last_lead_in.take());
            }
            Event::End(TagEnd::List(_) | TagEnd::Table) => {
                self.lead_ins.pop();
                self.last_lead_in = None;
            }
            Event::End(TagEnd::Heading(level)) => {
                self.is_deep = level > HeadingLevel::H2;
                self.heading = self.text.take().map(|text| self.context(text));
                self.last_lead_in = None;
            }
            Event::Start(Tag::Paragraph | Tag::Item | Tag::Heading { .. } | Tag::BlockQuote(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::BlockQuote(_))
            | Event::Rule => self.end_block(),
            // People also write a rule to a line, with no bullets.
            Event::SoftBreak | Event::HardBreak if self.lead_ins.is_empty() && self.ends_a_sentence() => {
                self.end_block()
            }
            Event::SoftBreak | Event::HardBreak => {}
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            _ => {
                self.text =
                    Some(self.text.as_ref().map_or(place.clone(), |it| it.start..it.end.max(place.end)))
            }
        }
    }

    fn ends_a_sentence(&self) -> bool {
        let ending = |text: Range<usize>| self.file[text].trim_end_matches(['*', '_', ' ']);
        self.text.clone().is_some_and(|text| ending(text).ends_with(['.', '!', ':', '。', '！', '：']))
    }

    fn context(&self, text: Range<usize>) -> String {
        unwrapped(head(&self.file[text], CONTEXT_CHARS)).replace("**", "")
    }

    fn end_block(&mut self) {
        let Some(text) = self.text.take() else { return };
        self.judge(text.clone(), if self.lead_ins.is_empty() { Form::Paragraph } else { Form::Item });
        self.last_lead_in = wording::is_lead_in(&self.file[text.clone()]).then(|| self.context(text));
    }

    fn judge(&mut self, place: Range<usize>, form: Form) {
        let (heading, lead_in) = (self.heading.as_deref(), self.lead_ins.last().and_then(Option::as_deref));
        let setting = Setting {
            heading: heading.unwrap_or_default(),
            is_deep: self.is_deep,
            lead_in: lead_in.unwrap_or_default(),
        };
        if wording::asks_something(&self.file[place.clone()], form, setting) {
            self.found.push(Statement { place, under: lead_in.or(heading).map(Into::into) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(file: &str) -> Vec<String> {
        find(file).into_iter().map(|it| unwrapped(&file[it.place])).collect()
    }

    #[test]
    fn what_asks_is_found_and_what_only_describes_is_not() {
        let cases: [(&str, &[&str]); 12] = [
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
        let found = find("## Git\n\nRebase often.\n\nBefore a release:\n\n- Run the tests.\n");
        let under: Vec<_> = found.iter().map(|it| it.under.as_deref()).collect();
        assert_eq!(under, [Some("Git"), Some("Before a release:")]);
    }

    #[test]
    fn a_bullet_may_be_followed_by_a_no_break_space() {
        let file = "- Never push.\n-\u{a0}Always\u{a0}test.\u{a0}\n";
        let found: Vec<&str> = find(file).into_iter().map(|it| &file[it.place]).collect();
        assert_eq!(found, ["Never push.", "Always\u{a0}test."]);
    }
}
