//! How often each kind of input was skipped or refused.

use std::collections::BTreeMap;

use anyhow::Result;
use evo_clients::capture::Skip;

use super::Db;
use super::sql::{all, params, run};

pub fn add(db: &Db, skip: Skip, count: u32) -> Result<()> {
    let sql = "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2";
    run(db, sql, params![<&str>::from(skip), count]).map(drop)
}

pub fn by_name(db: &Db) -> Result<BTreeMap<String, i64>> {
    let rows = all(db, "SELECT name, count FROM counters", params![], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(rows.into_iter().collect())
}
