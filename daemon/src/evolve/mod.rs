//! From signals to changes: when to speak, what Claude reads, and how a proposal reaches the files.

pub mod brief;
pub mod checkout;
pub mod digest;
pub mod draft;
pub mod fence;
pub mod gate;
pub mod lesson_draft;
mod passages;
pub mod plan;
pub mod quiet;
pub mod recap;
pub mod revert;
pub mod review;
pub mod splice;
pub mod trigger;
