//! The daemon's half of the test that `doctor` makes of the hook.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::install;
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

/// Whether a hook has announced this call of one of our tools.
#[derive(Serialize, Deserialize)]
pub struct WasCallHooked(pub String);

impl Operation for WasCallHooked {
    const NAME: &str = "was-call-hooked";
    const NEEDS_SIGNALS: bool = false;
    type Output = bool;

    fn run(self, scope: &Scope) -> Result<bool> {
        Ok(scope.engine.own_calls.checkout_of(&self.0).is_some())
    }
}

/// How the plugin stands in Codex. It fails with the reason if its hooks do not run.
#[derive(Serialize, Deserialize)]
pub struct CodexHealth;

impl Operation for CodexHealth {
    const NAME: &str = "codex-health";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        install::codex::health(scope)
    }
}
