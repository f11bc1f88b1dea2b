//! From signals to changes: when to speak, what Claude reads, and how a proposal reaches the files.

pub mod brief;
pub mod checkout;
pub mod digest;
pub mod draft;
mod fence;
mod lesson_file;
mod passages;
pub mod plan;
pub mod quiet;
pub mod recap;
pub mod revert;
pub mod review;
pub mod splice;
pub mod trigger;
