//! Expiry. It runs from ingestion, so imported history gets its full time too.

use std::io::Write;

use anyhow::Result;
use evo_core::model::Time;
use serde::{Deserialize, Serialize};

use super::sql::{column, first, one, params, run};
use super::{Db, export};

/// About as much as can be deleted in a few milliseconds.
const SLICE: u32 = 200;

#[derive(Clone, Copy)]
pub struct Cutoffs {
    pub events: Time,
    pub history: Time,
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
        events: one(db, "SELECT count(*) FROM events WHERE id < ?1", params![first_kept(db, cutoffs)?])?,
        signals: one(db, &signals, params![cutoffs.events, cutoffs.history])?,
    })
}

/// Ids follow ingestion, so the expired events are those below one id.
pub fn first_kept(db: &Db, cutoffs: Cutoffs) -> Result<i64> {
    let sql = "SELECT id FROM events WHERE ingested_at >= ?1 ORDER BY id LIMIT 1";
    match first(db, sql, params![cutoffs.events], column)? {
        Some(id) => Ok(id),
        None => one(db, "SELECT coalesce(max(id), 0) + 1 FROM events", params![]),
    }
}

pub fn archive(db: &Db, cutoffs: Cutoffs, out: &mut dyn Write) -> Result<()> {
    export::events(db, "events.id < ?1", params![first_kept(db, cutoffs)?], out)?;
    let old_signals = format!("signals.{OLD_SIGNALS}");
    export::signals(db, &old_signals, params![cutoffs.events, cutoffs.history], out)
}

/// Expires one slice of the events below `first_kept`, and tells whether there may be more.
pub fn expire_events(db: &Db, first_kept: i64) -> Result<bool> {
    let end: i64 =
        one(db, "SELECT min(coalesce(min(id), 0) + ?2, ?1) FROM events", params![first_kept, SLICE])?;
    run(
        db,
        "INSERT INTO tallies SELECT session, kind, count(*) FROM events NOT INDEXED WHERE id < ?1 GROUP BY session, kind
         ON CONFLICT DO UPDATE SET count = count + excluded.count",
        params![end],
    )?;
    run(
        db,
        "INSERT OR IGNORE INTO retired_keys SELECT key, occurrence FROM events WHERE id < ?1",
        params![end],
    )?;
    Ok(run(db, "DELETE FROM events WHERE id < ?1", params![end])? > 0 && end < first_kept)
}

/// Proposals keep their own copy of the evidence, and do not expire. Nor does what a rule's record counts.
pub fn expire_history(db: &Db, cutoffs: Cutoffs) -> Result<()> {
    run(db, &format!("DELETE FROM signals WHERE {OLD_SIGNALS}"), params![cutoffs.events, cutoffs.history])?;
    super::links::expire_candidates(db, cutoffs.history)?;
    super::remarks::expire(db)?;
    run(db, "DELETE FROM transcripts WHERE active_at < ?1", params![cutoffs.history])?;
    run(
        db,
        "DELETE FROM insights WHERE unixepoch(body ->> '$.insights.at') * 1000 < ?1",
        params![cutoffs.history],
    )
    .map(drop)
}
