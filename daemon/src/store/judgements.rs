//! What Claude has made of each statement about a project.

use anyhow::Result;
use evo_core::model::{Judgement, Time};
use evo_workspace::review::Judgements;

use super::sql::{Json, all, params, run};
use super::{Db, ProjectId};

pub fn of_project(db: &Db, project: ProjectId) -> Result<Judgements> {
    let sql = "SELECT statement, body FROM judgements WHERE project = ?1";
    Ok(all(db, sql, params![project], |row| Ok((row.get(0)?, row.get::<Json<Judgement>>(1)?.0)))?
        .into_iter()
        .collect())
}

pub fn save(db: &Db, project: ProjectId, statement: &str, judgement: &Judgement) -> Result<()> {
    run(
        db,
        "INSERT OR REPLACE INTO judgements VALUES (?1, ?2, ?3)",
        params![project, statement, Json(judgement)],
    )
    .map(drop)
}

pub fn delete_before(db: &Db, project: ProjectId, at: Time) -> Result<()> {
    run(db, "DELETE FROM judgements WHERE project = ?1 AND body ->> 'at' < ?2", params![project, at])
        .map(drop)
}
