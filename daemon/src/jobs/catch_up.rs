//! Bringing the record up to date: the spool, transcripts, signals, and what lessons then propose.

use evo_workspace::clock;

use super::{escalation, extraction, isolated, spool};
use crate::engine::Engine;
use crate::engine::Scope;
use crate::ingest::transcripts;
use crate::snapshot::Urgency;
use crate::store::sessions;
use crate::watch::Message;

/// What fails stays in the spool, or stays dirty, for the next time.
pub fn run_or_log(engine: &Engine) {
    run_over(engine, 1);
}

/// `days` is how far back a session may have been active for its transcript to be looked at.
pub fn run_over(engine: &Engine, days: u32) {
    let _only_one = engine.catching_up.lock();
    engine.tell_file_watcher(Message::FollowOpenclaw(engine.config.current().config.followed_openclaw()));
    let _ = isolated(engine, "mask what was stored earlier", || super::remask::once(engine));
    let _ = isolated(engine, "drain the spool", || spool::drain(engine));
    let _ = isolated(engine, "read transcripts", || {
        transcripts::read_followed(engine, clock::now().minus_days(days))
    });
    for identity in std::mem::take(&mut *engine.warmed.lock()) {
        engine.snapshots.invalidate(Some(&identity), Urgency::Later);
    }

    let dirty = isolated(engine, "list new sessions", || engine.store.write(sessions::take_dirty));
    for session in dirty.unwrap_or_default() {
        let _ = isolated(engine, "extract signals", || extraction::extract(engine, &session));
    }
    let lapsed = std::mem::take(&mut *engine.lapsed.lock());
    for checkout in &lapsed | &engine.snapshots.take_reloaded() {
        let _ = isolated(engine, "look at a checkout's lessons", || {
            escalation::propose(&Scope::of(engine, &checkout)?)
        });
    }
}
