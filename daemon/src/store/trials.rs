//! Trials. One runs for as long as its proposal is `trying`.

use anyhow::Result;
use evo_core::model::{ProposalState, Trial};

use super::sql::{Json, all, body, params, run};
use super::{Db, ProjectId};

/// What was told of an earlier trial of the proposal may be told of this one too.
pub fn save(db: &Db, trial: &Trial) -> Result<()> {
    run(db, "DELETE FROM news WHERE about LIKE ?1 || ' %'", params![trial.proposal])?;
    run(db, "INSERT OR REPLACE INTO trials VALUES (?1, ?2)", params![trial.proposal, Json(trial)]).map(drop)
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
