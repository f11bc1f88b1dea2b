//! Extracting the signals of a session that has new events.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use evo_core::measure::subject::Subject;
use evo_core::model::{Event, Happening, Review, Signal, SignalId, SignalKind};
use evo_core::signals::{Timeline, attempts, detect};

use crate::engine::{Engine, Scope};
use crate::measuring::{OnTrial, on_trial};
use crate::snapshot::Snapshot;
use crate::store::events::{self, Position};
use crate::store::sessions::{self, Session};
use crate::store::{Db, signals};
use crate::watch::checkouts::Activity;

/// Detectors see this many events at a time, which bounds the memory that a long session takes.
const WINDOW: u32 = 5_000;
const SIGNALS_A_TRANSACTION: usize = 100;

pub fn extract(engine: &Engine, session: &Session) -> Result<()> {
    let store = &engine.store;
    let stored = store.read(|db| signals::revisable(db, session.id))?;
    let mut not_found_again: HashMap<SignalId, Signal> =
        stored.into_iter().map(|it| (it.id.clone(), it)).collect();
    let name = format!("{}\n{}", session.project.identity.display(), session.client_id);
    let checkout = session.project.checkout.to_string_lossy();
    let user_bias = store.read(|db| engine.user_bias(db))?;
    let Snapshot { lessons, rules, .. } = engine.snapshots.current(&session.project)?;
    let trials = on_trial(
        &Scope { engine, project: session.project.clone(), id: session.project_id },
        &lessons.trials,
    )?;
    let trials: Vec<Subject> = trials.iter().map(OnTrial::subject).collect();

    let (mut position, mut seen) = (Position::START, HashSet::new());
    loop {
        let events = store.read(|db| events::of_session(db, session.id, &mut position, WINDOW))?;
        let mut changed = detect(&Timeline {
            name: &name,
            checkout: &checkout,
            events: &events,
            attempts: &attempts(&events),
            user_bias: &user_bias,
            rules: &rules,
        });
        changed.retain(|signal| {
            seen.insert(signal.id.clone()) && not_found_again.remove(&signal.id).as_ref() != Some(signal)
        });
        wake_dependants(engine, &session.project.checkout, &changed, &events);
        for slice in changed.chunks(SIGNALS_A_TRANSACTION) {
            store.write(|db| slice.iter().try_for_each(|signal| save(db, session, signal, &trials)))?;
        }
        if events.len() < WINDOW as usize {
            break;
        }
    }
    store.write(|db| {
        not_found_again.keys().try_for_each(|id| signals::withdraw(db, id))?;
        sessions::mark_extracted(db, session.id)
    })
}

/// A correction that asks for a rule on trial is that trial's data, and nothing new to learn from.
fn save(db: &Db, session: &Session, signal: &Signal, trials: &[Subject]) -> Result<()> {
    signals::save(db, session, signal)?;
    if trials.iter().any(|trial| trial.since <= signal.at && trial.is_asked_for_by(signal)) {
        signals::set_review(db, &signal.id.0, Review::Reviewed)?;
    }
    Ok(())
}

/// A recovery can show that an instruction is stale, a lapse can make a lesson stricter, and a waiver narrower.
fn wake_dependants(engine: &Engine, checkout: &Path, changed: &[Signal], events: &[Event]) {
    let has = |kind| changed.iter().any(|signal| signal.kind == kind);
    if has(SignalKind::Recovery) || has(SignalKind::Deprecation) {
        engine.tell_checkout_watcher(Activity::Learnt(checkout.to_owned()));
    }
    let has_fresh_breach = events
        .iter()
        .rev()
        .take(50)
        .any(|event| matches!(event.what, Happening::Breach { .. } | Happening::Waived { .. }));
    if has(SignalKind::Lapse) || has_fresh_breach {
        engine.lapsed.lock().insert(checkout.to_owned());
    }
}
