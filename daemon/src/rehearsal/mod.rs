//! Rehearsal: replaying the moment that taught a rule, without the rule and with it.
//!
//! The daemon makes the plan. The command line stages it and runs the user's own client, so that the
//! daemon never reaches a model.

pub mod plan;
pub mod run;
mod sides;
pub mod stage;
