//! Stored data as JSON lines, for `export data` and for archives.

use std::io::Write;

use anyhow::Result;
use evo_core::privacy::redact::redact;
use serde_json::{Value, json};

use super::Db;
use super::sql::{Params, all, each, params};

pub fn everything(db: &Db, out: &mut dyn Write) -> Result<()> {
    events(db, "true", params![], out)?;
    signals(db, "true", params![], out)?;
    let usage = "SELECT json_object('type', 'usage', 'project', identity, 'session', client_id, 'at', at, 'skill', skill,
            'input', input, 'output', output, 'cache_read', cache_read, 'cache_write', cache_write)
        FROM usage JOIN sessions ON sessions.id = session JOIN projects ON projects.id = project";
    lines(db, usage, params![], out)?;
    let links = "SELECT json_object('type', 'link', 'project', identity, 'session', client_id, 'id', 'u' || remarks.id,
            'at', at, 'text', remarks.body ->> 'text', 'relation', relation, 'rule', rule, 'candidate', candidates.body ->> 'text')
        FROM links JOIN remarks ON remarks.id = remark JOIN sessions ON sessions.id = session
        JOIN projects ON projects.id = sessions.project LEFT JOIN candidates ON candidates.id = rule ORDER BY at";
    lines(db, links, params![], out)?;
    // A proposal's edits quote the user's files as they were, secrets and all, so only their paths go.
    let proposals = "SELECT json_object('type', 'proposal', 'project', identity, 'id', proposals.id, 'state', state,
            'at', created_at, 'title', body ->> 'title', 'evidence', body -> 'evidence', 'lesson', body -> 'lesson',
            'paths', json((SELECT json_group_array(DISTINCT value ->> 'path') FROM json_each(body, '$.edits'))))
        FROM proposals JOIN projects ON projects.id = project ORDER BY created_at";
    lines(db, proposals, params![], out)?;
    other_tables(db, out)
}

/// Row by row, so that nothing is stored which the user cannot see. Copies of their files are masked.
fn other_tables(db: &Db, out: &mut dyn Write) -> Result<()> {
    let sql = "SELECT tables.name, group_concat(format(iif(columns.type = 'BLOB', '%Q, hex(\"%w\")', '%Q, \"%w\"'), columns.name, columns.name))
        FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND tables.name NOT IN ('events', 'signals', 'usage', 'sqlite_sequence') GROUP BY 1";
    for (table, columns) in all(db, sql, params![], |row| Ok((row.get::<String>(0)?, row.get::<String>(1)?)))?
    {
        each(db, &format!("SELECT json_object({columns}) FROM {table}"), params![], |row| {
            let mut values: Value = serde_json::from_str(&row.get::<String>(0)?)?;
            if ["proposals", "changed_files"].contains(&&*table) {
                values["body"] =
                    values["body"].as_str().and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
                mask(&mut values);
            }
            Ok(writeln!(out, "{}", json!({"type": "row", "table": table, "values": values}))?)
        })?;
    }
    Ok(())
}

fn mask(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text),
        Value::Array(items) => items.iter_mut().for_each(mask),
        Value::Object(fields) => fields.values_mut().for_each(mask),
        _ => {}
    }
}

pub fn events(db: &Db, condition: &str, values: Params, out: &mut dyn Write) -> Result<()> {
    let sql = format!(
        "SELECT json_patch(json_object('type', 'event', 'project', identity, 'session', client_id,
             'id', lower(hex(key)) || '.' || occurrence, 'at', at, 'skill', skill), body)
         FROM events CROSS JOIN sessions ON sessions.id = session CROSS JOIN projects ON projects.id = project
         WHERE {condition} ORDER BY events.id"
    );
    lines(db, &sql, values, out)
}

pub fn signals(db: &Db, condition: &str, values: Params, out: &mut dyn Write) -> Result<()> {
    let sql = format!(
        "SELECT json_patch(json_object('type', 'signal', 'project', identity, 'session', client_id, 'is_open', json(iif(is_open, 'true', 'false'))), body)
         FROM signals JOIN sessions ON sessions.id = session JOIN projects ON projects.id = signals.project
         WHERE {condition} ORDER BY signals.rowid"
    );
    lines(db, &sql, values, out)
}

fn lines(db: &Db, sql: &str, values: Params, out: &mut dyn Write) -> Result<()> {
    each(db, sql, values, |row| Ok(writeln!(out, "{}", row.get::<String>(0)?)?))
}
