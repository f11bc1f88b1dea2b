//! How much of the project's instructions every session loads, and which sections make it long.

use std::path::Path;

use evo_core::text::blocks::{Blocks, Kind};
use evo_core::text::{counted, managed, one_line, tokens};

use super::document::Document;
use super::loading;

/// Past this, the client's own advice is to move things out.
const LONG_LINES: usize = 200;
const SHOWN_SECTION_TOKENS: usize = 120;

pub struct AlwaysLoaded(Vec<Document>);

impl AlwaysLoaded {
    pub fn of(checkout: &Path) -> Self {
        let documents = loading::of_project(checkout, std::iter::empty(), None);
        Self(documents.into_iter().filter(Document::is_always_loaded).collect())
    }

    fn lines(&self) -> usize {
        self.0.iter().map(|it| it.text.lines().count()).sum()
    }

    pub fn is_long(&self) -> bool {
        self.lines() > LONG_LINES
    }

    pub fn summary(&self) -> String {
        let size: usize = self.0.iter().map(|it| tokens(&it.text)).sum();
        format!(
            "Every session loads {} of instructions, about {}.",
            counted(self.lines(), "line"),
            counted(size, "token")
        )
    }

    /// Each file, and its larger sections with their lines and sizes. Other tools' cannot be moved.
    pub fn outline(&self) -> String {
        let mut text = String::new();
        for document in &self.0 {
            text += &format!("{} ({} tokens)\n", document.path, tokens(&document.text));
            let blocks = Blocks::of(&document.text);
            let managed = managed::regions(&blocks);
            for (index, block) in blocks.all.iter().enumerate() {
                let size = || tokens(&document.text[block.whole.clone()]);
                if let Kind::Heading(level @ 2..=3) = block.kind
                    && size() >= SHOWN_SECTION_TOKENS
                    && !managed.iter().any(|it| it.contains(&block.lines.start))
                {
                    let (marks, line) = ("#".repeat(level), document.line_number(block.lines.start));
                    text += &format!(
                        "  {marks} {} (line {line}, {} tokens)\n",
                        one_line(blocks.words(index), 80),
                        size()
                    );
                }
            }
        }
        text
    }
}
