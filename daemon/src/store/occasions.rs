//! How each session's calls fared against each lesson's check.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::measure::occasions::Occasions;

use super::sessions::Session;
use super::sql::{Json, all, body, params, run};
use super::{Db, ProjectId};

pub fn save(db: &Db, session: &Session, lesson: &str, occasions: Occasions) -> Result<()> {
    let (project, session) = (session.project_id, &session.client_id);
    match occasions.total() {
        0 => run(
            db,
            "DELETE FROM occasions WHERE project = ?1 AND subject = ?2 AND session = ?3",
            params![project, lesson, session],
        ),
        _ => run(
            db,
            "INSERT OR REPLACE INTO occasions VALUES (?1, ?2, ?3, ?4)",
            params![project, lesson, session, Json(occasions)],
        ),
    }
    .map(drop)
}

/// By lesson, one entry for each session.
pub fn of_project(db: &Db, project: ProjectId) -> Result<HashMap<String, Vec<Occasions>>> {
    let mut by_lesson = HashMap::<String, Vec<Occasions>>::new();
    let sql = "SELECT subject, body FROM occasions WHERE project = ?1";
    for (lesson, occasions) in all(db, sql, params![project], |row| Ok((row.get(0)?, body(row)?)))? {
        by_lesson.entry(lesson).or_default().push(occasions);
    }
    Ok(by_lesson)
}
