//! Copying what can still be read of a damaged database.

use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value;

use super::Db;
use super::sql::{all, column, params};

/// `sound` is empty, and has the schema of the damaged one. Indexes are not read, so one that is broken loses nothing.
pub fn copy(damaged: &Path, sound: &mut Db) -> Result<()> {
    let damaged = Db::open(damaged)?;
    sound.pragma_update(None, "foreign_keys", false)?;
    let sound = sound.transaction()?;
    let tables: Vec<String> = all(
        &sound,
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
        params![],
        column,
    )?;
    for table in &tables {
        // From both ends, so that only the rows on a bad page are lost.
        if copy_rows(&damaged, &sound, table, "").is_err() {
            let _ = copy_rows(&damaged, &sound, table, "ORDER BY rowid DESC");
        }
    }
    drop_orphans(&sound)?;
    Ok(sound.commit()?)
}

fn copy_rows(damaged: &Db, sound: &Db, table: &str, order: &str) -> Result<()> {
    let mut reading = damaged.prepare(&format!("SELECT * FROM {table} NOT INDEXED {order}"))?;
    let columns = reading.column_count();
    let mut writing = sound
        .prepare(&format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; columns].join(", ")))?;
    let mut rows = reading.query([])?;
    while let Some(row) = rows.next()? {
        let values = (0..columns).map(|place| row.get(place)).collect::<rusqlite::Result<Vec<Value>>>()?;
        writing.execute(rusqlite::params_from_iter(values))?;
    }
    Ok(())
}

/// Rows whose parent was on a bad page. A later row could take that parent's id.
fn drop_orphans(sound: &Db) -> Result<()> {
    let sql = r#"SELECT format('DELETE FROM %s WHERE "%w" NOT IN (SELECT id FROM %s)', tables.name, keys."from", keys."table")
        FROM sqlite_schema AS tables, pragma_foreign_key_list(tables.name) AS keys
        WHERE tables.type = 'table' AND keys.on_delete = 'CASCADE' ORDER BY tables.rowid"#;
    let deletions: Vec<String> = all(sound, sql, params![], column)?;
    Ok(deletions.iter().try_for_each(|deletion| sound.execute_batch(deletion))?)
}
