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
mod other_agents;
mod size;
mod unreadable;

use super::Lint;

pub const LINTS: &[Lint] = &[
    unreadable::LINT,
    unreadable::HISTORY,
    frontmatter::LINT,
    malformed_lesson::LINT,
    never_loaded::LINT,
    loading::DROPPED_FRONTMATTER,
    loading::RULE_PATHS,
    loading::IMPORT,
    loading::HIDDEN_AGENTS_FILE,
    memory_cut_off::LINT,
];

pub const ADVISORY: &[Lint] = &[
    description::LINT,
    size::LINT,
    heading_depth::LINT,
    listing::LINT,
    always_loaded::LINT,
    other_agents::LINT,
];
