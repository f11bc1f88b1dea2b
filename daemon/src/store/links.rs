//! Candidates, the links from remarks to them and to rules, and the proposals made about either.

use anyhow::Result;
use evo_core::model::{Candidate, Link, ProposalId, Relation, RemarkId, RuleId, Time};
use evo_core::pass::topics::Filing;
use evo_workspace::clock;

use super::remarks::{self, COLUMNS};
use super::sql::{Json, Params, all, body, column, one, params, run};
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

/// One that is known stays as it is.
pub fn add_candidate(db: &Db, project: ProjectId, candidate: &Candidate) -> Result<()> {
    run(
        db,
        "INSERT OR IGNORE INTO candidates VALUES (?1, ?2, ?3)",
        params![candidate.id, project, Json(candidate)],
    )
    .map(drop)
}

/// A link that takes the rule back stays so.
pub fn add_if_new(db: &Db, remark: RemarkId, rule: &RuleId) -> Result<()> {
    run(
        db,
        "INSERT OR IGNORE INTO links VALUES (?1, ?2, ?3, ?4)",
        params![remark, rule, Relation::Says, clock::now()],
    )
    .map(drop)
}

pub fn add(db: &Db, remark: RemarkId, rule: &RuleId, relation: Relation) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO links VALUES (?1, ?2, ?3, ?4)";
    run(db, sql, params![remark, rule, relation, clock::now()]).map(drop)
}

/// Returns whether there was such a link.
pub fn remove(db: &Db, remark: RemarkId, rule: &RuleId) -> Result<bool> {
    Ok(run(db, "DELETE FROM links WHERE remark = ?1 AND rule = ?2", params![remark, rule])? > 0)
}

/// The project's own, and those of other projects to the candidates that it sees. In the order of time.
pub fn of_project(db: &Db, project: ProjectId) -> Result<Vec<Link>> {
    let sql = format!(
        "SELECT {COLUMNS}, rule, relation, iif(project = ?1, NULL, identity), checkout
         FROM links JOIN remarks ON remarks.id = remark JOIN sessions ON sessions.id = session JOIN projects ON projects.id = project
         WHERE project = ?1 OR rule IN ({}) ORDER BY at, remarks.id",
        visible_candidates!("id")
    );
    all(db, &sql, params![project], |row| {
        Ok(Link {
            remark: remarks::stored(row)?,
            rule: row.get(4)?,
            relation: row.get(5)?,
            elsewhere: row.get(6)?,
            checkout: row.get(7)?,
        })
    })
}

/// In any project.
pub fn times_asked(db: &Db, rule: &RuleId) -> Result<u32> {
    one(db, "SELECT count(*) FROM links WHERE rule = ?1 AND relation = 'says'", params![rule])
}

pub fn has_any(db: &Db, project: ProjectId) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM links JOIN remarks ON remarks.id = remark JOIN sessions ON sessions.id = session WHERE project = ?1)";
    one(db, sql, params![project])
}

/// The latest words of a rule, or else of the candidate. Nothing for a rule that has gone from the files.
pub fn words_of(db: &Db, project: ProjectId, rule: &RuleId) -> Result<Option<String>> {
    let sql = "SELECT text FROM (
                   SELECT body ->> 'text' AS text, rowid AS place FROM phases WHERE project = ?1 AND rule = ?2
                   UNION ALL SELECT body ->> 'text', 0 FROM candidates WHERE id = ?2
               ) ORDER BY place DESC LIMIT 1";
    Ok(all::<Option<String>>(db, sql, params![project, rule], column)?.pop().flatten())
}

pub fn add_filing(db: &Db, proposal: &ProposalId, rule: &RuleId) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO filings VALUES (?1, ?2)", params![proposal, rule]).map(drop)
}

/// The rules that a proposal is about.
pub fn filed_under(db: &Db, proposal: &ProposalId) -> Result<Vec<RuleId>> {
    all(db, "SELECT rule FROM filings WHERE proposal = ?1", params![proposal], column)
}

/// The project's own, and the global lessons that were accepted anywhere. The oldest first.
pub fn filings(db: &Db, project: ProjectId) -> Result<Vec<Filing>> {
    let sql = "SELECT rule, state, body FROM filings JOIN proposals ON id = proposal
        WHERE project = ?1 OR state = 'accepted' AND body ->> '$.lesson.lesson_id.is_global' ORDER BY created_at";
    all(db, sql, params![project], |row| {
        Ok(Filing { rule: row.get(0)?, state: row.get(1)?, proposal: body(row)? })
    })
}

/// A candidate that was never proposed or written goes once nothing has been linked to it since `before`.
pub fn expire_candidates(db: &Db, before: Time) -> Result<()> {
    let stale = "id NOT IN (SELECT rule FROM filings UNION SELECT rule FROM phases)
        AND NOT EXISTS (SELECT 1 FROM links WHERE rule = candidates.id AND made_at >= ?1)";
    delete_candidates(db, stale, params![before])
}

/// With their links, unless they have been written.
pub(super) fn delete_candidates(db: &Db, condition: &str, values: Params) -> Result<()> {
    let links = format!(
        "DELETE FROM links WHERE rule IN (SELECT id FROM candidates WHERE {condition} EXCEPT SELECT rule FROM phases)"
    );
    run(db, &links, values)?;
    run(db, &format!("DELETE FROM candidates WHERE {condition}"), values).map(drop)
}

/// A candidate's words rest on the user's, so it goes with its last link.
pub fn drop_unlinked_candidates(db: &Db) -> Result<()> {
    run(db, "DELETE FROM candidates WHERE id NOT IN (SELECT rule FROM links)", params![]).map(drop)
}
