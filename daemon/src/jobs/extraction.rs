//! Extracting the signals and the remarks of a session that has new events.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use evo_core::model::{Signal, SignalId, SignalKind};
use evo_core::signals::words::blames_claude;
use evo_core::signals::{Timeline, attempts, detect};

use crate::engine::Engine;
use crate::store::events::{self, Position};
use crate::store::sessions::{self, Session};
use crate::store::{remarks, signals};
use crate::watch::checkouts::Activity;

/// Detectors see this many events at a time, which bounds the memory that a long session takes.
const WINDOW: u32 = 5_000;
const SIGNALS_A_TRANSACTION: usize = 100;

pub fn extract(engine: &Engine, session: &Session) -> Result<()> {
    let store = &engine.store;
    update_signals(engine, session)?;
    let words = store.read(|db| events::words_of(db, session.id))?;
    let signals = store.read(|db| signals::of_session(db, session.id))?;
    let found =
        evo_core::pass::remarks::of_session(&words, &signals, &session.project.checkout.to_string_lossy());
    let prompts = words.iter().filter_map(|event| event.what.typed_prompt()).count();
    let corrections = signals.iter().filter(|signal| blames_claude(signal)).count();
    store.write(|db| {
        remarks::replace(db, session.id, &found)?;
        sessions::mark_extracted(db, session.id, prompts as u32, corrections as u32)
    })
}

fn update_signals(engine: &Engine, session: &Session) -> Result<()> {
    let store = &engine.store;
    let stored = store.read(|db| signals::revisable(db, session.id))?;
    let mut not_found_again: HashMap<SignalId, Signal> =
        stored.into_iter().map(|it| (it.id.clone(), it)).collect();
    let name =
        format!("{}\n{}", store.read(|db| sessions::seed(db, &session.project.identity))?, session.client_id);
    let checkout = session.project.checkout.to_string_lossy();
    let user_bias = store.read(|db| engine.user_bias(db))?;

    let (mut position, mut seen) = (Position::START, HashSet::new());
    loop {
        let events = store.read(|db| events::of_session(db, session.id, &mut position, WINDOW))?;
        let attempts = attempts(&events);
        let mut changed = detect(&Timeline {
            name: &name,
            checkout: &checkout,
            events: &events,
            attempts: &attempts,
            user_bias: &user_bias,
        });
        changed.retain(|signal| {
            seen.insert(signal.id.clone()) && not_found_again.remove(&signal.id).as_ref() != Some(signal)
        });
        for slice in changed.chunks(SIGNALS_A_TRANSACTION) {
            store.write(|db| slice.iter().try_for_each(|signal| signals::save(db, session, signal)))?;
        }
        // These can show that an instruction is stale.
        if changed.iter().any(|signal| matches!(signal.kind, SignalKind::Recovery | SignalKind::Deprecation))
        {
            engine.tell_checkout_watcher(Activity::Learnt(session.project.checkout.clone()));
        }
        if events.len() < WINDOW as usize {
            break;
        }
    }
    not_found_again.keys().try_for_each(|id| store.write(|db| signals::withdraw(db, id)))
}
