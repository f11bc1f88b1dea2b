//! The work that is kept off the hooks' path: draining the spool and extracting signals.

use std::collections::{HashMap, HashSet};
use std::fs;

use anyhow::Result;
use skill_evo_hook::frame::Frame;
use skill_evo_hook::spool;

use super::{Engine, hold, hook, status};
use crate::capture::Skip;
use crate::model::{Signal, SignalId, Time};
use crate::signals::{self, Timeline};
use crate::store::sessions::Session;
use crate::store::{self, Db, counters, events, sessions};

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
    let _only_one = hold(&engine.catching_up);
    if let Err(error) = drain_spool(engine).and_then(|()| extract(engine)) {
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
        let lost = crate::text::counted(lost, "event");
        status::leave_notice(
            &engine.home,
            &format!("{lost} found no room in the spool while the daemon was away"),
        );
    }
    let _ = fs::remove_file(engine.home.overflow());
    Ok(())
}

fn extract(engine: &Engine) -> Result<()> {
    for session in engine.store.write(sessions::take_dirty)? {
        let stored = engine.store.read(|db| store::signals::revisable(db, session.id))?;
        let mut stale: HashMap<SignalId, Signal> = stored.into_iter().map(|it| (it.id.clone(), it)).collect();
        let mut found = detect(engine, &session)?;
        found.retain(|signal| stale.remove(&signal.id).as_ref() != Some(signal));
        for slice in found.chunks(SLICE) {
            engine
                .store
                .write(|db| slice.iter().try_for_each(|signal| store::signals::save(db, &session, signal)))?;
        }
        engine.store.write(|db| {
            stale.keys().try_for_each(|id| store::signals::withdraw(db, id))?;
            sessions::mark_extracted(db, session.id)
        })?;
    }
    Ok(())
}

fn detect(engine: &Engine, session: &Session) -> Result<Vec<Signal>> {
    let name = format!("{}\n{}", session.project.identity.display(), session.client_id);
    let checkout = session.project.checkout.to_string_lossy();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for skip in (0..).step_by(WINDOW as usize) {
        let events = engine.store.read(|db| events::of_session(db, session.id, skip, WINDOW))?;
        let signals = signals::detect(&Timeline { name: &name, checkout: &checkout, events: &events });
        found.extend(signals.into_iter().filter(|signal| seen.insert(signal.id.clone())));
        if events.len() < WINDOW as usize {
            break;
        }
    }
    Ok(found)
}
