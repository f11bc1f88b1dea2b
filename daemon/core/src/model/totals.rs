//! Counts of what happened, for reports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Sums over the sessions of a stretch of time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Totals {
    pub sessions: u32,
    pub prompts: u32,
    /// The prompts of the sessions that a pass has read.
    pub reviewed_prompts: u32,
    /// Those of them that ask for something which the user had asked for before.
    pub repeats: u32,
    /// What skill-evo's hooks added to Claude's context, by estimate.
    pub context_tokens: u32,
}

impl Totals {
    /// Repeats per hundred reviewed prompts.
    pub fn rate(self) -> Option<f64> {
        (self.reviewed_prompts > 0)
            .then(|| 100.0 * f64::from(self.repeats) / f64::from(self.reviewed_prompts))
    }

    pub fn shown_rate(self) -> String {
        self.rate().map_or("–".into(), |rate| format!("{rate:.1}"))
    }
}
