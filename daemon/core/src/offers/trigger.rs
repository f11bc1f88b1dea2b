//! Whether a session should open with the offer to evolve.

use serde::{Deserialize, Serialize};

use super::backoff::Backoff;
use crate::model::Time;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// Below both thresholds.
    #[default]
    Idle,
    /// It has spoken lately, or is snoozed.
    Quiet,
    Due,
}

pub struct Backlog {
    pub pending: u32,
    pub sessions_since_analysis: u32,
}

/// It is due once either count of the backlog has reached that of `threshold`.
pub fn decide(backlog: &Backlog, threshold: &Backlog, quiet: &Backoff, now: Time) -> Trigger {
    let enough = backlog.pending >= threshold.pending
        || (backlog.pending > 0 && backlog.sessions_since_analysis >= threshold.sessions_since_analysis);
    match (enough, quiet.is_allowed(now)) {
        (false, _) => Trigger::Idle,
        (true, false) => Trigger::Quiet,
        (true, true) => Trigger::Due,
    }
}
