//! Text that tells Claude nothing.

mod empty_table;
mod placeholder;
mod vague;

use super::Rule;

pub const RULES: &[Rule] = &[placeholder::RULE, empty_table::RULE, vague::RULE];
