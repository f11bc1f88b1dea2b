//! The phases of each rule, which also hold its id.

use anyhow::Result;
use evo_core::model::{Lesson, Phase, ProposalId, ProposalState, RuleId, RuleState};
use evo_core::pass::topics::Filing;
use evo_core::rules::{Known, Merge, PlainRule};

use super::sql::{Json, all, column, params, run};
use super::{Db, ProjectId, links};

pub fn known(db: &Db, project: ProjectId) -> Result<Known> {
    let sql = "SELECT rule, since, checkout, is_shared, body FROM phases WHERE project = ?1 ORDER BY rowid";
    let phases = all(db, sql, params![project], phase)?;
    let sql = "SELECT 'global/' || (body ->> '$.lesson.lesson_id.name'), rule FROM proposals JOIN filings ON proposal = id
        WHERE project != ?1 AND state = 'accepted' AND body ->> '$.lesson.lesson_id.is_global'";
    let global_lessons = all(db, sql, params![project], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let is_written = |it: &Filing| it.state == ProposalState::Accepted;
    let as_plain = |it: Filing| {
        Some(PlainRule {
            rule: it.rule,
            change: it.proposal.id,
            lesson: it.proposal.lesson.filter(Lesson::is_plain)?,
        })
    };
    let sql = "SELECT rule FROM links JOIN remarks ON remarks.id = remark JOIN sessions ON sessions.id = session WHERE project = ?1
        UNION SELECT rule FROM filings JOIN proposals ON id = proposal WHERE project = ?1";
    Ok(Known {
        plain: links::filings(db, project)?.into_iter().filter(is_written).filter_map(as_plain).collect(),
        linked: all(db, sql, params![project], column)?,
        dismissed: all(db, "SELECT rule FROM dismissals WHERE project = ?1", params![project], column)?
            .into_iter()
            .collect(),
        phases,
        global_lessons,
        candidates: links::candidates(db, project)?,
    })
}

fn phase(row: &super::sql::Row) -> Result<Phase> {
    let state = row.get::<Option<Json<RuleState>>>(4)?.map(|Json(state)| state);
    Ok(Phase { rule: row.get(0)?, since: row.get(1)?, checkout: row.get(2)?, is_shared: row.get(3)?, state })
}

pub fn phases_of(db: &Db, project: ProjectId, rule: &RuleId) -> Result<Vec<Phase>> {
    let sql = "SELECT rule, since, checkout, is_shared, body FROM phases WHERE project = ?1 AND rule = ?2 ORDER BY rowid";
    all(db, sql, params![project, rule], phase)
}

pub fn dismiss(db: &Db, project: ProjectId, rule: &RuleId) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO dismissals VALUES (?1, ?2)", params![project, rule]).map(drop)
}

pub fn take_dismissal_back(db: &Db, project: ProjectId, rule: &RuleId) -> Result<()> {
    run(db, "DELETE FROM dismissals WHERE project = ?1 AND rule = ?2", params![project, rule]).map(drop)
}

pub fn add_phase(db: &Db, project: ProjectId, phase: &Phase) -> Result<()> {
    let Phase { rule, since, checkout, is_shared, state } = phase;
    let values = params![project, rule, since, checkout, is_shared, state.as_ref().map(Json)];
    run(db, "INSERT INTO phases VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values).map(drop)
}

pub fn merge(db: &Db, project: ProjectId, Merge { from, into }: &Merge) -> Result<()> {
    let sessions = "session IN (SELECT id FROM sessions WHERE project = ?1)";
    let proposals = "proposal IN (SELECT id FROM proposals WHERE project = ?1)";
    let remarks = format!("remark IN (SELECT id FROM remarks WHERE {sessions})");
    let tables = [
        ("phases", "project = ?1"),
        ("watches", "project = ?1"),
        ("occasions", sessions),
        ("filings", proposals),
        ("links", &remarks),
    ];
    for (table, of_project) in tables {
        let sql = format!("UPDATE OR REPLACE {table} SET rule = ?3 WHERE rule = ?2 AND {of_project}");
        run(db, &sql, params![project, from, into])?;
    }
    let sql = format!(
        "UPDATE trials SET body = json_set(body, '$.rule', ?3) WHERE body ->> 'rule' = ?2 AND {proposals}"
    );
    run(db, &sql, params![project, from, into])?;
    // Its words stay on record, for when the rule is undone and is a candidate again.
    let sql = "UPDATE OR IGNORE candidates SET id = ?2, body = json_set(body, '$.id', ?2) WHERE id = ?1 AND id NOT IN (SELECT rule FROM links)";
    run(db, sql, params![from, into])?;
    links::drop_unlinked_candidates(db)
}

/// The lessons that a proposal's rules have had, the latest first.
pub fn lessons_filed_under(db: &Db, project: ProjectId, proposal: &ProposalId) -> Result<Vec<String>> {
    let sql = "SELECT body ->> 'lesson' FROM filings JOIN phases USING (rule)
        WHERE proposal = ?2 AND project = ?1 AND body ->> 'lesson' NOT NULL ORDER BY since DESC";
    all(db, sql, params![project, proposal], column)
}
