//! Files that disagree with each other, or repeat each other.

mod contradiction;
mod duplicate;
mod index;
mod naming;
mod shadowed;
mod similar_skills;
mod statements;

use super::Rule;

pub const RULES: &[Rule] =
    &[duplicate::RULE, contradiction::RULE, similar_skills::RULE, shadowed::RULE, naming::RULE, index::RULE];
