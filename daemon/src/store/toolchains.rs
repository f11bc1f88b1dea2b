//! The dependencies and package managers that each checkout had when it was last looked at.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::sql::{Json, body, first, params, path_text, run};
use super::{Db, ProjectId};

pub fn toolchain(db: &Db, checkout: &Path) -> Result<Option<BTreeSet<String>>> {
    first(db, "SELECT body FROM toolchains WHERE checkout = ?1", params![path_text(checkout)], body)
}

pub fn save_toolchain(db: &Db, project: ProjectId, checkout: &Path, names: &BTreeSet<String>) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO toolchains VALUES (?1, ?2, ?3)";
    run(db, sql, params![path_text(checkout), project, Json(names)]).map(drop)
}
