//! Whether the client loads a file, and what that costs.

mod always_loaded;
mod description;
mod frontmatter;
mod heading_depth;
mod listing;
mod malformed_lesson;
mod memory_cut_off;
mod never_loaded;
mod size;
mod unreadable;

use super::Rule;

pub const RULES: &[Rule] = &[
    unreadable::RULE,
    frontmatter::RULE,
    description::RULE,
    size::RULE,
    malformed_lesson::RULE,
    heading_depth::RULE,
    never_loaded::RULE,
    listing::RULE,
    memory_cut_off::RULE,
    always_loaded::RULE,
];
