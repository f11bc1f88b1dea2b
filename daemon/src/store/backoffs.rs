//! When each kind of unasked offer was last made in a project, and how it was received.

use anyhow::Result;
use evo_core::offers::backoff::{Backoff, OfferKind};

use super::sql::{Json, body, first, params, run};
use super::{Db, ProjectId};

pub fn load(db: &Db, project: ProjectId, kind: OfferKind) -> Result<Backoff> {
    let sql = "SELECT body FROM voices WHERE project = ?1 AND voice = ?2";
    Ok(first(db, sql, params![project, <&str>::from(kind)], body)?.unwrap_or_default())
}

pub fn update(db: &Db, project: ProjectId, kind: OfferKind, change: impl FnOnce(&mut Backoff)) -> Result<()> {
    let mut quiet = load(db, project, kind)?;
    change(&mut quiet);
    let sql = "INSERT OR REPLACE INTO voices VALUES (?1, ?2, ?3)";
    run(db, sql, params![project, <&str>::from(kind), Json(quiet)]).map(drop)
}
