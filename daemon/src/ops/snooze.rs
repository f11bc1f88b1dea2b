//! Silencing unasked offers in a project for a while.

use anyhow::Result;
use evo_core::model::Time;
use evo_core::offers::backoff::OfferKind;
use evo_workspace::clock;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::{backoffs, sessions};

#[derive(Serialize, Deserialize)]
pub struct Snooze {
    pub days: u32,
}

impl Operation for Snooze {
    const NAME: &str = "snooze";
    type Output = Time;

    fn run(self, scope: &Scope) -> Result<Time> {
        let until = clock::now().plus_days(self.days);
        scope.store().write(|db| {
            let project = sessions::ensure_project(db, &scope.project.identity)?;
            let snooze = |kind| backoffs::update(db, project, kind, |quiet| quiet.snooze(until));
            OfferKind::SEEN.into_iter().try_for_each(snooze)
        })?;
        Ok(until)
    }
}
