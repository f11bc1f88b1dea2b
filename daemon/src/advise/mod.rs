//! The words of hooks.

pub mod coaching;
pub mod guard;
pub mod offers;
