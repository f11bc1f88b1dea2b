//! What Claude would need many calls to find before it writes a project's instructions.

mod changes;
mod commands;
mod sources;

use evo_core::privacy::redact::redact_known;
use evo_core::text::one_line;

use crate::git::commits;
use crate::tree::Tree;

const COMMITS_READ: usize = 600;
const LINE_CHARS: usize = 420;

/// Nothing, without lines.
pub fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String =
        lines.into_iter().map(|line| format!("- {}\n", one_line(&redact_known(&line), LINE_CHARS))).collect();
    if lines.is_empty() { lines } else { format!("\n# {heading}\n{lines}") }
}

pub fn of(tree: &Tree) -> String {
    let (commits, sources) = (commits::latest(tree, COMMITS_READ), sources::read(tree));
    [
        section("Documents for contributors", changes::documents(tree, &commits)),
        section("Task runners and scripts", commands::local(tree)),
        section("What CI runs, with `!` before what is no script of the project's", commands::in_ci(tree)),
        section("What keeps being added", changes::additions(tree, &commits)),
        section("Files that change together", changes::together(tree, &commits)),
        section("Files that only bots write", changes::by_bots(tree, &commits)),
        section("Generated files", sources.generated),
        section("Comments that state an invariant", sources.comments),
        section("Tests that state an invariant", sources.tests),
    ]
    .concat()
}
