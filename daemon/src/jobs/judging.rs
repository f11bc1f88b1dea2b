//! Bringing occasions up to date: with the new events of a session, and with a new check in all earlier sessions.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use evo_core::measure::judge::{Judge, SessionCalls};
use evo_core::model::{Fate, Occasion, RuleId};

use crate::store::sessions::{self, Session};
use crate::store::{ProjectId, Store, events, occasions, watches};

const RULES_A_TRANSACTION: usize = 100;

/// Returns the checkouts in which a check has been broken or waived.
pub fn catch_up(store: &Store, project: ProjectId) -> Result<BTreeSet<PathBuf>> {
    let mut watches = store.read(|db| watches::of_project(db, project))?;
    watches.sort_by_key(|it| !it.is_new);
    let new = watches.partition_point(|it| it.is_new);
    let changed = store.read(|db| sessions::to_judge(db, project, true))?;
    watches.truncate(if changed.is_empty() { new } else { watches.len() });
    let judges: Vec<(RuleId, Judge)> =
        watches.iter().map(|it| (it.rule.clone(), Judge::new(it.watch.clone()))).collect();

    if new > 0 {
        for session in store.read(|db| sessions::to_judge(db, project, false))? {
            judge(store, &session, &judges[..new])?;
        }
    }
    let mut lapsed = BTreeSet::new();
    for session in changed.into_iter().filter(|_| !judges.is_empty()) {
        lapsed.extend(judge(store, &session, &judges)?.then_some(session.project.checkout));
    }
    store.write(|db| {
        watches[..new].iter().try_for_each(|it| watches::mark_searched(db, project, &it.rule, &it.watch))?;
        sessions::mark_judged(db, project)
    })?;
    Ok(lapsed)
}

/// Returns whether it found a call that is new and did not keep its rule.
fn judge(store: &Store, session: &Session, judges: &[(RuleId, Judge)]) -> Result<bool> {
    let events = store.read(|db| events::whole_session(db, session.id))?;
    let Some(from) = events.first().map(|event| event.at) else { return Ok(false) };
    let checkout = session.project.checkout.to_string_lossy();
    let calls = SessionCalls::new(session.conversation, &checkout, &events);
    let stored = store.read(|db| occasions::of_session(db, session.id))?;

    let (mut changed, mut has_lapsed) = (Vec::new(), false);
    for (rule, judge) in judges {
        let found = judge.occasions(&calls);
        let known = stored.get(rule).map_or(&[][..], |all| &all[all.partition_point(|it| it.at < from)..]);
        if found != known {
            let lapses = |all: &[Occasion]| {
                all.iter()
                    .filter(|it| !matches!(it.fate, Fate::Kept | Fate::Cued | Fate::Done | Fate::Raised))
                    .count()
            };
            has_lapsed |= lapses(&found) > lapses(known);
            changed.push((rule, found));
        }
    }
    for slice in changed.chunks(RULES_A_TRANSACTION) {
        store.write(|db| {
            slice.iter().try_for_each(|(rule, found)| occasions::replace(db, session.id, rule, from, found))
        })?;
    }
    Ok(has_lapsed)
}
