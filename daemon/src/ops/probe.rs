//! The daemon's half of the test that `doctor` makes of the hook.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::{forget, sessions};

/// Whether an event of this made-up session was stored. It is removed again, with its project.
#[derive(Serialize, Deserialize)]
pub struct TakeProbe {
    pub session: String,
}

impl Operation for TakeProbe {
    const NAME: &str = "take-probe";
    type Output = bool;

    fn run(self, scope: &Scope) -> Result<bool> {
        scope.store().write(|db| {
            let Some(session) = sessions::find(db, &self.session)? else { return Ok(false) };
            let arrived = forget::session(db, &self.session)?.events > 0;
            sessions::drop_if_unused(db, session.project_id)?;
            Ok(arrived)
        })
    }
}
