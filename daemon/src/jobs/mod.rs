//! What the daemon does in the background: catching up on events, and acting on what they show.

pub mod catch_up;
pub mod cleanup;
mod declined;
mod escalation;
mod extraction;
mod judging;
mod narrowing;
mod news;
mod remask;
mod spool;
pub mod trial_results;
pub mod weekly_report;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};

use crate::engine::Engine;

/// Runs one piece of work so that its failure, or a bug in it, keeps no other from its turn.
pub fn isolated<T>(engine: &Engine, what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(anyhow!("daemon.log has the place of this bug")));
    outcome.inspect_err(|error| {
        tracing::warn!("cannot {what}: {error:#}");
        engine.stop_if_damaged(error);
    })
}
