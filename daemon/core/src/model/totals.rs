//! Counts of what happened, for reports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Sums over the sessions of a stretch of time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub sessions: u32,
    pub prompts: u32,
    pub corrections: u32,
    /// What skill-evo's hooks added to Claude's context, by estimate.
    pub context_tokens: u32,
}

impl Totals {
    /// Corrections per hundred prompts.
    pub fn rate(self) -> Option<f64> {
        (self.prompts > 0).then(|| 100.0 * f64::from(self.corrections) / f64::from(self.prompts))
    }

    pub fn shown_rate(self) -> String {
        self.rate().map_or("–".into(), |rate| format!("{rate:.1}"))
    }
}
