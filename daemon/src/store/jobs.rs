//! The last result of each scheduled job.

use anyhow::Result;
use evo_core::model::Time;

use super::Db;
use super::sql::{first, params, run};

pub struct LastRun {
    pub at: Time,
    pub succeeded: bool,
    pub result: String,
}

pub fn last(db: &Db, job: &str) -> Result<Option<LastRun>> {
    first(db, "SELECT ran_at, succeeded, result FROM jobs WHERE name = ?1", params![job], |row| {
        Ok(LastRun { at: row.get(0)?, succeeded: row.get(1)?, result: row.get(2)? })
    })
}

pub fn record(db: &Db, job: &str, LastRun { at, succeeded, result }: &LastRun) -> Result<()> {
    run(db, "INSERT OR REPLACE INTO jobs VALUES (?1, ?2, ?3, ?4)", params![job, at, succeeded, result])
        .map(drop)
}
