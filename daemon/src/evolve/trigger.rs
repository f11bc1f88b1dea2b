//! Whether a session should open with the offer to evolve.

use serde::{Deserialize, Serialize};

use super::quiet::Quiet;
use crate::config::ProjectSettings;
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

pub fn decide(backlog: &Backlog, settings: &ProjectSettings, quiet: &Quiet, now: Time) -> Trigger {
    let enough = backlog.pending >= settings.trigger_signals
        || (backlog.pending > 0 && backlog.sessions_since_analysis >= settings.trigger_sessions);
    match (enough, quiet.may_speak(now)) {
        (false, _) => Trigger::Idle,
        (true, false) => Trigger::Quiet,
        (true, true) => Trigger::Due,
    }
}
