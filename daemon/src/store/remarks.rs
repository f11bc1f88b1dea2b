//! The remarks that a pass reads, and how far it has come.

use anyhow::Result;
use evo_core::model::{Conversation, Remark, RemarkId, SignalId, StoredRemark};
use evo_core::signals::recovery::replaced_line;

use super::sql::{Json, Row, all, body, first, params, run};
use super::{Db, ProjectId, SessionId};

/// The columns that `stored` reads, of `remarks` joined with `sessions`.
pub(super) const COLUMNS: &str = "remarks.id, remarks.body, client_id, coalesce(origin, session)";

macro_rules! note_review {
    () => {
        "UPDATE sessions SET is_reviewed = coalesce((SELECT min(is_reviewed) FROM remarks WHERE session = sessions.id), is_reviewed)"
    };
}

pub(super) fn stored(row: &Row) -> Result<StoredRemark> {
    Ok(StoredRemark {
        id: row.get(0)?,
        remark: body(row)?,
        session: row.get(2)?,
        conversation: Conversation(row.get(3)?),
    })
}

/// A remark keeps its id and its review. One that has turned out not to be the user's goes, with its links.
pub fn replace(db: &Db, session: SessionId, remarks: &[Remark]) -> Result<()> {
    let kept: Vec<&SignalId> = remarks.iter().map(|remark| &remark.signal).collect();
    let drop_others =
        "DELETE FROM remarks WHERE session = ?1 AND signal NOT IN (SELECT value FROM json_each(?2))
        AND at >= (SELECT min(at) FROM events WHERE session = ?1)";
    run(db, drop_others, params![session, Json(kept)])?;
    for remark in remarks {
        let values = params![session, remark.signal, remark.at, Json(remark)];
        // An upsert would use up an id each time, and ids are to stay short.
        if run(db, "UPDATE remarks SET session = ?1, at = ?3, body = ?4 WHERE signal = ?2", values)? == 0 {
            run(db, "INSERT INTO remarks (session, signal, at, body) VALUES (?1, ?2, ?3, ?4)", values)?;
        }
    }
    run(db, concat!(note_review!(), " WHERE id = ?1"), params![session]).map(drop)
}

/// The project's, or one session's. By session, and within each in the order of time.
pub fn unreviewed(db: &Db, project: ProjectId, session: Option<SessionId>) -> Result<Vec<StoredRemark>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM sessions CROSS JOIN remarks ON session = sessions.id
         WHERE project = ?1 AND (?2 IS NULL OR session = ?2) AND NOT remarks.is_reviewed ORDER BY started_at, sessions.id, at, remarks.id"
    );
    all(db, &sql, params![project, session], stored)
}

/// A cure is none once the command that failed has worked again.
pub fn close_outdated_recoveries(db: &Db, project: ProjectId) -> Result<()> {
    let unread = unreviewed(db, project, None)?;
    let mut recoveries = unread.iter().filter(|it| !it.remark.is_users_words()).peekable();
    let successes = recoveries
        .peek()
        .map(|_| super::events::last_successes(db, project))
        .transpose()?
        .unwrap_or_default();
    for StoredRemark { id, remark, .. } in recoveries {
        if replaced_line(&remark.text).and_then(|line| successes.get(line)).is_some_and(|at| *at > remark.at)
        {
            run(db, "UPDATE remarks SET is_reviewed = 1 WHERE id = ?1", params![id])?;
            super::signals::close(db, &remark.signal.0)?;
        }
    }
    Ok(())
}

pub fn find(db: &Db, project: ProjectId, id: RemarkId) -> Result<Option<StoredRemark>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM remarks JOIN sessions ON session = sessions.id WHERE remarks.id = ?2 AND project = ?1"
    );
    first(db, &sql, params![project, id], stored)
}

pub fn of_signal(db: &Db, signal: &str) -> Result<Option<StoredRemark>> {
    let sql =
        format!("SELECT {COLUMNS} FROM remarks JOIN sessions ON session = sessions.id WHERE signal = ?1");
    first(db, &sql, params![signal], stored)
}

pub fn mark_page(db: &Db, page: RemarkId, remarks: &[StoredRemark]) -> Result<()> {
    run(db, "UPDATE remarks SET page = NULL WHERE page = ?1", params![page])?;
    remarks.iter().try_for_each(|it| {
        run(db, "UPDATE remarks SET page = ?1 WHERE id = ?2", params![page, it.id]).map(drop)
    })
}

/// Settles the page's signals too. `false` if no such page has been given out.
pub fn finish_page(db: &Db, page: RemarkId) -> Result<bool> {
    let settle = "UPDATE signals SET is_open = 0 WHERE id IN (SELECT signal FROM remarks WHERE page = ?1)";
    run(db, settle, params![page])?;
    let finished = run(db, "UPDATE remarks SET is_reviewed = 1 WHERE page = ?1", params![page])?;
    run(
        db,
        concat!(note_review!(), " WHERE id IN (SELECT session FROM remarks WHERE page = ?1)"),
        params![page],
    )?;
    Ok(finished > 0)
}

/// Those whose events have expired and that nothing is linked to, but for each project's `unread` latest that no pass has read.
pub fn expire(db: &Db, unread: u32) -> Result<()> {
    let sql = "DELETE FROM remarks WHERE NOT EXISTS (SELECT 1 FROM links WHERE remark = remarks.id)
        AND NOT EXISTS (SELECT 1 FROM events WHERE events.session = remarks.session AND events.at = remarks.at)
        AND id NOT IN (SELECT id FROM (
            SELECT remarks.id, row_number() OVER (PARTITION BY project ORDER BY at DESC) AS place
            FROM remarks JOIN sessions ON sessions.id = session WHERE NOT remarks.is_reviewed
        ) WHERE place <= ?1)";
    run(db, sql, params![unread]).map(drop)
}

/// The texts of the project's latest.
pub fn latest_texts(db: &Db, project: ProjectId, limit: u32) -> Result<Vec<String>> {
    let sql = "SELECT body ->> 'text' FROM remarks JOIN sessions ON sessions.id = session WHERE project = ?1 ORDER BY remarks.id DESC LIMIT ?2";
    all(db, sql, params![project, limit], |row| row.get(0))
}
