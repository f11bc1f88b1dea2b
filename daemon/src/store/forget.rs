//! Deleting on request, and the tombstones that keep it deleted.

use anyhow::Result;
use evo_core::model::StoredRemark;
use evo_core::privacy::tombstone::{Phrase, Tombstone};
use evo_core::text::head;
use rusqlite::functions::FunctionFlags;
use serde::{Deserialize, Serialize};

use super::sql::{Json, Params, all, body, one, params, run};
use super::{Db, ProjectId};

/// Whatever quotes a prompt has at least its start.
const QUOTED_CHARS: usize = 40;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Erased {
    pub events: u32,
    pub signals: u32,
    /// Proposals, and changes, which can then no longer be undone.
    pub proposals: u32,
}

pub fn tombstones(db: &Db) -> Result<Vec<Tombstone>> {
    all(db, "SELECT body FROM tombstones", params![], body)
}

pub fn add_tombstone(db: &Db, tombstone: &Tombstone) -> Result<()> {
    run(db, "INSERT INTO tombstones VALUES (?1)", params![Json(tombstone)]).map(drop)
}

pub fn project(db: &Db, project: ProjectId) -> Result<Erased> {
    let erased = Erased {
        events: one(
            db,
            "SELECT count(*) FROM events JOIN sessions ON sessions.id = session WHERE project = ?1",
            params![project],
        )?,
        signals: one(db, "SELECT count(*) FROM signals WHERE project = ?1", params![project])?,
        proposals: one(db, "SELECT count(*) FROM proposals WHERE project = ?1", params![project])?,
    };
    run(db, "DELETE FROM transcripts WHERE cursor ->> 'session' IN (SELECT client_id FROM sessions WHERE project = ?1)
 OR client_id IN (SELECT client_id FROM sessions WHERE project = ?1)", params![project])?;
    // A lesson that is offered to another project cites this one.
    erase_evidence(
        db,
        "value ->> 'id' = (SELECT identity FROM projects WHERE projects.id = ?1)",
        params![project],
    )?;
    run(db, "DELETE FROM projects WHERE id = ?1", params![project])?;
    Ok(erased)
}

/// Changes that cite the session stay, and can be undone, but lose that evidence.
pub fn session(db: &Db, client_id: &str) -> Result<Erased> {
    let own = "session IN (SELECT id FROM sessions WHERE client_id = ?1)";
    let events = erase_events(db, own, params![client_id])?;
    let signals = run(db, &format!("DELETE FROM signals WHERE {own}"), params![client_id])? as u32;
    run(db, "DELETE FROM transcripts WHERE ?1 IN (client_id, cursor ->> 'session')", params![client_id])?;
    run(db, "DELETE FROM pauses WHERE client_id = ?1", params![client_id])?;
    run(
        db,
        "DELETE FROM insights WHERE project IN (SELECT project FROM sessions WHERE client_id = ?1)",
        params![client_id],
    )?;
    drop_samples(db, "project IN (SELECT project FROM sessions WHERE client_id = ?1)", params![client_id])?;
    run(db, "DELETE FROM sessions WHERE client_id = ?1", params![client_id])?;
    let proposals = erase_evidence(db, "value ->> 'session' = ?1", params![client_id])?;
    Ok(Erased { events, signals, proposals })
}

/// One prompt, and what quotes it. No log brings it back.
pub fn remark(db: &Db, StoredRemark { remark, session, .. }: &StoredRemark) -> Result<()> {
    let own = "session IN (SELECT id FROM sessions WHERE client_id = ?1)";
    let is_words = "kind IN ('prompt', 'rejection', 'approval')";
    erase_events(db, &format!("{own} AND at = ?2 AND {is_words}"), params![session, remark.at])?;
    let opening = head(&remark.text, QUOTED_CHARS);
    let quotes_it =
        "(at = ?2 OR EXISTS (SELECT 1 FROM json_tree(body) WHERE type = 'text' AND instr(atom, ?3)))";
    for table in ["signals", "remarks", "runs"] {
        run(
            db,
            &format!("DELETE FROM {table} WHERE {own} AND {quotes_it}"),
            params![session, remark.at, opening],
        )?;
    }
    erase_evidence(db, "value ->> 'id' = ?1", params![remark.signal]).map(drop)
}

pub fn phrase(db: &Db, phrase: &Phrase) -> Result<Erased> {
    let sought = phrase.clone();
    db.create_scalar_function("has_phrase", 1, FunctionFlags::SQLITE_UTF8, move |call| {
        Ok(call.get_raw(0).as_str().is_ok_and(|json| sought.is_in_json(json)))
    })?;
    // A phrase in the path of a project or a worktree takes all that happened there.
    let named = "SELECT id FROM sessions WHERE has_phrase(json_quote(checkout))
                 OR project IN (SELECT id FROM projects WHERE has_phrase(json_quote(identity)))";
    let condition = format!("has_phrase(body) OR session IN ({named})");
    let events = erase_events(db, &condition, params![])?;
    let signals = run(db, &format!("DELETE FROM signals WHERE {condition}"), params![])? as u32;
    run(db, &format!("DELETE FROM sessions WHERE id IN ({named})"), params![])?;
    super::links::delete_candidates(db, "has_phrase(body)", params![])?;
    run(db, "DELETE FROM transcripts WHERE has_phrase(json_quote(path)) OR has_phrase(cursor)", params![])?;
    run(db, "DELETE FROM toolchains WHERE has_phrase(json_quote(checkout)) OR has_phrase(body)", params![])?;
    for (table, text) in [
        ("runs", "body"),
        ("remarks", "body"),
        ("loads", "json_quote(name)"),
        ("tallies", "json_quote(kind)"),
        ("former_identities", "json_quote(identity)"),
        ("phases", "json_array(checkout, json(body))"),
        ("insights", "body"),
        ("judgements", "body"),
        ("trials", "body"),
        ("news", "json_quote(text)"),
        ("jobs", "json_quote(result)"),
        ("watches", "json_array(checkout, json(body))"),
    ] {
        run(db, &format!("DELETE FROM {table} WHERE has_phrase({text})"), params![])?;
    }
    for table in ["encounters", "waivers"] {
        run(db, &format!("DELETE FROM {table} WHERE has_phrase(json_quote(lesson))"), params![])?;
    }
    for table in ["events", "usage"] {
        run(db, &format!("UPDATE {table} SET skill = NULL WHERE has_phrase(json_quote(skill))"), params![])?;
    }
    let unsupported = erase_evidence(db, "has_phrase(value)", params![])?;
    drop_samples(db, "has_phrase(body -> 'notes')", params![])?;
    spare_bystanders(db, phrase)?;
    let quoting = run(
        db,
        "DELETE FROM proposals WHERE has_phrase(body)
         OR id IN (SELECT change FROM changed_files WHERE has_phrase(json_array(checkout, before, after)))",
        params![],
    )?;
    run(db, "DELETE FROM projects WHERE has_phrase(json_quote(identity))", params![])?;
    run(db, "UPDATE projects SET seed = identity WHERE has_phrase(json_quote(seed))", params![])?;
    Ok(Erased { events, signals, proposals: unsupported + quoting as u32 })
}

/// The calls that a replay quotes stand below the first line of a proposal's note.
fn drop_samples(db: &Db, condition: &str, values: Params) -> Result<()> {
    let sql = format!(
        "UPDATE proposals SET body = json_set(body, '$.notes', json((
             SELECT json_group_array(substr(value, 1, instr(value || char(10), char(10)) - 1)) FROM json_each(body, '$.notes')
         ))) WHERE {condition}"
    );
    run(db, &sql, values).map(drop)
}

/// A change whose file only happened to hold the phrase keeps its undo, and its check keeps the user's yes.
/// Its copies of that file lose those lines, which undoing takes from the file as it is then.
fn spare_bystanders(db: &Db, phrase: &Phrase) -> Result<()> {
    let sql =
        "SELECT change, path, before, after FROM changed_files WHERE has_phrase(json_array(before, after))";
    let copies: Vec<(String, String, Option<String>, Option<String>)> =
        all(db, sql, params![], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?)))?;
    for (change, path, before, after) in copies {
        let holding = |text: &Option<String>| -> Vec<String> {
            text.iter()
                .flat_map(|it| it.lines())
                .filter(|line| phrase.is_in(line))
                .map(String::from)
                .collect()
        };
        if holding(&before) == holding(&after) {
            let erased = |text: &Option<String>| {
                let line = |line| if phrase.is_in(line) { "[forgotten]\n" } else { line };
                text.as_ref().map(|it| it.split_inclusive('\n').map(line).collect::<String>())
            };
            let sql = "UPDATE changed_files SET before = ?3, after = ?4 WHERE change = ?1 AND path = ?2";
            run(db, sql, params![change, path, erased(&before), erased(&after)])?;
            // An edit may quote such a line as the place where it goes.
            let sql = "UPDATE proposals SET body = json_set(body, '$.edits', json('[]')) WHERE id = ?1 AND has_phrase(body -> 'edits')";
            run(db, sql, params![change])?;
        }
    }
    Ok(())
}

fn erase_events(db: &Db, condition: &str, values: Params) -> Result<u32> {
    run(
        db,
        &format!("INSERT OR IGNORE INTO retired_keys SELECT key, occurrence FROM events WHERE {condition}"),
        values,
    )?;
    Ok(run(db, &format!("DELETE FROM events WHERE {condition}"), values)? as u32)
}

/// Returns how many waiting proposals went because nothing supported them any more.
fn erase_evidence(db: &Db, condition: &str, values: Params) -> Result<u32> {
    // A subquery's result is plain text, which `json()` makes an array again.
    let sql = format!(
        "UPDATE proposals SET body = json_set(body, '$.evidence',
             json((SELECT json_group_array(json(value)) FROM json_each(body, '$.evidence') WHERE ({condition}) IS NOT TRUE)))
         WHERE EXISTS (SELECT 1 FROM json_each(body, '$.evidence') WHERE {condition})"
    );
    run(db, &sql, values)?;
    let sql = "DELETE FROM proposals WHERE state = 'waiting' AND body -> 'evidence' = '[]'";
    Ok(run(db, sql, params![])? as u32)
}
