//! Files that disagree with each other, or repeat each other.

mod contradiction;
mod duplicate;
mod index;
mod naming;
mod shadowed;
mod similar_skills;
mod statements;

use super::Lint;

pub const LINTS: &[Lint] = &[shadowed::LINT, index::LINT];

pub const ADVISORY: &[Lint] = &[duplicate::LINT, contradiction::LINT, similar_skills::LINT, naming::LINT];
