//! Statements that the project has left behind.

mod commands;
mod dead_command;
mod dead_link;
mod dead_path;
mod dependency;
pub mod live;
mod mentions;
mod package_manager;
mod style;
mod tree_diagram;
mod version;

use super::Rule;

pub const RULES: &[Rule] = &[
    dead_path::RULE,
    dead_link::RULE,
    dead_command::RULE,
    package_manager::RULE,
    dependency::GONE,
    dependency::UPGRADED,
    version::RULE,
    style::RULE,
    live::FAILING,
    live::DEPRECATED,
];
