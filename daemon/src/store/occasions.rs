//! How each call fared against each rule.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::lessons::audit::Breaches;
use evo_core::model::{Fate, Occasion, RuleId, Time};

use super::sql::{Params, Row, all, each, params, run};
use super::{Db, ProjectId, SessionId};

const COLUMNS: &str = "coalesce(origin, session), call, at, fate, check_hash";

fn occasion(row: &Row) -> Result<Occasion> {
    Ok(Occasion {
        conversation: row.get(1)?,
        call: row.get(2)?,
        at: row.get(3)?,
        fate: row.get(4)?,
        check: row.get(5)?,
    })
}

fn by_rule(db: &Db, condition: &str, values: Params) -> Result<HashMap<RuleId, Vec<Occasion>>> {
    let sql = format!(
        "SELECT rule, {COLUMNS} FROM sessions CROSS JOIN occasions ON session = id WHERE {condition} ORDER BY at, call"
    );
    let mut found = HashMap::<RuleId, Vec<Occasion>>::new();
    each(db, &sql, values, |row| {
        found.entry(row.get(0)?).or_default().push(occasion(row)?);
        Ok(())
    })?;
    Ok(found)
}

/// Each rule's, in the order of time.
pub fn of_project(db: &Db, project: ProjectId) -> Result<HashMap<RuleId, Vec<Occasion>>> {
    by_rule(db, "project = ?1", params![project])
}

pub fn of_session(db: &Db, session: SessionId) -> Result<HashMap<RuleId, Vec<Occasion>>> {
    by_rule(db, "id = ?1", params![session])
}

/// Those before `from` stay, since their events have expired.
pub fn replace(db: &Db, session: SessionId, rule: &RuleId, from: Time, occasions: &[Occasion]) -> Result<()> {
    run(
        db,
        "DELETE FROM occasions WHERE session = ?1 AND rule = ?2 AND at >= ?3",
        params![session, rule, from],
    )?;
    occasions.iter().try_for_each(|Occasion { call, at, fate, check, .. }| {
        let sql = "INSERT OR IGNORE INTO occasions VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        run(db, sql, params![session, rule, call, at, fate, check]).map(drop)
    })
}

pub fn breaches(db: &Db, project: ProjectId) -> Result<Breaches> {
    let sql = format!(
        "SELECT body ->> '$.noted_as[0]', {COLUMNS} FROM watches CROSS JOIN occasions INDEXED BY breaches USING (rule)
         JOIN sessions ON sessions.id = session AND sessions.project = ?1 WHERE watches.project = ?1 AND fate IN ('broken', 'stopped')"
    );
    let mut found = Breaches::new();
    each(db, &sql, params![project], |row| {
        found.entry(row.get(0)?).or_default().push(occasion(row)?);
        Ok(())
    })?;
    Ok(found)
}

/// How Claude answered the latest times that it was sent back for a rule, the latest first.
pub fn sendings_back(db: &Db, project: ProjectId, rule: &RuleId) -> Result<Vec<(Fate, Time)>> {
    let sql = "SELECT fate, at FROM occasions INDEXED BY sendings_back JOIN sessions ON id = session
               WHERE rule = ?2 AND fate IN ('prompted', 'declined') AND project = ?1 ORDER BY at DESC LIMIT 10";
    all(db, sql, params![project, rule], |row| Ok((row.get(0)?, row.get(1)?)))
}
