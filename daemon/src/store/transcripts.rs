//! The logs that the daemon follows, and the token usage found in them.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_clients::Agent;
use evo_clients::transcript::Cursor;
use evo_core::model::{Time, Tokens, Usage};
use evo_workspace::clock;

use super::sql::{Json, all, first, params, path_text, run};
use super::{Db, SessionId};

pub struct Followed {
    pub path: PathBuf,
    pub agent: &'static Agent,
    pub cursor: Cursor,
    /// The file's length when it was last read.
    pub length: u64,
}

/// `session` is the client's id, where it is known.
pub fn follow(db: &Db, path: &Path, agent: &'static Agent, session: Option<&str>) -> Result<()> {
    let sql = "INSERT INTO transcripts (path, format, client_id, active_at) VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET active_at = ?4";
    run(db, sql, params![path_text(path), Json(agent), session, clock::now()]).map(drop)
}

pub fn active_since(db: &Db, since: Time) -> Result<Vec<Followed>> {
    all(
        db,
        "SELECT path, format, cursor, length FROM transcripts WHERE active_at >= ?1",
        params![since],
        |row| {
            let (Json(agent), Json(cursor)) = (row.get(1)?, row.get(2)?);
            Ok(Followed { path: row.get(0)?, agent, cursor, length: row.get::<i64>(3)? as u64 })
        },
    )
}

pub fn mark_read(db: &Db, path: &Path, cursor: &Cursor, length: u64) -> Result<()> {
    let sql = "UPDATE transcripts SET cursor = ?2, length = ?3 WHERE path = ?1";
    run(db, sql, params![path_text(path), Json(cursor), length as i64]).map(drop)
}

/// From the session's first paused event to its last, as an earlier release noted them.
pub fn pause(db: &Db, client_id: &str) -> Result<Option<RangeInclusive<Time>>> {
    first(db, "SELECT first, last FROM pauses WHERE client_id = ?1", params![client_id], |row| {
        Ok(row.get(0)?..=row.get(1)?)
    })
}

pub fn record_usage(db: &Db, session: SessionId, usage: &Usage) -> Result<()> {
    let Tokens { input, output, cache_read, cache_write } = usage.tokens;
    let sql = "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET output = ?6 WHERE output < ?6";
    run(db, sql, params![usage.key, session, usage.at, usage.skill, input, output, cache_read, cache_write])
        .map(drop)
}

/// The time and the new tokens of each of the model's messages.
pub fn spent(db: &Db, session: SessionId) -> Result<Vec<(Time, u32)>> {
    let sql = "SELECT at, min(input + output + cache_write, 4294967295) FROM usage WHERE session = ?1";
    all(db, sql, params![session], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// Notes a log that was read whole, without following it.
pub fn mark_imported(
    db: &Db,
    path: &Path,
    agent: &'static Agent,
    cursor: &Cursor,
    length: u64,
) -> Result<()> {
    // A session that was forgotten or is excluded leaves no trace, not even its log's name.
    let sql = "INSERT INTO transcripts (path, format, client_id, active_at, cursor, length)
               SELECT ?1, ?2, ?3, 0, ?4, ?5 WHERE EXISTS (SELECT 1 FROM sessions WHERE client_id = ?3)
               ON CONFLICT DO UPDATE SET cursor = ?4, length = ?5";
    run(db, sql, params![path_text(path), Json(agent), cursor.session(), Json(cursor), length as i64])
        .map(drop)
}

/// The file's length when it was last read.
pub fn length_read(db: &Db, path: &Path) -> Result<Option<u64>> {
    first(db, "SELECT length FROM transcripts WHERE path = ?1", params![path_text(path)], |row| {
        Ok(row.get::<i64>(0)? as u64)
    })
}

/// The client's id for the session of a log that has been read.
pub fn session_of(db: &Db, path: &Path) -> Result<Option<String>> {
    let sql =
        "SELECT client_id FROM transcripts JOIN sessions USING (client_id) WHERE path = ?1 AND length > 0";
    first(db, sql, params![path_text(path)], |row| row.get(0))
}

/// Each session of the project with the logs that its hooks named. Its own comes after those of its subagents.
pub fn named_by_hooks(db: &Db, identity: &Path) -> Result<Vec<(String, PathBuf)>> {
    let sql = "SELECT client_id, path FROM transcripts JOIN sessions USING (client_id) JOIN projects ON projects.id = project
        WHERE identity = ?1 AND sessions.agent = 'claude-code' ORDER BY length(path) DESC";
    all(db, sql, params![path_text(identity)], |row| Ok((row.get(0)?, row.get(1)?)))
}
