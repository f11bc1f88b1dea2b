//! A lesson's life: its file, when it is called up, how a breach is recognised, and how warm it is.

pub mod audit;
pub mod delivery;
pub mod examples;
pub mod explain;
pub mod file;
pub mod matcher;
pub mod parsed;
pub mod permissions;
mod precedence;
pub mod search;
pub mod set;
pub mod tier;
