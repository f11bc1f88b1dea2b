//! Whether the client loads a file, and what that costs.

mod always_loaded;
mod description;
mod frontmatter;
mod heading_depth;
mod listing;
mod loading;
mod malformed_lesson;
mod memory_cut_off;
mod never_loaded;
mod size;
mod unreadable;

use super::Lint;

pub const LINTS: &[Lint] = &[
    unreadable::LINT,
    frontmatter::LINT,
    description::LINT,
    size::LINT,
    malformed_lesson::LINT,
    heading_depth::LINT,
    never_loaded::LINT,
    loading::DROPPED_FRONTMATTER,
    loading::RULE_PATHS,
    loading::IMPORT,
    loading::HIDDEN_AGENTS_FILE,
    listing::LINT,
    memory_cut_off::LINT,
    always_loaded::LINT,
];
