//! Applying today's masking to rows that an earlier release stored.

use anyhow::Result;
use evo_core::privacy::stored::remasked;
use rusqlite::functions::FunctionFlags;

use super::Db;
use super::sql::{one, params, run};

const ROWS_A_SLICE: i64 = 200;
/// The tables that may hold text which the first release captured, each with a number to go through it by.
const TABLES: [(&str, &str); 7] = [
    ("events", "rowid"),
    ("signals", "rowid"),
    ("proposals", "rowid"),
    ("runs", "session"),
    ("insights", "rowid"),
    ("remarks", "rowid"),
    ("candidates", "rowid"),
];

/// A part of one table.
pub struct Slice {
    sql: String,
    first: i64,
}

pub fn slices(db: &Db) -> Result<Vec<Slice>> {
    let mut slices = Vec::new();
    for (table, number) in TABLES {
        if !db.table_exists(None, table)? {
            continue;
        }
        let end = |which: &str| {
            one::<i64>(db, &format!("SELECT coalesce({which}({number}), 0) FROM {table}"), params![])
        };
        let sql = format!(
            "UPDATE {table} SET body = remasked(body) WHERE {number} BETWEEN ?1 AND ?2 AND remasked(body) NOT NULL"
        );
        slices.extend(
            (end("min")?..=end("max")?)
                .step_by(ROWS_A_SLICE as usize)
                .map(|first| Slice { sql: sql.clone(), first }),
        );
    }
    Ok(slices)
}

impl Slice {
    /// Returns how many rows changed.
    pub fn remask(&self, db: &Db) -> Result<usize> {
        db.create_scalar_function("remasked", 1, FunctionFlags::SQLITE_UTF8, |call| {
            Ok(call.get_raw(0).as_str().ok().and_then(remasked))
        })?;
        run(db, &self.sql, params![self.first, self.first + ROWS_A_SLICE - 1])
    }
}
