//! Each project's latest analysis.

use std::path::PathBuf;

use anyhow::Result;
use evo_core::patterns::Insights;
use evo_core::patterns::transfer::Profile;
use evo_core::patterns::weights::Weights;
use serde::Serialize;

use super::sql::{Json, all, body, first, params, run};
use super::{Db, ProjectId};

#[derive(Serialize)]
struct Stored<'a> {
    insights: &'a Insights,
    profile: &'a Profile,
}

pub fn save(db: &Db, project: ProjectId, insights: &Insights, profile: &Profile) -> Result<()> {
    run(
        db,
        "INSERT OR REPLACE INTO insights VALUES (?1, ?2)",
        params![project, Json(Stored { insights, profile })],
    )
    .map(drop)
}

pub fn latest(db: &Db, project: ProjectId) -> Result<Option<Insights>> {
    first(db, "SELECT body -> 'insights' AS body FROM insights WHERE project = ?1", params![project], body)
}

pub fn weights(db: &Db, project: ProjectId) -> Result<Weights> {
    Ok(first(
        db,
        "SELECT body -> '$.insights.weights' AS body FROM insights WHERE project = ?1",
        params![project],
        body,
    )?
    .unwrap_or_default())
}

/// Those of the other projects, by their identity.
pub fn profiles(db: &Db, except: ProjectId) -> Result<Vec<(PathBuf, Profile)>> {
    let sql = "SELECT identity, body -> 'profile' AS body FROM insights JOIN projects ON id = project WHERE project != ?1";
    all(db, sql, params![except], |row| Ok((row.get(0)?, body(row)?)))
}
