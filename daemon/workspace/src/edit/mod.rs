//! How a proposal reaches the files: drafted, vetted, planned, previewed, written and reverted.

pub mod checkout;
pub mod cost;
pub mod digest;
pub mod draft;
pub mod hazards;
pub mod lesson_draft;
pub mod plan;
pub mod preview;
pub mod revert;
pub mod revision;
pub mod vetting;
