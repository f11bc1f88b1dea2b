//! Small facts that must outlive the daemon.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::sql::{Json, body, first, one, params, path_text, run};
use super::{Db, ProjectId};

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Milestone {
    /// History has been imported, or the user has been told that it can be.
    ImportOffered,
    SkillCheckOffered,
}

pub fn is_reached(db: &Db, milestone: Milestone) -> Result<bool> {
    one(db, "SELECT EXISTS (SELECT 1 FROM milestones WHERE name = ?1)", params![<&str>::from(milestone)])
}

pub fn reach(db: &Db, milestone: Milestone) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO milestones VALUES (?1)", params![<&str>::from(milestone)]).map(drop)
}

pub fn toolchain(db: &Db, checkout: &Path) -> Result<Option<BTreeSet<String>>> {
    first(db, "SELECT body FROM toolchains WHERE checkout = ?1", params![path_text(checkout)], body)
}

pub fn save_toolchain(db: &Db, project: ProjectId, checkout: &Path, names: &BTreeSet<String>) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO toolchains VALUES (?1, ?2, ?3)";
    run(db, sql, params![path_text(checkout), project, Json(names)]).map(drop)
}
