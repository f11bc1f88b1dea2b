//! Statements that the project has left behind.

mod commands;
mod dead_command;
mod dead_glob;
mod dead_link;
mod dead_module;
pub mod dead_path;
mod dead_reference;
mod dependency;
mod edition;
pub mod live;
pub mod mentions;
mod package_manager;
mod refuted;
mod style;
mod tree_diagram;
mod version;

use super::Lint;

pub const LINTS: &[Lint] = &[
    dead_path::LINT,
    dead_link::LINT,
    dead_glob::LINT,
    dead_reference::LINE,
    dead_reference::SLASH_COMMAND,
    dead_reference::NAME,
    dead_command::LINT,
    dead_module::LINT,
    package_manager::LINT,
    dependency::GONE,
    dependency::UPGRADED,
    version::LINT,
    edition::LINT,
    style::LINT,
    refuted::LINT,
    live::FAILING,
    live::DEPRECATED,
];
