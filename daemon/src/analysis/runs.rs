//! Cutting the sessions that have new events into runs.

use anyhow::Result;
use evo_core::patterns::runs;

use crate::engine::Engine;
use crate::store::{self, events, sessions, signals, transcripts};

pub fn catch_up(engine: &Engine) -> Result<()> {
    let store = &engine.store;
    for session in store.read(sessions::needing_runs)? {
        // Neither new events nor `forget` come between reading a session and storing its runs.
        let _alone = engine.catching_up.lock();
        let found = store.read(|db| {
            let events = events::whole_session(db, session.id)?;
            let signals = signals::of_session(db, session.id)?;
            let spent = transcripts::spent(db, session.id)?;
            Ok(runs::of_session(&events, &signals, &spent, &session.project.checkout.to_string_lossy()))
        })?;
        store.write(|db| store::runs::replace(db, session.id, &found))?;
    }
    Ok(())
}
