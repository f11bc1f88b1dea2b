//! Storing and finding signals. One is open while it counts towards the offer to evolve.

use anyhow::Result;
use evo_core::model::{Conversation, Filed, Signal, SignalId, SignalKind, Time};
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
    let sql = "SELECT body FROM signals WHERE session = ?1 AND is_open = 1 AND kind != 'pitfall' AND at >= (SELECT min(at) FROM events WHERE session = ?1)";
    all(db, sql, params![session], body)
}

/// A signal that is already there stays as it is once it is closed.
pub fn save(db: &Db, session: &Session, signal: &Signal) -> Result<()> {
    let Signal { id, kind, score, at, .. } = signal;
    let name: &str = kind.into();
    run(
        db,
        "INSERT INTO signals (id, project, session, kind, teaches, score, at, ingested_at, body)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
         ON CONFLICT DO UPDATE SET kind = ?4, teaches = ?5, score = ?6, at = ?7, body = ?9 WHERE is_open = 1",
        params![
            id,
            session.project_id,
            session.id,
            name,
            kind.teaches(),
            score,
            at,
            clock::now(),
            Json(signal)
        ],
    )
    .map(drop)
}

pub fn withdraw(db: &Db, id: &SignalId) -> Result<()> {
    run(db, "DELETE FROM signals WHERE id = ?1 AND is_open = 1", params![id]).map(drop)
}

pub fn find(db: &Db, project: ProjectId, id: &str) -> Result<Option<Filed>> {
    first(db, select_signals!("WHERE signals.project = ?1 AND signals.id = ?2"), params![project, id], filed)
}

/// The best open signals among those that teach, or among those that only inform.
pub fn open(db: &Db, project: ProjectId, teaching: bool, limit: u32) -> Result<Vec<Filed>> {
    let sql = select_signals!(
        "WHERE signals.project = ?1 AND is_open = 1 AND teaches = ?2
         ORDER BY score DESC, signals.rowid DESC LIMIT ?3"
    );
    all(db, sql, params![project, teaching, limit], filed)
}

pub fn pending(db: &Db, project: ProjectId) -> Result<u32> {
    one(
        db,
        "SELECT count(*) FROM signals WHERE project = ?1 AND is_open = 1 AND teaches = 1",
        params![project],
    )
}

/// A decision on a proposal that cites it has dealt with it.
pub fn close(db: &Db, id: &str) -> Result<()> {
    run(db, "UPDATE signals SET is_open = 0 WHERE id = ?1", params![id]).map(drop)
}

/// Closes those that no page of a pass will show, in the project or in one session.
pub fn close_unlisted(db: &Db, project: ProjectId, session: Option<SessionId>) -> Result<()> {
    let sql =
        "UPDATE signals SET is_open = 0 WHERE project = ?1 AND is_open = 1 AND (?2 IS NULL OR session = ?2)
        AND NOT EXISTS (SELECT 1 FROM remarks WHERE signal = signals.id AND NOT is_reviewed)";
    run(db, sql, params![project, session]).map(drop)
}

/// What was noticed lately beside words and recoveries, the strongest first.
pub fn background(
    db: &Db,
    project: ProjectId,
    session: Option<SessionId>,
    since: Time,
) -> Result<Vec<Signal>> {
    let sql = "SELECT body FROM signals WHERE project = ?1 AND (?2 IS NULL OR session = ?2) AND at >= ?3
        AND kind NOT IN ('correction', 'instruction', 'candidate', 'recovery', 'site') ORDER BY score DESC, at DESC LIMIT 200";
    all(db, sql, params![project, session, since], body)
}

pub fn pending_in(db: &Db, session: SessionId) -> Result<u32> {
    one(
        db,
        "SELECT count(*) FROM signals WHERE session = ?1 AND is_open = 1 AND teaches = 1",
        params![session],
    )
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
               AND is_open = 1 AND body ->> 'is_note' ORDER BY at DESC LIMIT 10";
    all(db, sql, params![project], body)
}

/// The latest of those on which no change rests.
pub fn missed_triggers(db: &Db, project: ProjectId) -> Result<Vec<Signal>> {
    let sql = "SELECT body FROM signals WHERE project = ?1 AND kind = 'missed_trigger' 
        AND id NOT IN (SELECT value ->> 'id' FROM proposals, json_each(proposals.body, '$.evidence') WHERE state = 'accepted') ORDER BY at DESC LIMIT 200";
    all(db, sql, params![project], body)
}

/// Reviewed or not, in order of time.
pub fn of_session(db: &Db, session: SessionId) -> Result<Vec<Signal>> {
    all(db, "SELECT body FROM signals WHERE session = ?1 ORDER BY at", params![session], body)
}
