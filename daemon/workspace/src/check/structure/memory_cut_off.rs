//! Finds the part of auto memory that the client never loads.

use evo_core::model::Category;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "memory-cut-off",
    category: Category::Structure,
    about: "Entries of auto memory's MEMORY.md past its first 200 lines or 25 KB, which the client never loads.",
    find,
};

const LINES: usize = 200;
const BYTES: usize = 25_000;

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let judge = |memory: &'a Document| {
        let mut lines = memory.lines().enumerate().filter(|(_, (_, line))| !line.trim().is_empty());
        let (_, (offset, _)) =
            lines.find(|(index, (offset, line))| *index >= LINES || offset + line.len() > BYTES)?;
        Some(memory.hit(
            memory.line_around(offset),
            "from here on, MEMORY.md is never loaded",
            "the client reads its first 200 lines, and at most 25 KB",
        ))
    };
    subject.personal.iter().filter(|it| it.path.ends_with("/MEMORY.md")).filter_map(judge).collect()
}
