//! Storing and finding signals, and how far each has been reviewed.

use anyhow::Result;
use evo_core::model::{Conversation, Filed, Review, Signal, SignalId, SignalKind, Time};
use evo_workspace::clock;

use super::sessions::Session;
use super::sql::{Json, Row, all, body, first, one, params, run};
use super::{Db, ProjectId, SessionId};

macro_rules! select_signals {
    ($rest:literal) => {
        concat!(
            "SELECT body, client_id, coalesce(origin, session) FROM signals JOIN sessions ON sessions.id = session ",
            $rest
        )
    };
}

fn filed(row: &Row) -> Result<Filed> {
    Ok(Filed { signal: body(row)?, session: row.get(1)?, conversation: Conversation(row.get(2)?) })
}

/// The session's signals that detection may still change: the open ones whose events have not expired.
pub fn revisable(db: &Db, session: SessionId) -> Result<Vec<Signal>> {
    let sql = "SELECT body FROM signals WHERE session = ?1 AND review = 'open' AND kind != 'pitfall' AND at >= (SELECT min(at) FROM events WHERE session = ?1)";
    all(db, sql, params![session], body)
}

/// A signal that is already there keeps its review.
pub fn save(db: &Db, session: &Session, signal: &Signal) -> Result<()> {
    let Signal { id, kind, score, at, .. } = signal;
    let name: &str = kind.into();
    run(
        db,
        "INSERT INTO signals (id, project, session, kind, teaches, score, at, ingested_at, body)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT DO UPDATE SET kind = ?4, teaches = ?5, score = ?6, at = ?7, body = ?9 WHERE review = 'open'",
        params![id, session.project_id, session.id, name, kind.teaches(), score, at, clock::now(), Json(signal)],
    )
    .map(drop)
}

pub fn withdraw(db: &Db, id: &SignalId) -> Result<()> {
    run(db, "DELETE FROM signals WHERE id = ?1 AND review = 'open'", params![id]).map(drop)
}

pub fn find(db: &Db, project: ProjectId, id: &str) -> Result<Option<Filed>> {
    first(db, select_signals!("WHERE signals.project = ?1 AND signals.id = ?2"), params![project, id], filed)
}

/// The best open signals among those that teach, or among those that only inform.
pub fn open(db: &Db, project: ProjectId, teaching: bool, limit: u32) -> Result<Vec<Filed>> {
    let sql = select_signals!(
        "WHERE signals.project = ?1 AND review = 'open' AND teaches = ?2
         ORDER BY score DESC, signals.rowid DESC LIMIT ?3"
    );
    all(db, sql, params![project, teaching, limit], filed)
}

pub fn pending(db: &Db, project: ProjectId) -> Result<u32> {
    one(
        db,
        "SELECT count(*) FROM signals WHERE project = ?1 AND review = 'open' AND teaches = 1",
        params![project],
    )
}

pub fn set_review(db: &Db, id: &str, review: Review) -> Result<()> {
    run(db, "UPDATE signals SET review = ?2 WHERE id = ?1", params![id, review]).map(drop)
}

pub fn begin_analysis(db: &Db, project: ProjectId, covered: &[SignalId]) -> Result<i64> {
    let sql = "INSERT INTO analyses (project, started_at, signals) VALUES (?1, ?2, ?3) RETURNING id";
    one(db, sql, params![project, clock::now(), Json(covered)])
}

/// Settles what the analysis covered. `false` if the project has no such analysis.
pub fn finish_analysis(db: &Db, project: ProjectId, analysis: i64, keep: &[SignalId]) -> Result<bool> {
    let sql = "DELETE FROM analyses WHERE project = ?1 AND id = ?2 RETURNING started_at, signals";
    let read = |row: &Row| Ok((row.get::<Time>(0)?, row.get::<String>(1)?));
    let Some((started_at, covered)) = first(db, sql, params![project, analysis], read)? else {
        return Ok(false);
    };
    run(
        db,
        "UPDATE signals SET review = 'reviewed' WHERE review = 'open' AND id IN (SELECT value FROM json_each(?1) EXCEPT SELECT value FROM json_each(?2))",
        params![covered, serde_json::to_string(keep)?],
    )?;
    run(
        db,
        "UPDATE projects SET analysed_at = max(analysed_at, ?2) WHERE id = ?1",
        params![project, started_at],
    )?;
    Ok(true)
}

pub fn pending_in(db: &Db, session: SessionId) -> Result<u32> {
    one(
        db,
        "SELECT count(*) FROM signals WHERE session = ?1 AND review = 'open' AND teaches = 1",
        params![session],
    )
}

pub fn open_in(db: &Db, session: SessionId, teaching: bool, limit: u32) -> Result<Vec<Filed>> {
    let sql = select_signals!(
        "WHERE session = ?1 AND review = 'open' AND teaches = ?2 ORDER BY score DESC LIMIT ?3"
    );
    all(db, sql, params![session, teaching, limit], filed)
}

/// The user's words that proposals have rested on, the latest first, with whether they said yes.
pub fn verdicts(db: &Db) -> Result<Vec<(String, bool)>> {
    let sql = "SELECT value ->> 'quote', state = 'accepted' FROM proposals, json_each(body, '$.evidence')
               WHERE state IN ('accepted', 'rejected') AND value ->> 'kind' IN ('correction', 'instruction', 'candidate')
               ORDER BY decided_at DESC LIMIT 100";
    all(db, sql, params![], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// The latest of one kind, reviewed or not.
pub fn of_kind(db: &Db, project: ProjectId, kind: SignalKind) -> Result<Vec<Signal>> {
    let sql = "SELECT body FROM signals WHERE project = ?1 AND kind = ?2 ORDER BY at DESC LIMIT 200";
    all(db, sql, params![project, <&str>::from(kind)], body)
}

/// What the user asked to have remembered and has not reviewed, the latest first.
pub fn notes(db: &Db, project: ProjectId) -> Result<Vec<Signal>> {
    let sql =
        "SELECT body FROM signals INDEXED BY signals_by_kind WHERE project = ?1 AND kind = 'instruction'
               AND review = 'open' AND body ->> 'is_note' ORDER BY at DESC LIMIT 10";
    all(db, sql, params![project], body)
}

/// What could become a principle, the best first.
pub fn pool(db: &Db, project: ProjectId) -> Result<Vec<Filed>> {
    all(
        db,
        select_signals!(
            "WHERE signals.project = ?1 AND teaches AND review IN ('open', 'reviewed', 'accepted') ORDER BY score DESC LIMIT 2000"
        ),
        params![project],
        filed,
    )
}

/// What a change rests on stays as it is.
pub fn prune(db: &Db, id: &SignalId) -> Result<()> {
    run(
        db,
        "UPDATE signals SET review = ?2 WHERE id = ?1 AND review != 'accepted'",
        params![id, Review::Pruned],
    )
    .map(drop)
}

/// The latest of those on which no change rests.
pub fn missed_triggers(db: &Db, project: ProjectId) -> Result<Vec<Signal>> {
    let sql = "SELECT body FROM signals WHERE project = ?1 AND kind = 'missed_trigger' AND review != 'accepted' ORDER BY at DESC LIMIT 200";
    all(db, sql, params![project], body)
}

/// Reviewed or not, in order of time.
pub fn of_session(db: &Db, session: SessionId) -> Result<Vec<Signal>> {
    all(db, "SELECT body FROM signals WHERE session = ?1 ORDER BY at", params![session], body)
}
