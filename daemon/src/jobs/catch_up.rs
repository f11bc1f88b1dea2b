//! Bringing the record up to date: the spool, transcripts, rules, signals, occasions, and what lessons then propose.

use evo_workspace::clock;
use evo_workspace::project::Project;

use super::{escalation, extraction, isolated, judging, news, spool};
use crate::engine::Engine;
use crate::engine::Scope;
use crate::inbox::orphans;
use crate::ingest::transcripts;
use crate::rules::noting;
use crate::snapshot::Urgency;
use crate::store::{sessions, watches};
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

    let take_new = |db: &_| Ok((sessions::take_dirty(db)?, sessions::take_needing_rules(db)?));
    let (dirty, visited) =
        isolated(engine, "list new sessions", || engine.store.write(take_new)).unwrap_or_default();
    let reloaded = engine.snapshots.take_reloaded();
    let place = |it: Project| if it.checkout.is_dir() { it.checkout } else { it.main_folder().to_owned() };
    let to_note = &reloaded | &visited.into_iter().map(place).collect();
    for checkout in &to_note {
        let _ = isolated(engine, "note a checkout's rules", || {
            let scope = Scope::of(engine, checkout)?;
            orphans::withdraw(&scope, &noting::note(&scope)?)
        });
    }
    for session in dirty {
        let _ = isolated(engine, "extract signals", || extraction::extract(engine, &session));
    }

    let mut to_review = reloaded;
    for project in isolated(engine, "list new sessions", || engine.store.read(watches::projects_to_judge))
        .unwrap_or_default()
    {
        to_review.extend(
            isolated(engine, "judge calls", || judging::catch_up(&engine.store, project)).unwrap_or_default(),
        );
    }
    for checkout in to_review {
        let _ = isolated(engine, "look at a checkout's lessons", || {
            escalation::propose(&Scope::of(engine, &checkout)?)
        });
    }
    for checkout in &to_note {
        let _ = isolated(engine, "gather news", || news::gather(&Scope::of(engine, checkout)?));
    }
}
