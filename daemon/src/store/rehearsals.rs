//! The latest rehearsal of each wording.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::model::Rehearsal;

use super::sql::{Json, all, body, params, run};
use super::{Db, ProjectId};

pub fn save(db: &Db, project: ProjectId, wording: &str, rehearsal: &Rehearsal) -> Result<()> {
    run(
        db,
        "INSERT OR REPLACE INTO rehearsals VALUES (?1, ?2, ?3)",
        params![project, wording, Json(rehearsal)],
    )
    .map(drop)
}

/// By wording.
pub fn of_project(db: &Db, project: ProjectId) -> Result<HashMap<String, Rehearsal>> {
    let sql = "SELECT wording, body FROM rehearsals WHERE project = ?1";
    Ok(all(db, sql, params![project], |row| Ok((row.get(0)?, body(row)?)))?.into_iter().collect())
}
