//! A checkout on disk: its instruction files, its git history and its stack, and the edits made to it.
//!
//! It knows nothing of the database or of sessions.

pub mod check;
pub mod clock;
pub mod code;
pub mod dossier;
pub mod edit;
pub mod forge;
pub mod git;
pub mod instructions;
pub mod links;
pub mod manifest;
pub mod project;
pub mod review;
pub mod scan;
pub mod task_runners;
pub mod text_file;
pub mod toolchain;
pub mod tree;
pub mod worktrees;
