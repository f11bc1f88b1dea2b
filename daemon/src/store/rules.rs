//! The wordings that each rule has had.

use anyhow::Result;
use evo_core::rules::rewording::Wording;

use super::sql::{all, params, run};
use super::{Db, ProjectId};

/// The oldest first.
pub fn wordings(db: &Db, project: ProjectId) -> Result<Vec<Wording>> {
    let sql = "SELECT own_id, rule, text, written_at FROM rule_wordings WHERE project = ?1 ORDER BY rowid";
    all(db, sql, params![project], |row| {
        Ok(Wording { own_id: row.get(0)?, rule: row.get(1)?, text: row.get(2)?, written: row.get(3)? })
    })
}

pub fn add_wording(
    db: &Db,
    project: ProjectId,
    Wording { own_id, rule, text, written }: &Wording,
) -> Result<()> {
    run(
        db,
        "INSERT OR IGNORE INTO rule_wordings VALUES (?1, ?2, ?3, ?4, ?5)",
        params![project, own_id, rule, text, written],
    )
    .map(drop)
}
