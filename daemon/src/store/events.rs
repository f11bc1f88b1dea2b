use anyhow::Result;
use rusqlite::{Row, params};

use super::{Db, Json, ProjectId, SessionId, all, body, column, first, one, run};
use crate::model::{Event, EventId, Happening, Time};

fn event(row: &Row) -> rusqlite::Result<Event> {
    let id = EventId { key: row.get("key")?, occurrence: row.get("occurrence")? };
    Ok(Event { id, at: row.get("at")?, what: body(row)? })
}

/// An event that is already stored.
pub struct Known {
    pub session: SessionId,
    pub what: Happening,
}

pub fn find(db: &Db, id: EventId) -> Result<Option<Known>> {
    let sql = "SELECT session, body FROM events WHERE key = ?1 AND occurrence = ?2";
    first(db, sql, params![id.key, id.occurrence], |row| Ok(Known { session: row.get(0)?, what: body(row)? }))
}

pub fn is_retired(db: &Db, id: EventId) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM retired_keys WHERE key = ?1 AND occurrence = ?2)";
    one(db, sql, params![id.key, id.occurrence])
}

/// Which occurrence of its key a prompt from a hook is. A retry gets the one that it had before.
pub fn occurrence_of(db: &Db, key: [u8; 16], delivery: &str) -> Result<u32> {
    let sql = "SELECT coalesce(
        (SELECT occurrence FROM events WHERE delivery = ?2),
        (SELECT occurrence + 1 FROM events WHERE key = ?1 AND delivery IS NOT NULL ORDER BY occurrence DESC LIMIT 1),
        0)";
    one(db, sql, params![key, delivery])
}

pub fn insert(db: &Db, session: SessionId, event: &Event, delivery: Option<&str>) -> Result<()> {
    let Event { id, at, what } = event;
    run(
        db,
        "INSERT INTO events (session, key, occurrence, delivery, kind, at, ingested_at, body)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        params![session, id.key, id.occurrence, delivery, what.kind(), at, Time::now(), Json(what)],
    )
    .map(drop)
}

pub fn enrich(db: &Db, id: EventId, what: &Happening, delivery: Option<&str>) -> Result<()> {
    let sql = "UPDATE events SET kind = ?3, body = ?4, delivery = coalesce(delivery, ?5)
               WHERE key = ?1 AND occurrence = ?2";
    run(db, sql, params![id.key, id.occurrence, what.kind(), Json(what), delivery]).map(drop)
}

/// A stretch of the session, in the order of time.
pub fn of_session(db: &Db, session: SessionId, skip: u32, take: u32) -> Result<Vec<Event>> {
    let sql = "SELECT * FROM events WHERE session = ?1 ORDER BY at, id LIMIT ?3 OFFSET ?2";
    all(db, sql, params![session, skip, take], event)
}

/// The session's last events, in the order of time.
pub fn latest(db: &Db, session: SessionId, take: u32) -> Result<Vec<Event>> {
    let sql = "SELECT * FROM events WHERE session = ?1 ORDER BY at DESC, id DESC LIMIT ?2";
    Ok(all(db, sql, params![session, take], event)?.into_iter().rev().collect())
}

/// The project's newest prompt by the user, and the client's id for its session.
pub fn last_prompt(db: &Db, project: ProjectId) -> Result<Option<(Event, String)>> {
    let sql = "SELECT events.*, client_id FROM sessions JOIN events ON session = sessions.id
               WHERE project = ?1 AND kind = 'prompt' AND body ->> 'author' = 'user'
               ORDER BY at DESC, events.id DESC LIMIT 1";
    first(db, sql, [project], |row| Ok((event(row)?, row.get("client_id")?)))
}

pub fn count(db: &Db) -> Result<u32> {
    one(db, "SELECT count(*) FROM events", [])
}

pub fn last_ingested(db: &Db) -> Result<Option<Time>> {
    first(db, "SELECT ingested_at FROM events ORDER BY id DESC LIMIT 1", [], column)
}
