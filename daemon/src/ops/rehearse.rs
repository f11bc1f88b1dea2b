//! The daemon's two parts in a rehearsal: planning it, and keeping its result.

use anyhow::Result;
use evo_core::model::Rehearsal;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::rehearsal::plan::{self, Plan};
use crate::store::rehearsals;

#[derive(Serialize, Deserialize)]
pub struct PlanRehearsal(pub String);

impl Operation for PlanRehearsal {
    const NAME: &str = "plan-rehearsal";
    type Output = Plan;

    fn run(self, scope: &Scope) -> Result<Plan> {
        plan::make(scope, &self.0)
    }
}

#[derive(Serialize, Deserialize)]
pub struct KeepRehearsal {
    pub key: String,
    pub rehearsal: Rehearsal,
}

impl Operation for KeepRehearsal {
    const NAME: &str = "keep-rehearsal";
    type Output = ();

    fn run(self, scope: &Scope) -> Result<()> {
        scope.store().write(|db| rehearsals::save(db, scope.id, &self.key, &self.rehearsal))
    }
}
