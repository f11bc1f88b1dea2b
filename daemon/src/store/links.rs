//! Candidates, the links from remarks to them and to rules, and the proposals made about either.

use anyhow::Result;
use evo_core::model::{Candidate, Link, ProposalId, Relation, RemarkId, Time};
use evo_core::pass::topics::Filing;
use evo_workspace::clock;

use super::remarks::{self, COLUMNS};
use super::sql::{Json, all, body, params, run};
use super::{Db, ProjectId};

/// Those of a project, and the personal ones of all projects.
macro_rules! visible_candidates {
    ($column:literal) => {
        concat!("SELECT ", $column, " FROM candidates WHERE project = ?1 OR body ->> 'is_personal'")
    };
}

pub fn candidates(db: &Db, project: ProjectId) -> Result<Vec<Candidate>> {
    all(db, visible_candidates!("body"), params![project], body)
}

pub fn save_candidate(db: &Db, project: ProjectId, candidate: &Candidate) -> Result<()> {
    let sql = "INSERT INTO candidates VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET body = ?3";
    run(db, sql, params![candidate.id, project, Json(candidate)]).map(drop)
}

pub fn add(db: &Db, remark: RemarkId, subject: &str, relation: Relation) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO links VALUES (?1, ?2, ?3, ?4)";
    run(db, sql, params![remark, subject, relation, clock::now()]).map(drop)
}

/// Returns whether there was such a link.
pub fn remove(db: &Db, remark: RemarkId, subject: &str) -> Result<bool> {
    Ok(run(db, "DELETE FROM links WHERE remark = ?1 AND subject = ?2", params![remark, subject])? > 0)
}

/// The project's own, and those of other projects to the candidates that it sees. In the order of time.
pub fn of_project(db: &Db, project: ProjectId) -> Result<Vec<Link>> {
    let sql = format!(
        "SELECT {COLUMNS}, subject, relation, iif(project = ?1, NULL, identity)
         FROM links JOIN remarks ON remarks.id = remark JOIN sessions ON sessions.id = session JOIN projects ON projects.id = project
         WHERE project = ?1 OR subject IN ({}) ORDER BY at, remarks.id",
        visible_candidates!("id")
    );
    all(db, &sql, params![project], |row| {
        Ok(Link {
            remark: remarks::stored(row)?,
            subject: row.get(4)?,
            relation: row.get(5)?,
            elsewhere: row.get(6)?,
        })
    })
}

pub fn add_filing(db: &Db, proposal: &ProposalId, subject: &str) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO filings VALUES (?1, ?2)", params![proposal, subject]).map(drop)
}

/// The project's own, and the global lessons that were accepted anywhere. The oldest first.
pub fn filings(db: &Db, project: ProjectId) -> Result<Vec<Filing>> {
    let sql = "SELECT subject, state, body FROM filings JOIN proposals ON id = proposal
        WHERE project = ?1 OR state = 'accepted' AND body ->> '$.lesson.lesson_id.is_global' ORDER BY created_at";
    all(db, sql, params![project], |row| {
        Ok(Filing { subject: row.get(0)?, state: row.get(1)?, proposal: body(row)? })
    })
}

/// A candidate that was never proposed goes once nothing has been linked to it since `before`.
pub fn expire_candidates(db: &Db, before: Time) -> Result<()> {
    let stale = "DELETE FROM candidates WHERE id NOT IN (SELECT subject FROM filings)
        AND NOT EXISTS (SELECT 1 FROM links WHERE subject = candidates.id AND made_at >= ?1)";
    run(db, stale, params![before])?;
    drop_loose_ends(db)
}

/// A candidate's words rest on the user's, so it goes with its last link, and its links go with it.
pub fn drop_loose_ends(db: &Db) -> Result<()> {
    run(
        db,
        "DELETE FROM links WHERE subject LIKE 'c-%' AND subject NOT IN (SELECT id FROM candidates)",
        params![],
    )?;
    run(db, "DELETE FROM candidates WHERE id NOT IN (SELECT subject FROM links)", params![]).map(drop)
}
