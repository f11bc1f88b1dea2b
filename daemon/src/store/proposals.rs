//! Proposals, the ledger of those that became changes, and the grants that let Claude apply one.

use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_core::model::{
    FileChange, Proposal, ProposalId, ProposalState, Proposer, Time, Transition, WrongState,
};
use evo_workspace::clock;
use evo_workspace::edit::revert::Recorded;

use super::sql::{Json, Row, all, body, column, first, one, params, path_text, run};
use super::{Db, ProjectId};

#[derive(Clone, Debug)]
pub struct Entry {
    pub proposal: Proposal,
    pub state: ProposalState,
    pub decided_at: Option<Time>,
}

fn entry(row: &Row) -> Result<Entry> {
    Ok(Entry { proposal: body(row)?, state: row.get("state")?, decided_at: row.get("decided_at")? })
}

/// The id that a new proposal has in this project. An earlier release stored it under the one that it comes with.
pub fn own_id(db: &Db, project: ProjectId, id: &ProposalId) -> Result<ProposalId> {
    Ok(if find(db, project, id)?.is_some() { id.clone() } else { id.in_project(project) })
}

pub fn save_waiting(db: &Db, project: ProjectId, proposal: &Proposal) -> Result<()> {
    if is_known(db, &proposal.id)? {
        advance(db, &proposal.id, Transition::File)?;
    }
    let sql =
        "INSERT INTO proposals (id, project, state, created_at, body) VALUES (?1, ?2, 'waiting', ?3, ?4)
               ON CONFLICT DO UPDATE SET body = ?4";
    run(db, sql, params![proposal.id, project, proposal.created_at, Json(proposal)]).map(drop)
}

/// The same edits may be needed again, after a revert say. They then get a new id, and the ledger keeps the first.
pub fn save_anew(db: &Db, project: ProjectId, proposal: &mut Proposal) -> Result<()> {
    proposal.id = own_id(db, project, &proposal.id)?;
    while find(db, project, &proposal.id)?.is_some_and(|it| it.state.after(Transition::File).is_none()) {
        proposal.id = proposal.id.successor();
    }
    save_waiting(db, project, proposal)
}

pub fn find(db: &Db, project: ProjectId, id: &ProposalId) -> Result<Option<Entry>> {
    first(db, "SELECT * FROM proposals WHERE project = ?1 AND id = ?2", params![project, id], entry)
}

/// Oldest first.
pub fn in_state(db: &Db, project: ProjectId, state: ProposalState) -> Result<Vec<Proposal>> {
    let sql = "SELECT body FROM proposals WHERE project = ?1 AND state = ?2 ORDER BY created_at, rowid";
    all(db, sql, params![project, state], body)
}

/// Those that have been accepted, undone or rejected, newest first.
pub fn ledger(db: &Db, project: ProjectId) -> Result<Vec<Entry>> {
    let sql = "SELECT * FROM proposals WHERE project = ?1 AND state IN ('accepted', 'undone', 'rejected')
               ORDER BY decided_at DESC, rowid DESC";
    all(db, sql, params![project], entry)
}

pub fn count_waiting(db: &Db) -> Result<u32> {
    one(db, "SELECT count(*) FROM proposals WHERE state = 'waiting'", params![])
}

/// The only way in which a proposal changes its state.
pub fn advance(db: &Db, id: &ProposalId, transition: Transition) -> Result<()> {
    let state: ProposalState = one(db, "SELECT state FROM proposals WHERE id = ?1", params![id])?;
    let next = state.after(transition).ok_or_else(|| WrongState::new(id, state))?;
    set_state(db, id, next, (next != ProposalState::Waiting).then(clock::now))
}

/// Outside `advance`, only to roll back a decision whose files could not be written.
pub fn set_state(db: &Db, id: &ProposalId, state: ProposalState, decided_at: Option<Time>) -> Result<()> {
    run(db, "DELETE FROM grants WHERE proposal = ?1", params![id])?;
    run(db, "UPDATE proposals SET state = ?2, decided_at = ?3 WHERE id = ?1", params![id, state, decided_at])
        .map(drop)
}

pub fn withdraw(db: &Db, project: ProjectId, id: &ProposalId) -> Result<()> {
    run(
        db,
        "DELETE FROM proposals WHERE project = ?1 AND id = ?2 AND state = 'waiting'",
        params![project, id],
    )
    .map(drop)
}

pub fn record_files(db: &Db, id: &ProposalId, checkout: &Path, files: &[FileChange]) -> Result<()> {
    run(db, "DELETE FROM changed_files WHERE change = ?1", params![id])?;
    for FileChange { path, before, after, mode, has_mark } in files {
        let values = params![id, path_text(checkout), path, before, after, mode, has_mark];
        run(db, "INSERT INTO changed_files VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0, ?7)", values)?;
    }
    Ok(())
}

/// The files of a change, each with the checkout where it was accepted.
pub fn files(db: &Db, id: &ProposalId) -> Result<Vec<(PathBuf, FileChange)>> {
    let sql = "SELECT checkout, path, before, after, mode, has_mark FROM changed_files WHERE change = ?1 ORDER BY rowid";
    all(db, sql, params![id], |row| Ok((row.get(0)?, changed_file(row)?)))
}

/// Every change to any of this one's files, in the order in which they were written.
pub fn sharing_files(db: &Db, project: ProjectId, id: &ProposalId) -> Result<Vec<Recorded>> {
    let sql = "SELECT change, path, before, after, mode, has_mark, decided_at, state = 'accepted' AS stands
               FROM changed_files JOIN proposals ON id = change
               WHERE path IN (SELECT path FROM changed_files WHERE change = ?2) AND (project = ?1 OR path LIKE '~%')
               ORDER BY changed_files.rowid";
    all(db, sql, params![project, id], |row| {
        Ok(Recorded {
            change: row.get(0)?,
            stands: row.get("stands")?,
            decided_at: row.get("decided_at")?,
            file: changed_file(row)?,
        })
    })
}

fn changed_file(row: &super::sql::Row) -> Result<FileChange> {
    Ok(FileChange {
        path: row.get(1)?,
        before: row.get(2)?,
        after: row.get(3)?,
        mode: row.get(4)?,
        has_mark: row.get(5)?,
    })
}

/// One call may be granted several proposals.
fn grant_key(tool_use_id: &str, id: &ProposalId) -> String {
    format!("{tool_use_id} {id}")
}

pub fn grant(db: &Db, tool_use_id: &str, id: &ProposalId, diff: &str, checkout: &Path) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO grants VALUES (?1, ?2, ?3, ?4)";
    run(db, sql, params![grant_key(tool_use_id, id), id, diff, path_text(checkout)]).map(drop)
}

/// Uses the grant up, and returns the fingerprint of the diff that it was for, and where that was shown.
pub fn redeem(db: &Db, tool_use_id: &str, id: &ProposalId) -> Result<Option<(String, PathBuf)>> {
    let sql = "DELETE FROM grants WHERE tool_use_id = ?1 AND proposal = ?2 AND checkout NOT NULL RETURNING diff, checkout";
    first(db, sql, params![grant_key(tool_use_id, id), id], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// The ids that begin so.
pub fn beginning_with(db: &Db, project: ProjectId, prefix: &str) -> Result<Vec<String>> {
    all(
        db,
        "SELECT id FROM proposals WHERE project = ?1 AND instr(id, ?2) = 1",
        params![project, prefix],
        column,
    )
}

pub fn is_known(db: &Db, id: &ProposalId) -> Result<bool> {
    find_anywhere(db, id).map(|entry| entry.is_some())
}

/// A global lesson's change belongs to whichever project accepted it.
pub fn find_anywhere(db: &Db, id: &ProposalId) -> Result<Option<Entry>> {
    first(db, "SELECT * FROM proposals WHERE id = ?1", params![id], entry)
}

/// The standing changes that wrote a file, oldest first.
pub fn touching(db: &Db, project: ProjectId, path: &str) -> Result<Vec<(ProposalId, FileChange)>> {
    let sql = "SELECT change, path, before, after, mode, has_mark FROM changed_files JOIN proposals ON id = change
               WHERE path = ?2 AND (project = ?1 OR path LIKE '~%') AND state = 'accepted' ORDER BY decided_at";
    all(db, sql, params![project, path], |row| Ok((row.get(0)?, changed_file(row)?)))
}

pub fn set_trial_days(db: &Db, id: &ProposalId, days: Option<u32>) -> Result<()> {
    run(db, "UPDATE proposals SET body = json_set(body, '$.trial_days', ?2) WHERE id = ?1", params![id, days])
        .map(drop)
}

/// Those that were decided in a stretch of time, the latest first.
pub fn decided(db: &Db, project: ProjectId, from: Time, until: Time) -> Result<Vec<Entry>> {
    let sql = "SELECT * FROM proposals WHERE project = ?1 AND decided_at >= ?2 AND decided_at < ?3 ORDER BY decided_at DESC";
    all(db, sql, params![project, from, until], entry)
}

/// Who made each of the waiting proposals.
pub fn waiting_proposers(db: &Db, project: ProjectId) -> Result<Vec<Proposer>> {
    let sql = "SELECT coalesce(body -> 'by', '\"caller\"') AS body FROM proposals WHERE project = ?1 AND state = 'waiting'";
    all(db, sql, params![project], body)
}
