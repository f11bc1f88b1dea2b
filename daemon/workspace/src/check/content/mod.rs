//! Text that tells Claude nothing.

mod empty_table;
mod placeholder;
mod vague;

use super::Lint;

pub const LINTS: &[Lint] = &[placeholder::LINT, empty_table::LINT, vague::LINT];
