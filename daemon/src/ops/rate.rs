//! Giving a skill's latest run a mark.

use anyhow::{Context, Result};
use evo_core::model::Time;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::runs;

/// The user's mark, from 1 to 5, for a skill's latest run.
#[derive(Serialize, Deserialize)]
pub struct Rate {
    pub skill: String,
    pub stars: u8,
}

impl Operation for Rate {
    const NAME: &str = "rate";
    type Output = Time;

    fn run(self, scope: &Scope) -> Result<Time> {
        crate::analysis::runs::catch_up(scope.engine)?;
        let rated = scope.store().write(|db| {
            runs::rate(db, scope.id, self.skill.trim_start_matches('/'), self.stars.clamp(1, 5))
        })?;
        rated.with_context(|| {
            format!(
                "no run of `{}` is on record here; `skill-evo skills` shows which were used",
                evo_core::text::one_line(&self.skill, 60)
            )
        })
    }
}
