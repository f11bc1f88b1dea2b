//! Whether a project has enough waiting for a session to open with the offer to evolve.

use anyhow::Result;
use evo_core::offers::backoff::OfferKind;
use evo_core::offers::trigger::{self, Backlog, Trigger};
use evo_workspace::clock;

use crate::config::ProjectSettings;
use crate::store::{Db, ProjectId, backoffs, sessions, signals};

/// The state of a project's trigger, and its pending signals.
pub fn trigger_state(db: &Db, project: ProjectId, settings: &ProjectSettings) -> Result<(Trigger, u32)> {
    let backlog = Backlog {
        pending: signals::pending(db, project)?,
        sessions_since_analysis: sessions::since_analysis(db, project, settings.trigger_sessions)?,
    };
    let quiet = backoffs::load(db, project, OfferKind::Trigger)?;
    let threshold =
        Backlog { pending: settings.trigger_signals, sessions_since_analysis: settings.trigger_sessions };
    Ok((trigger::decide(&backlog, &threshold, &quiet, clock::now()), backlog.pending))
}
