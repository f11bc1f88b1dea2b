//! What sessions are searched for on behalf of each rule.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_core::measure::judge::Watch;
use evo_core::model::RuleId;

use super::sql::{Json, all, body, column, params, path_text, run};
use super::{Db, ProjectId};

pub struct StoredWatch {
    pub rule: RuleId,
    pub watch: Watch,
    /// The one whose lesson it is.
    pub checkout: PathBuf,
    /// The earlier sessions have yet to be searched.
    pub is_new: bool,
}

pub fn of_project(db: &Db, project: ProjectId) -> Result<Vec<StoredWatch>> {
    all(db, "SELECT rule, checkout, is_new, body FROM watches WHERE project = ?1", params![project], |row| {
        Ok(StoredWatch { rule: row.get(0)?, checkout: row.get(1)?, is_new: row.get(2)?, watch: body(row)? })
    })
}

pub fn begin(db: &Db, project: ProjectId, rule: &RuleId, checkout: &Path, watch: &Watch) -> Result<()> {
    let values = params![project, rule, path_text(checkout), Json(watch)];
    run(db, "INSERT OR REPLACE INTO watches VALUES (?1, ?2, ?3, ?4, 1)", values).map(drop)
}

pub fn end(db: &Db, project: ProjectId, rule: &RuleId) -> Result<()> {
    run(db, "DELETE FROM watches WHERE project = ?1 AND rule = ?2", params![project, rule]).map(drop)
}

/// One that has changed meanwhile stays new.
pub fn mark_searched(db: &Db, project: ProjectId, rule: &RuleId, watch: &Watch) -> Result<()> {
    let sql = "UPDATE watches SET is_new = 0 WHERE project = ?1 AND rule = ?2 AND body = ?3";
    run(db, sql, params![project, rule, Json(watch)]).map(drop)
}

/// The projects with a new watch, or with a session that has new events.
pub fn projects_to_judge(db: &Db) -> Result<Vec<ProjectId>> {
    let sql =
        "SELECT project FROM watches WHERE is_new UNION SELECT project FROM sessions WHERE needs_judging";
    all(db, sql, params![], column)
}

/// By the id of its lesson, the id of each rule that has a moment or a check on finishing.
pub fn rules_by_lesson(db: &Db, project: ProjectId) -> Result<HashMap<String, RuleId>> {
    let sql = r#"SELECT body ->> '$.noted_as[0]', rule FROM watches
                 WHERE project = ?1 AND (body LIKE '%"after"%' OR body LIKE '%"stop"%')"#;
    Ok(all(db, sql, params![project], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
}
