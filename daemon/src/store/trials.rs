//! Trials. One runs for as long as its proposal is `trying`.

use anyhow::Result;
use evo_core::model::{ProposalId, ProposalState, Trial};

use super::sql::{Json, all, body, params, run};
use super::{Db, ProjectId};

pub fn save(db: &Db, trial: &Trial) -> Result<()> {
    run(db, "INSERT OR REPLACE INTO trials VALUES (?1, ?2, NULL, 0)", params![trial.proposal, Json(trial)])
        .map(drop)
}

/// Running or over, each with the state of its proposal.
pub fn of_project(db: &Db, project: ProjectId) -> Result<Vec<(Trial, ProposalState)>> {
    let sql = "SELECT trials.body, state FROM trials CROSS JOIN proposals ON id = proposal WHERE project = ?1 ORDER BY trials.rowid DESC";
    all(db, sql, params![project], |row| Ok((body(row)?, row.get(1)?)))
}

/// Those of all projects.
pub fn running(db: &Db) -> Result<Vec<(Trial, ProjectId)>> {
    let sql = "SELECT trials.body, project FROM trials CROSS JOIN proposals ON id = proposal WHERE state = 'trying'";
    all(db, sql, params![], |row| Ok((body(row)?, row.get(1)?)))
}

pub fn leave_news(db: &Db, proposal: &ProposalId, news: &str) -> Result<()> {
    run(db, "UPDATE trials SET news = ?2 WHERE proposal = ?1", params![proposal, news]).map(drop)
}

/// As `leave_news`, but once in a trial's life.
pub fn warn_once(db: &Db, proposal: &ProposalId, warning: &str) -> Result<()> {
    run(
        db,
        "UPDATE trials SET news = ?2, is_warned = 1 WHERE proposal = ?1 AND NOT is_warned",
        params![proposal, warning],
    )
    .map(drop)
}

/// How the project's trials have ended, where the user has not been told.
pub fn news(db: &Db, project: ProjectId) -> Result<Vec<(ProposalId, String)>> {
    let sql = "SELECT proposal, news FROM trials CROSS JOIN proposals ON id = proposal WHERE news NOT NULL AND project = ?1";
    all(db, sql, params![project], |row| Ok((row.get(0)?, row.get(1)?)))
}

pub fn clear_news(db: &Db, proposal: &ProposalId) -> Result<()> {
    run(db, "UPDATE trials SET news = NULL WHERE proposal = ?1", params![proposal]).map(drop)
}
