//! Statements that the project has left behind.

mod commands;
mod dead_command;
mod dead_link;
mod dead_module;
mod dead_path;
mod dependency;
mod edition;
pub mod live;
mod mentions;
mod package_manager;
mod style;
mod tree_diagram;
mod version;

use super::Lint;

pub const LINTS: &[Lint] = &[
    dead_path::LINT,
    dead_link::LINT,
    dead_command::LINT,
    dead_module::LINT,
    package_manager::LINT,
    dependency::GONE,
    dependency::UPGRADED,
    version::LINT,
    edition::LINT,
    style::LINT,
    live::FAILING,
    live::DEPRECATED,
];
