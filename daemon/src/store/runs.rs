//! The runs of each session.

use anyhow::Result;
use evo_core::model::{Run, Time};

use super::sql::{Json, all, body, column, first, params, run};
use super::{Db, ProjectId, SessionId};

/// Ratings stay with their runs.
pub fn replace(db: &Db, session: SessionId, runs: &[Run]) -> Result<()> {
    run(db, "UPDATE sessions SET needs_runs = 0 WHERE id = ?1", params![session])?;
    let starts: Vec<Time> = runs.iter().map(|it| it.at).collect();
    run(
        db,
        "DELETE FROM runs WHERE session = ?1 AND at NOT IN (SELECT value FROM json_each(?2))",
        params![session, Json(starts)],
    )?;
    let sql =
        "INSERT INTO runs VALUES (?1, ?2, NULL, ?3) ON CONFLICT DO UPDATE SET body = ?3 WHERE body != ?3";
    runs.iter().try_for_each(|it| run(db, sql, params![session, it.at, Json(it)]).map(drop))
}

/// Each with its conversation, from the latest session backwards.
pub fn since(db: &Db, project: ProjectId, from: Time, limit: u32) -> Result<Vec<(String, Run)>> {
    let sql = "SELECT coalesce((SELECT client_id FROM sessions AS first WHERE first.id = sessions.origin), client_id), rating, body
        FROM sessions CROSS JOIN runs ON session = sessions.id WHERE project = ?1 AND at >= ?2 ORDER BY started_at DESC LIMIT ?3";
    all(db, sql, params![project, from, limit], |row| {
        Ok((row.get(0)?, Run { rating: row.get(1)?, ..body(row)? }))
    })
}

/// A session's row stays for the rules' records. Its runs, which hold commands and files' text, do not.
pub fn expire(db: &Db, before: Time) -> Result<()> {
    let sql = "DELETE FROM runs WHERE session IN (SELECT id FROM sessions WHERE ingested_at < ?1
        AND NOT EXISTS (SELECT 1 FROM events WHERE events.session = sessions.id))";
    run(db, sql, params![before]).map(drop)
}

/// Rates the skill's latest run, and says when that was.
pub fn rate(db: &Db, project: ProjectId, skill: &str, stars: u8) -> Result<Option<Time>> {
    let sql = "UPDATE runs SET rating = ?3 WHERE (session, at) = (SELECT session, at FROM sessions CROSS JOIN runs ON session = sessions.id
        WHERE project = ?1 AND body ->> 'skill' = ?2 ORDER BY at DESC LIMIT 1) RETURNING at";
    first(db, sql, params![project, skill, stars], column)
}
