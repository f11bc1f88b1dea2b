//! How a proposal reaches the files: drafted, vetted, planned, previewed, written and reverted.

pub mod changed;
pub mod checkout;
pub mod cost;
pub mod digest;
pub mod draft;
pub mod generated;
pub mod hazards;
pub mod lesson_draft;
mod moving;
pub mod placement;
pub mod plan;
pub mod preview;
pub mod revert;
pub mod revision;
#[cfg(test)]
mod stories;
mod structure;
pub mod vetting;
