//! The work that is kept off the hooks' path: draining the spool, reading transcripts and extracting signals.

use std::collections::{HashMap, HashSet};
use std::fs;

use anyhow::Result;
use evo_clients::capture::Skip;
use evo_core::model::{Happening, Signal, SignalId, SignalKind, Time};
use evo_core::signals::{self, Timeline};
use evo_workspace::clock;
use skill_evo_hook::frame::Frame;
use skill_evo_hook::spool;

use super::{Engine, hold, hook, status, transcripts};
use crate::observe::News;
use crate::observe::projects::Activity;
use crate::store::sessions::{self, Session};
use crate::store::{self, Db, counters, events};

/// Detectors see this many events at a time, which bounds the memory that a long session takes.
const WINDOW: u32 = 5_000;
/// Signals written in one transaction, and so the most that a hook waits for.
const SLICE: usize = 100;

pub fn is_needed(engine: &Engine, db: &Db) -> Result<bool> {
    Ok(sessions::any_dirty(db)?
        || !spool::waiting(&engine.home).is_empty()
        || engine.home.overflow().exists())
}

/// What fails stays in the spool, or stays dirty, for the next time.
pub fn run_or_log(engine: &Engine) {
    run_over(engine, 1);
}

/// `days` is how far back a session may have been active for its transcript to be looked at.
pub fn run_over(engine: &Engine, days: u32) {
    let _only_one = hold(&engine.catching_up);
    engine.tell_observer(News::FollowOpenclaw(engine.config.current().config.followed_openclaw()));
    let read_logs = |()| transcripts::read_followed(engine, clock::now().minus_days(days));
    if let Err(error) = drain_spool(engine)
        .and_then(read_logs)
        .and_then(|()| extract(engine))
        .and_then(|()| super::ladder::settle(engine))
    {
        tracing::warn!("cannot catch up: {error:#}");
        engine.stop_if_damaged(&error);
    }
}

fn drain_spool(engine: &Engine) -> Result<()> {
    // The launcher's frames have no clock, so their order is that of the files' times.
    let mut files: Vec<_> = (spool::waiting(&engine.home).into_iter())
        .filter_map(|file| Some((fs::metadata(&file).ok()?.modified().ok()?, file)))
        .collect();
    files.sort();
    for (written, file) in files {
        let frame = fs::read(&file).ok().and_then(|bytes| Frame::decode(&bytes));
        engine.store.write(|db| hook::record(engine, db, frame.as_ref(), Time::from(written)))?;
        fs::remove_file(file)?;
    }
    let lost = fs::metadata(engine.home.overflow()).map_or(0, |tally| tally.len() as u32);
    if lost > 0 {
        engine.store.write(|db| counters::add(db, Skip::SpoolOverflow, lost))?;
        let lost = evo_core::text::counted(lost, "event");
        status::leave_notice(
            &engine.home,
            &format!("{lost} found no room in the spool while the daemon was away"),
        );
    }
    let _ = fs::remove_file(engine.home.overflow());
    Ok(())
}

fn extract(engine: &Engine) -> Result<()> {
    engine.store.write(sessions::take_dirty)?.iter().try_for_each(|session| extract_from(engine, session))
}

fn extract_from(engine: &Engine, session: &Session) -> Result<()> {
    let store = &engine.store;
    let stored = store.read(|db| store::signals::revisable(db, session.id))?;
    let mut stale: HashMap<SignalId, Signal> = stored.into_iter().map(|it| (it.id.clone(), it)).collect();
    let name = format!("{}\n{}", session.project.identity.display(), session.client_id);
    let (checkout, user_bias) =
        (session.project.checkout.to_string_lossy(), store.read(|db| engine.user_bias(db))?);
    let (library, mut seen) = (store.read(|db| engine.library(db, &session.project))?, HashSet::new());
    for skip in (0..).step_by(WINDOW as usize) {
        let events = store.read(|db| events::of_session(db, session.id, skip, WINDOW))?;
        let attempts = signals::attempts(&events);
        let mut found = signals::detect(&Timeline {
            name: &name,
            checkout: &checkout,
            events: &events,
            attempts: &attempts,
            user_bias: &user_bias,
            rules: &library.rules,
        });
        found.retain(|signal| {
            seen.insert(signal.id.clone()) && stale.remove(&signal.id).as_ref() != Some(signal)
        });
        if found.iter().any(|signal| matches!(signal.kind, SignalKind::Recovery | SignalKind::Deprecation)) {
            engine.tell_watcher(Activity::Learnt(session.project.checkout.clone()));
        }
        if found.iter().any(|signal| signal.kind == SignalKind::Lapse)
            || events.iter().rev().take(50).any(|event| matches!(event.what, Happening::Breach { .. }))
        {
            hold(&engine.unsettled).insert(session.project.checkout.clone());
        }
        for slice in found.chunks(SLICE) {
            store
                .write(|db| slice.iter().try_for_each(|signal| store::signals::save(db, session, signal)))?;
        }
        if events.len() < WINDOW as usize {
            break;
        }
    }
    store.write(|db| {
        stale.keys().try_for_each(|id| store::signals::withdraw(db, id))?;
        sessions::mark_extracted(db, session.id)
    })
}
