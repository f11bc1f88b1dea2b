//! Storing and finding events.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::model::{Conversation, Event, EventId, Happening, Signal, Time};
use evo_core::text::head;
use evo_workspace::clock;

use super::sql::{Json, Row, all, body, column, each, first, one, params, run};
use super::{Db, ProjectId, SessionId};

fn event(row: &Row) -> Result<Event> {
    let id = EventId { key: row.get("key")?, occurrence: row.get("occurrence")? };
    Ok(Event { id, at: row.get("at")?, skill: row.get("skill")?, what: body(row)? })
}

/// An event that is already stored.
pub struct Known {
    pub session: SessionId,
    pub logged: bool,
    pub what: Happening,
}

pub fn find(db: &Db, id: EventId) -> Result<Option<Known>> {
    let sql = "SELECT session, logged, body FROM events WHERE key = ?1 AND occurrence = ?2";
    first(db, sql, params![id.key, id.occurrence], |row| {
        Ok(Known { session: row.get(0)?, logged: row.get(1)?, what: body(row)? })
    })
}

pub fn is_retired(db: &Db, id: EventId) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM retired_keys WHERE key = ?1 AND occurrence = ?2)";
    one(db, sql, params![id.key, id.occurrence])
}

/// Which occurrence of its key a prompt from a hook is. A retry gets the one that it had before.
pub fn occurrence_of(db: &Db, key: [u8; 16], delivery: &str) -> Result<u32> {
    let sql = "SELECT coalesce(
        (SELECT occurrence FROM events WHERE delivery = ?2),
        (SELECT occurrence + 1 FROM events WHERE key = ?1 AND delivery IS NOT NULL ORDER BY occurrence DESC LIMIT 1),
        0)";
    one(db, sql, params![key, delivery])
}

/// Who saw an event.
#[derive(Clone, Copy)]
pub struct Witness<'a> {
    pub delivery: Option<&'a str>,
    pub is_log: bool,
}

pub fn insert(db: &Db, session: SessionId, event: &Event, by: Witness) -> Result<()> {
    let Event { id, at, skill, what } = event;
    run(
        db,
        "INSERT INTO events (session, key, occurrence, delivery, logged, skill, kind, at, ingested_at, body)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
        params![
            session,
            id.key,
            id.occurrence,
            by.delivery,
            by.is_log,
            skill,
            what.kind(),
            at,
            clock::now(),
            Json(what)
        ],
    )
    .map(drop)
}

pub fn enrich(db: &Db, event: &Event, by: Witness) -> Result<()> {
    let Event { id, skill, what, .. } = event;
    let sql = "UPDATE events SET body = ?3, delivery = coalesce(delivery, ?4), logged = logged OR ?5, skill = coalesce(?6, skill)
               WHERE key = ?1 AND occurrence = ?2";
    run(db, sql, params![id.key, id.occurrence, Json(what), by.delivery, by.is_log, skill]).map(drop)
}

/// A prompt typed during one turn may be logged as the start of the next, under another key.
/// So may a command, which the log gives its full name.
pub fn unlogged_twin(db: &Db, session: SessionId, prompt: &Event) -> Result<Option<EventId>> {
    let sql = "SELECT key, occurrence FROM events INDEXED BY unlogged_prompts
               WHERE session = ?1 AND at BETWEEN ?2 - 3600000 AND ?2 + 10000
               AND delivery IS NOT NULL AND NOT logged AND kind = 'prompt' AND (body ->> 'text' = ?3
                   OR ?3 LIKE '/%' AND body ->> 'text' LIKE '/%'
                   AND substr(body ->> 'text', instr(body ->> 'text', ' ')) = substr(?3, instr(?3, ' '))) ORDER BY at LIMIT 1";
    let Happening::Prompt { text, .. } = &prompt.what else { return Ok(None) };
    first(db, sql, params![session, prompt.at, text], |row| {
        Ok(EventId { key: row.get(0)?, occurrence: row.get(1)? })
    })
}

pub fn retire(db: &Db, id: EventId) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO retired_keys VALUES (?1, ?2)", params![id.key, id.occurrence]).map(drop)
}

/// The event behind `EventId::citation`, and the client's id for its session.
pub fn cited(db: &Db, project: ProjectId, citation: &str) -> Result<Option<(Event, String)>> {
    let sql = "SELECT events.*, client_id FROM events CROSS JOIN sessions ON session = sessions.id WHERE project = ?1
               AND length(?2) = 12 AND key BETWEEN unhex(?2) AND unhex(?2 || 'ffffffffffffffffffff')";
    first(db, sql, params![project, citation.strip_prefix("e-")], |row| {
        Ok((event(row)?, row.get("client_id")?))
    })
}

/// A place in a session's order of time.
#[derive(Clone, Copy)]
pub struct Position {
    at: Time,
    row: i64,
}

impl Position {
    pub const START: Self = Self { at: Time(i64::MIN), row: 0 };
}

/// The session's next events in the order of time. Moves `after` past them.
pub fn of_session(db: &Db, session: SessionId, after: &mut Position, take: u32) -> Result<Vec<Event>> {
    let sql = "SELECT * FROM events WHERE session = ?1 AND (at, id) > (?2, ?3) ORDER BY at, id LIMIT ?4";
    let (from, mut events) = (*after, Vec::new());
    each(db, sql, params![session, from.at, from.row, take], |row| {
        *after = Position { at: row.get("at")?, row: row.get("id")? };
        event(row).map(|event| events.push(event))
    })?;
    Ok(events)
}

/// Its last 20,000, which bounds the memory.
pub fn whole_session(db: &Db, session: SessionId) -> Result<Vec<Event>> {
    latest(db, session, 20_000)
}

/// The session's last events, in the order of time.
pub fn latest(db: &Db, session: SessionId, take: u32) -> Result<Vec<Event>> {
    let sql = "SELECT * FROM events WHERE session = ?1 ORDER BY at DESC, id DESC LIMIT ?2";
    Ok(all(db, sql, params![session, take], event)?.into_iter().rev().collect())
}

/// As `latest`, but only from the user's last prompt on.
pub fn of_last_turn(db: &Db, session: SessionId, take: u32) -> Result<Vec<Event>> {
    let sql = "SELECT * FROM events WHERE session = ?1 AND at >= coalesce((
                   SELECT at FROM events WHERE session = ?1 AND kind = 'prompt' AND body ->> 'author' = 'user' ORDER BY at DESC LIMIT 1
               ), 0) ORDER BY at DESC, id DESC LIMIT ?2";
    Ok(all(db, sql, params![session, take], event)?.into_iter().rev().collect())
}

/// The project's events of one kind from a time on.
pub fn of_kind_since(db: &Db, project: ProjectId, kind: &str, since: Time) -> Result<Vec<Event>> {
    let sql = "SELECT events.* FROM sessions CROSS JOIN events ON session = sessions.id
               WHERE project = ?1 AND at >= ?3 AND kind = ?2 ORDER BY at";
    all(db, sql, params![project, kind, since], event)
}

/// Whether Claude has pushed since then, or has been told of a push.
pub fn has_push_since(db: &Db, project: ProjectId, since: Time) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM sessions CROSS JOIN events ON session = sessions.id WHERE project = ?1 AND at >= ?2
                   AND (kind = 'pushed' OR kind = 'command' AND (body ->> 'command' LIKE '%git %push%' OR body ->> 'command' LIKE '%pr create%')))";
    one(db, sql, params![project, since])
}

/// The project's newest prompt by the user, and the client's id for its session.
pub fn last_prompt(db: &Db, project: ProjectId) -> Result<Option<(Event, String)>> {
    let sql = "SELECT events.*, client_id FROM sessions JOIN events ON session = sessions.id
               WHERE project = ?1 AND kind = 'prompt' AND body ->> 'author' = 'user'
               ORDER BY at DESC, events.id DESC LIMIT 1";
    first(db, sql, params![project], |row| Ok((event(row)?, row.get("client_id")?)))
}

pub fn count(db: &Db) -> Result<u32> {
    one(db, "SELECT count(*) FROM events", params![])
}

pub fn last_ingested(db: &Db) -> Result<Option<Time>> {
    first(db, "SELECT ingested_at FROM events ORDER BY id DESC LIMIT 1", params![], column)
}

/// The latest prompt, start or end that a hook reported, as against one that was imported. Expired ones leave a tally.
pub fn last_from_hooks(db: &Db, project: ProjectId) -> Result<Option<Time>> {
    let sql = "SELECT at FROM sessions CROSS JOIN events ON session = sessions.id
               WHERE project = ?1 AND NOT is_foreign AND (delivery IS NOT NULL OR kind IN ('session_start', 'session_end'))
               UNION ALL SELECT started_at FROM sessions JOIN tallies ON session = sessions.id
               WHERE project = ?1 AND NOT is_foreign AND tallies.kind = 'session_start'
               ORDER BY 1 DESC LIMIT 1";
    first(db, sql, params![project], column)
}

pub fn has_worked_since(db: &Db, project: ProjectId, command: &str, since: Time) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM sessions CROSS JOIN events ON session = sessions.id WHERE project = ?1 AND at > ?3
               AND kind = 'command' AND body ->> 'outcome' = 'ok' AND body -> 'symptom' IS NULL
               AND (instr(body ->> 'command' || ' ', ?2 || ' ') = 1 OR instr(body ->> 'command' || ' ', '&& ' || ?2 || ' ') > 0))";
    one(db, sql, params![project, command, since])
}

pub fn skill_uses(db: &Db, project: ProjectId) -> Result<HashMap<String, u32>> {
    let sql = "SELECT name, sum(uses) FROM (
            SELECT body ->> 'name' AS name, 1 AS uses FROM sessions CROSS JOIN events ON session = sessions.id
            WHERE project = ?1 AND kind IN ('skill', 'hint') AND kind = 'skill' AND body ->> 'outcome' = 'ok'
            UNION ALL SELECT substr(kind, 7), count FROM sessions CROSS JOIN tallies ON session = id WHERE project = ?1 AND kind LIKE 'skill %'
        ) GROUP BY 1";
    Ok(all(db, sql, params![project], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
}

/// The user's own prompts, from the latest sessions.
pub fn prompts(db: &Db, project: ProjectId, limit: u32) -> Result<Vec<(String, Conversation)>> {
    let sql = "SELECT body ->> 'text', coalesce(origin, session) FROM sessions CROSS JOIN events ON session = sessions.id
               WHERE project = ?1 AND kind = 'prompt' AND body ->> 'author' = 'user' ORDER BY started_at DESC LIMIT ?2";
    all(db, sql, params![project, limit], |row| Ok((row.get(0)?, Conversation(row.get(1)?))))
}

/// The skills that a session has loaded or been pointed to.
pub fn skills_seen(db: &Db, session: SessionId) -> Result<Vec<String>> {
    all(
        db,
        "SELECT coalesce(body ->> 'name', body ->> 'skill') FROM events WHERE session = ?1 AND kind IN ('skill', 'hint')",
        params![session],
        column,
    )
}

/// Each skill that was used lately, with the prompt that led there.
pub fn prompts_before_skills(db: &Db, project: ProjectId) -> Result<Vec<(String, String)>> {
    let sql = "SELECT * FROM (SELECT used.body ->> 'name', (SELECT body ->> 'text' FROM events WHERE session = used.session AND at <= used.at
                   AND kind = 'prompt' AND body ->> 'author' = 'user' ORDER BY at DESC LIMIT 1) AS prompt
               FROM (SELECT id FROM sessions WHERE project = ?1 ORDER BY started_at DESC LIMIT 500) AS recent
               CROSS JOIN events AS used ON session = recent.id
               WHERE kind IN ('skill', 'hint') AND kind = 'skill' AND body ->> 'outcome' = 'ok' LIMIT 500) WHERE prompt NOT NULL";
    all(db, sql, params![project], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// The last events of a session up to a moment, the latest first.
pub fn until(db: &Db, session: SessionId, at: Time, take: u32) -> Result<Vec<Event>> {
    let sql = "SELECT * FROM events WHERE session = ?1 AND at <= ?2 ORDER BY at DESC, id DESC LIMIT ?3";
    all(db, sql, params![session, at, take], event)
}

/// The events that a signal rests on, as far as they have not expired.
pub fn of_signal(db: &Db, project: ProjectId, signal: &Signal) -> Result<Vec<Event>> {
    let mut found = Vec::new();
    for id in &signal.events {
        found.extend(cited(db, project, &format!("e-{}", head(id, 12)))?.map(|(event, _)| event));
    }
    Ok(found)
}

/// The session's words, with the interrupts and scheduled prompts between them, in the order of time.
pub fn words_of(db: &Db, session: SessionId) -> Result<Vec<Event>> {
    let sql = "SELECT * FROM events WHERE session = ?1
        AND kind IN ('prompt', 'rejection', 'approval', 'interrupt', 'scheduled') ORDER BY at, id";
    all(db, sql, params![session], event)
}

/// The first events of a session after a moment.
pub fn after(db: &Db, session: SessionId, at: Time, take: u32) -> Result<Vec<Event>> {
    of_session(db, session, &mut Position { at, row: i64::MAX }, take)
}

/// The edits and commands that may have written to a Markdown file.
pub fn markdown_edits(db: &Db, project: ProjectId) -> Result<Vec<Event>> {
    let sql = "SELECT events.* FROM events INDEXED BY markdown_edits CROSS JOIN sessions ON session = sessions.id WHERE project = ?1
        AND (kind = 'edit' AND body ->> 'path' LIKE '%.md' OR kind = 'command' AND body ->> 'command' LIKE '%.md%')";
    all(db, sql, params![project], event)
}

/// The calls that the user let through against a lesson.
pub fn waived(db: &Db, project: ProjectId) -> Result<Vec<Event>> {
    let sql =
        "SELECT events.* FROM events INDEXED BY waived_calls CROSS JOIN sessions ON session = sessions.id
               WHERE kind = 'waived' AND project = ?1";
    all(db, sql, params![project], event)
}

/// In how many sessions Claude was pointed to the skill since it was last used in the project.
pub fn hints_passed_over(db: &Db, project: ProjectId, skill: &str) -> Result<u32> {
    let sql = "WITH own AS (SELECT session, kind, at FROM (SELECT id FROM sessions WHERE project = ?1 ORDER BY started_at DESC LIMIT 200) AS recent
            CROSS JOIN events ON session = recent.id
            WHERE kind IN ('skill', 'hint') AND coalesce(body ->> 'name', body ->> 'skill') IN (?2, substr(?2, instr(?2, ':') + 1)))
        SELECT count(DISTINCT session) FROM own WHERE kind = 'hint' AND at > (SELECT coalesce(max(at), 0) FROM own WHERE kind = 'skill')";
    one(db, sql, params![project, skill])
}

/// The lines of the latest commands that worked. One that went to the background may not have.
pub fn passed_commands(db: &Db, project: ProjectId, limit: u32) -> Result<Vec<(String, Conversation)>> {
    let sql = "SELECT body ->> 'command', coalesce(origin, session) FROM sessions CROSS JOIN events ON session = sessions.id
        WHERE project = ?1 AND kind = 'command' AND body ->> 'outcome' = 'ok' AND body -> 'symptom' IS NULL
            AND body ->> 'in_background' IS NOT TRUE ORDER BY started_at DESC LIMIT ?2";
    all(db, sql, params![project, limit], |row| Ok((row.get(0)?, Conversation(row.get(1)?))))
}

/// Each command line that has worked in the project, with when it last did.
pub fn last_successes(db: &Db, project: ProjectId) -> Result<HashMap<String, Time>> {
    let sql = "SELECT replace(body ->> 'command', ' 2>&1', ''), max(at) FROM sessions CROSS JOIN events ON session = sessions.id
        WHERE project = ?1 AND kind = 'command' AND body ->> 'outcome' = 'ok' AND body ->> 'symptom' IS NULL GROUP BY 1";
    Ok(all(db, sql, params![project], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
}
