//! Expiry. It runs from ingestion, so imported history gets its full time too.

use std::io::Write;
use std::ops::RangeInclusive;

use anyhow::Result;
use evo_core::model::Time;
use serde::{Deserialize, Serialize};

use super::sql::{first, one, params, run};
use super::{Db, export};

/// About as much as can be deleted in a few milliseconds.
pub const SLICE: usize = 200;

#[derive(Clone, Copy)]
pub struct Cutoffs {
    pub events: Time,
    pub history: Time,
    /// So many of each project's prompts that no pass has read outlive their events.
    pub unread_prompts: u32,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expired {
    pub events: u32,
    pub signals: u32,
}

/// Low-ranked prompts are raw text rather than something derived, and go with the events.
const OLD_SIGNALS: &str = "ingested_at < iif(kind = 'candidate', ?1, ?2)";

pub fn count(db: &Db, cutoffs: Cutoffs) -> Result<Expired> {
    let signals = format!("SELECT count(*) FROM signals WHERE {OLD_SIGNALS}");
    Ok(Expired {
        events: one(db, "SELECT count(*) FROM events WHERE ingested_at < ?1", params![cutoffs.events])?,
        signals: one(db, &signals, params![cutoffs.events, cutoffs.history])?,
    })
}

/// The ids among which the expired events are. A wrong clock may have left younger ones between them.
pub fn expired_ids(db: &Db, cutoffs: Cutoffs) -> Result<RangeInclusive<i64>> {
    let sql = "SELECT coalesce(min(id), 1), coalesce(max(id), 0) FROM events WHERE ingested_at < ?1";
    Ok(first(db, sql, params![cutoffs.events], |row| Ok(row.get(0)?..=row.get(1)?))?
        .unwrap_or(RangeInclusive::new(1, 0)))
}

pub fn archive(db: &Db, cutoffs: Cutoffs, out: &mut dyn Write) -> Result<()> {
    export::events(db, "events.ingested_at < ?1", params![cutoffs.events], out)?;
    let old_signals = format!("signals.{OLD_SIGNALS}");
    export::signals(db, &old_signals, params![cutoffs.events, cutoffs.history], out)
}

/// Expires those among one slice of ids. What they were is counted, and each skill's uses apart.
pub fn expire_events(db: &Db, cutoffs: Cutoffs, first_id: i64) -> Result<()> {
    let expired =
        format!("FROM events NOT INDEXED WHERE id >= ?1 AND id < ?1 + {SLICE} AND ingested_at < ?2");
    let add_up = "ON CONFLICT DO UPDATE SET count = count + excluded.count";
    let steps = [
        format!("INSERT INTO tallies SELECT session, kind, count(*) {expired} GROUP BY 1, 2 {add_up}"),
        format!(
            "INSERT INTO tallies SELECT session, 'skill ' || (body ->> 'name'), count(*) {expired}
             AND kind = 'skill' AND body ->> 'outcome' = 'ok' GROUP BY 1, 2 {add_up}"
        ),
        format!("INSERT OR IGNORE INTO retired_keys SELECT key, occurrence {expired}"),
        format!("DELETE {expired}"),
    ];
    steps.iter().try_for_each(|sql| run(db, sql, params![first_id, cutoffs.events]).map(drop))
}

/// Proposals keep their own copy of the evidence, and do not expire. Nor does what a rule's record counts.
/// Returns whether anything went.
pub fn expire_history(db: &Db, cutoffs: Cutoffs) -> Result<bool> {
    let changes_before = db.total_changes();
    run(db, &format!("DELETE FROM signals WHERE {OLD_SIGNALS}"), params![cutoffs.events, cutoffs.history])?;
    super::links::expire_candidates(db, cutoffs.history)?;
    super::remarks::expire(db, cutoffs.unread_prompts)?;
    super::runs::expire(db, cutoffs.history)?;
    // A log that was only imported has no such time. Its row keeps it from being read again.
    run(db, "DELETE FROM transcripts WHERE active_at BETWEEN 1 AND ?1", params![cutoffs.history])?;
    run(
        db,
        "DELETE FROM insights WHERE unixepoch(body ->> '$.insights.at') * 1000 < ?1",
        params![cutoffs.history],
    )?;
    Ok(db.total_changes() > changes_before)
}
