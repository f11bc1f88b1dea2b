//! The sessions that an operation replays. They are read once, however many checks it tries on them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use evo_core::model::{Call, Event, EventId};
use parking_lot::Mutex;

use crate::store::{SessionId, Store, events};

/// Bounds the memory. Sessions past it are read again for each check.
const KEPT_EVENTS: usize = 60_000;

pub struct Recording {
    pub events: Vec<Event>,
    /// What the record has of each event's call.
    pub calls: Vec<Option<Call>>,
    /// From the client's log, for as long as that lasts.
    pub whole_calls: OnceLock<HashMap<EventId, Call>>,
}

#[derive(Default)]
pub struct Recordings {
    kept: Mutex<HashMap<SessionId, Arc<Recording>>>,
    /// By the client's id for the session.
    pub logs: OnceLock<HashMap<String, PathBuf>>,
}

impl Recordings {
    pub fn of(&self, store: &Store, session: SessionId) -> Result<Arc<Recording>> {
        let mut kept = self.kept.lock();
        if let Some(recording) = kept.get(&session) {
            return Ok(Arc::clone(recording));
        }
        let events = store.read(|db| events::whole_session(db, session))?;
        let calls = events.iter().map(|it| Call::or_finishing(&it.what)).collect();
        let recording = Arc::new(Recording { events, calls, whole_calls: OnceLock::new() });
        if kept.values().map(|it| it.events.len()).sum::<usize>() < KEPT_EVENTS {
            kept.insert(session, Arc::clone(&recording));
        }
        Ok(recording)
    }
}
