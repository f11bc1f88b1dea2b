//! Where the parts of a Markdown file are, as ranges of its bytes.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::frontmatter::Frontmatter;

#[derive(Default)]
pub struct Outline {
    /// Where the text after the frontmatter begins.
    pub body: usize,
    /// Inside the backticks.
    pub spans: Vec<Range<usize>>,
    pub blocks: Vec<CodeBlock>,
    /// The destinations of links and images.
    pub links: Vec<Range<usize>>,
    pub headings: Vec<(usize, Range<usize>)>,
    pub tables: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
}

pub struct CodeBlock {
    pub language: String,
    pub place: Range<usize>,
}

impl CodeBlock {
    pub fn is_shell(&self) -> bool {
        ["", "bash", "sh", "shell", "zsh", "fish", "console", "terminal"].contains(&self.language.as_str())
    }
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let body = Frontmatter::of(text).map_or(0, |frontmatter| text.len() - frontmatter.body().len());
        let mut outline = Self { body, ..Self::default() };
        let mut events = Parser::new_ext(&text[body..], Options::ENABLE_TABLES).into_offset_iter();
        let definitions =
            events.reference_definitions().iter().map(|(_, it)| (it.dest.to_string(), it.span.clone()));
        let mut links: Vec<(String, Range<usize>)> = definitions.collect();
        for (event, inner) in &mut events {
            let place = body + inner.start..body + inner.end;
            match event {
                Event::Code(_) => {
                    let fence = text[place.clone()].bytes().take_while(|byte| *byte == b'`').count();
                    outline.spans.push(place.start + fence..place.end - fence);
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    let info = if let CodeBlockKind::Fenced(info) = &kind { info } else { "" };
                    outline.blocks.push(CodeBlock {
                        language: info.split([' ', ',']).next().unwrap_or_default().to_lowercase(),
                        place,
                    });
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    links.push((dest_url.to_string(), inner))
                }
                Event::Start(Tag::Heading { level, .. }) => outline.headings.push((level as usize, place)),
                Event::Start(Tag::Table(_)) => outline.tables.push(place),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)
                    if text[place.clone()].trim_start().starts_with("<!--") =>
                {
                    outline.comments.push(place);
                }
                _ => {}
            }
        }
        for (destination, around) in links.into_iter().filter(|(destination, _)| !destination.is_empty()) {
            let start =
                text[body..][around.clone()].rfind(&destination).map(|start| body + around.start + start);
            outline.links.extend(start.map(|start| start..start + destination.len()));
        }
        outline.links.sort_by_key(|link| link.start);
        outline
    }

    pub fn block_at(&self, offset: usize) -> Option<&CodeBlock> {
        self.blocks
            .get(self.blocks.partition_point(|block| block.place.end <= offset))
            .filter(|block| block.place.contains(&offset))
    }

    pub fn span_at(&self, offset: usize) -> Option<&Range<usize>> {
        self.spans
            .get(self.spans.partition_point(|span| span.end <= offset))
            .filter(|span| span.contains(&offset))
    }

    pub fn is_comment(&self, offset: usize) -> bool {
        self.comments
            .get(self.comments.partition_point(|comment| comment.end <= offset))
            .is_some_and(|comment| comment.contains(&offset))
    }

    pub fn is_prose(&self, offset: usize) -> bool {
        self.block_at(offset).is_none() && self.span_at(offset).is_none() && !self.is_comment(offset)
    }
}
