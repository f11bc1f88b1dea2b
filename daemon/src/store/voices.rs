use anyhow::Result;
use rusqlite::params;

use super::{Db, Json, ProjectId, body, first, run};
use crate::evolve::quiet::{Quiet, Voice};

pub fn load(db: &Db, project: ProjectId, voice: Voice) -> Result<Quiet> {
    let sql = "SELECT body FROM voices WHERE project = ?1 AND voice = ?2";
    Ok(first(db, sql, params![project, <&str>::from(voice)], body)?.unwrap_or_default())
}

pub fn update(db: &Db, project: ProjectId, voice: Voice, change: impl FnOnce(&mut Quiet)) -> Result<()> {
    let mut quiet = load(db, project, voice)?;
    change(&mut quiet);
    let sql = "INSERT OR REPLACE INTO voices VALUES (?1, ?2, ?3)";
    run(db, sql, params![project, <&str>::from(voice), Json(quiet)]).map(drop)
}
