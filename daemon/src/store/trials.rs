//! Trials. One runs for as long as its proposal is `trying`.

use anyhow::Result;
use evo_core::model::{ProposalId, ProposalState, Trial};

use super::sql::{Json, all, body, column, params, run};
use super::{Db, ProjectId};

pub fn save(db: &Db, trial: &Trial) -> Result<()> {
    run(db, "INSERT OR REPLACE INTO trials VALUES (?1, ?2, NULL)", params![trial.proposal, Json(trial)])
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

pub fn take_news(db: &Db, project: ProjectId) -> Result<Vec<String>> {
    let own = "news NOT NULL AND (SELECT project FROM proposals WHERE id = proposal) = ?1";
    let news: Vec<String> =
        all(db, &format!("SELECT news FROM trials WHERE {own}"), params![project], column)?;
    if !news.is_empty() {
        run(db, &format!("UPDATE trials SET news = NULL WHERE {own}"), params![project])?;
    }
    Ok(news)
}
