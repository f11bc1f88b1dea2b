//! The daemon's half of the test that `doctor` makes of the hook.

use std::path::PathBuf;

use anyhow::Result;
use evo_clients::codex;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::ingest::{self, transcripts::first_origin};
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

/// Whether hooks have seen the session of this log. One in which nothing may be captured counts as seen.
#[derive(Serialize, Deserialize)]
pub struct WasSessionHooked(pub PathBuf);

impl Operation for WasSessionHooked {
    const NAME: &str = "was-session-hooked";
    type Output = bool;

    fn run(self, scope: &Scope) -> Result<bool> {
        let Some(origin) = first_origin(scope.engine, &self.0, &scope.project, &codex::AGENT)? else {
            return Ok(true);
        };
        scope.store().read(|db| {
            let settings =
                scope.engine.config.current().config.for_project(&ingest::project_of(db, &origin)?);
            Ok(settings.paused
                || settings.excluded
                || crate::store::sessions::was_hooked(db, &origin.session)?)
        })
    }
}
