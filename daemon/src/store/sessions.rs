//! Projects and their sessions.

use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_clients::{AGENTS, Agent};
use evo_core::model::{Conversation, Time, Totals};
use evo_workspace::clock;
use evo_workspace::project::{Project, folder_mark};

use super::moves;
use super::sql::{Row, all, column, first, one, params, path_text, run};
use super::{Db, ProjectId, SessionId};

#[derive(Clone, Debug)]
pub struct Session {
    pub id: SessionId,
    pub client_id: String,
    pub project_id: ProjectId,
    pub project: Project,
    pub conversation: Conversation,
}

macro_rules! select_sessions {
    ($rest:literal) => {
        concat!(
            "SELECT sessions.id, client_id, project, identity, checkout, coalesce(origin, sessions.id)
             FROM sessions JOIN projects ON projects.id = project ",
            $rest
        )
    };
}

/// On resuming, the client reports loaded files under an id that it then drops.
macro_rules! is_conversation {
    () => {
        "(NOT is_fork AND (EXISTS (SELECT 1 FROM events WHERE session = sessions.id AND kind != 'loaded')
            OR EXISTS (SELECT 1 FROM tallies WHERE session = sessions.id AND kind != 'loaded')))"
    };
}
pub(super) use is_conversation;

fn session(row: &Row) -> Result<Session> {
    let path = |index| row.get::<String>(index).map(PathBuf::from);
    let project = Project { identity: path(3)?, checkout: path(4)? };
    Ok(Session {
        id: row.get(0)?,
        client_id: row.get(1)?,
        project_id: row.get(2)?,
        project,
        conversation: row.get(5)?,
    })
}

pub fn find_project(db: &Db, identity: &Path) -> Result<Option<ProjectId>> {
    first(db, "SELECT id FROM projects WHERE identity = ?1", params![path_text(identity)], column)
}

/// What ids are hashed with: the identity that the project had first, so that a rename changes none.
pub fn seed(db: &Db, identity: &Path) -> Result<String> {
    let of = |identity: &Path| {
        first(db, "SELECT seed FROM projects WHERE identity = ?1", params![path_text(identity)], column)
    };
    if let Some(seed) = of(identity)? {
        return Ok(seed);
    }
    let before_move = moves::moved_to(db, identity)?.map(|(_, former)| of(&former)).transpose()?.flatten();
    Ok(before_move.unwrap_or_else(|| path_text(identity).into()))
}

pub fn ensure_project(db: &Db, identity: &Path) -> Result<ProjectId> {
    if let Some(known) = find_project(db, identity)? {
        return Ok(known);
    }
    if let Some((project, former)) = moves::moved_to(db, identity)? {
        return moves::follow(db, project, &former, identity).map(|()| project);
    }
    let sql = "INSERT INTO projects (identity, seed, folder_mark) VALUES (?1, ?1, ?2) RETURNING id";
    one(db, sql, params![path_text(identity), folder_mark(identity)])
}

pub fn projects(db: &Db) -> Result<Vec<(ProjectId, PathBuf)>> {
    all(db, "SELECT id, identity FROM projects", params![], |row| Ok((row.get(0)?, row.get(1)?)))
}

pub fn find(db: &Db, client_id: &str) -> Result<Option<Session>> {
    first(
        db,
        select_sessions!("WHERE client_id = ?1 ORDER BY sessions.id LIMIT 1"),
        params![client_id],
        session,
    )
}

pub fn ensure(db: &Db, client_id: &str, project: &Project, at: Time) -> Result<Session> {
    let project_id = ensure_project(db, &project.identity)?;
    let id = match find_in(db, project_id, client_id)? {
        Some(id) => id,
        None => one(
            db,
            "INSERT INTO sessions (project, client_id, checkout, started_at, ingested_at)
             VALUES (?1, ?2, ?3, ?4, ?5) RETURNING id",
            params![project_id, client_id, path_text(&project.checkout), at, clock::now()],
        )?,
    };
    Ok(Session {
        id,
        client_id: client_id.into(),
        project_id,
        project: project.clone(),
        conversation: Conversation(id.0),
    })
}

pub fn conversation_of(db: &Db, session: SessionId) -> Result<Conversation> {
    one(db, "SELECT coalesce(origin, id) FROM sessions WHERE id = ?1", params![session])
}

pub fn mark_fork(db: &Db, session: SessionId) -> Result<()> {
    run(db, "UPDATE sessions SET is_fork = 1 WHERE id = ?1", params![session]).map(drop)
}

/// Only a session that hooks have seen can have had our rules.
pub fn note_hooked(db: &Db, session: SessionId, agent: &Agent) -> Result<()> {
    let sql = "UPDATE sessions SET agent = ?2, is_foreign = 0 WHERE id = ?1 AND (agent != ?2 OR is_foreign)";
    run(db, sql, params![session, agent.name]).map(drop)
}

/// A session counts as Claude Code's until a hook or a log says otherwise.
pub fn note_logged(db: &Db, session: SessionId, agent: &Agent) -> Result<()> {
    run(
        db,
        "UPDATE sessions SET agent = ?2, is_foreign = 1 WHERE id = ?1 AND agent != ?2",
        params![session, agent.name],
    )
    .map(drop)
}

/// Those whose hooks have run in the project.
pub fn agents_in(db: &Db, project: ProjectId) -> Result<Vec<&'static Agent>> {
    let names: Vec<String> = all(
        db,
        "SELECT DISTINCT agent FROM sessions WHERE project = ?1 AND NOT is_foreign",
        params![project],
        |row| row.get(0),
    )?;
    Ok(AGENTS.into_iter().filter(|agent| names.iter().any(|name| name == agent.name)).collect())
}

pub fn agent_of(db: &Db, client_id: &str) -> Result<Option<&'static Agent>> {
    let name: Option<String> =
        first(db, "SELECT agent FROM sessions WHERE client_id = ?1", params![client_id], |row| row.get(0))?;
    Ok(AGENTS.into_iter().find(|agent| Some(agent.name) == name.as_deref()))
}

pub fn was_hooked(db: &Db, client_id: &str) -> Result<bool> {
    Ok(first(
        db,
        "SELECT 1 FROM sessions WHERE client_id = ?1 AND NOT is_foreign",
        params![client_id],
        |_| Ok(()),
    )?
    .is_some())
}

/// Whether the session was clean until now.
pub fn mark_dirty(db: &Db, session: SessionId) -> Result<bool> {
    Ok(run(db, "UPDATE sessions SET dirty = 1 WHERE id = ?1 AND dirty != 1", params![session])? > 0)
}

/// The sessions to extract signals from. One that gets an event meanwhile is dirty again.
pub fn take_dirty(db: &Db) -> Result<Vec<Session>> {
    run(db, "UPDATE sessions SET dirty = 2 WHERE dirty > 0", params![])?;
    all(db, select_sessions!("WHERE dirty > 0"), params![], session)
}

/// The checkouts of the dirty sessions that are new, have ended, or have been imported into.
pub fn take_needing_rules(db: &Db) -> Result<Vec<Project>> {
    let sessions = all(db, select_sessions!("WHERE dirty > 0 AND needs_rules"), params![], session)?;
    run(db, "UPDATE sessions SET needs_rules = 0 WHERE dirty > 0 AND needs_rules", params![])?;
    Ok(sessions.into_iter().map(|session| session.project).collect())
}

pub fn mark_needing_rules(db: &Db, session: SessionId) -> Result<()> {
    run(db, "UPDATE sessions SET needs_rules = 1 WHERE id = ?1 AND NOT needs_rules", params![session])
        .map(drop)
}

/// The counts are of all its events, so they stay as they are once some have expired.
pub fn mark_extracted(db: &Db, session: SessionId, prompts: u32, corrections: u32) -> Result<()> {
    let counts = "UPDATE sessions SET prompts = ?2, corrections = ?3, needs_runs = 1
        WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM tallies WHERE session = ?1)";
    run(db, counts, params![session, prompts, corrections])?;
    run(
        db,
        "UPDATE sessions SET dirty = dirty % 2, needs_judging = NOT is_foreign WHERE id = ?1",
        params![session],
    )
    .map(drop)
}

/// Claude Code's sessions that have new events, or else the others that have any.
pub fn to_judge(db: &Db, project: ProjectId, has_new_events: bool) -> Result<Vec<Session>> {
    let sql = select_sessions!(
        "WHERE project = ?1 AND needs_judging = ?2 AND NOT is_foreign AND EXISTS (SELECT 1 FROM events WHERE session = sessions.id)"
    );
    all(db, sql, params![project, has_new_events], session)
}

pub fn mark_judged(db: &Db, project: ProjectId) -> Result<()> {
    run(db, "UPDATE sessions SET needs_judging = 0 WHERE project = ?1 AND needs_judging", params![project])
        .map(drop)
}

pub fn needing_runs(db: &Db) -> Result<Vec<Session>> {
    all(db, select_sessions!("WHERE needs_runs"), params![], session)
}

/// New sessions since the last analysis, counted up to `limit`.
pub fn since_analysis(db: &Db, project: ProjectId, limit: u32) -> Result<u32> {
    let sql = concat!(
        "SELECT count(*) FROM (SELECT 1 FROM sessions WHERE project = ?1 AND ",
        is_conversation!(),
        "
               AND started_at > (SELECT analysed_at FROM projects WHERE id = ?1) LIMIT ?2)"
    );
    one(db, sql, params![project, limit])
}

pub fn count(db: &Db) -> Result<u32> {
    one(db, concat!("SELECT count(*) FROM sessions WHERE ", is_conversation!()), params![])
}

pub fn count_unreviewed(db: &Db, project: ProjectId) -> Result<u32> {
    one(db, "SELECT count(*) FROM sessions WHERE project = ?1 AND is_reviewed = 0", params![project])
}

pub fn count_in(db: &Db, project: ProjectId) -> Result<u32> {
    one(
        db,
        concat!("SELECT count(*) FROM sessions WHERE project = ?1 AND ", is_conversation!()),
        params![project],
    )
}

pub fn drop_if_unused(db: &Db, project: ProjectId) -> Result<()> {
    let sql = "DELETE FROM projects WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM sessions WHERE project = ?1)
               AND NOT EXISTS (SELECT 1 FROM proposals WHERE project = ?1)";
    run(db, sql, params![project]).map(drop)
}

/// The session repeats events of another, so it is a fork or a resumed copy of that conversation.
pub fn link(db: &Db, session: SessionId, other: SessionId) -> Result<()> {
    let sql = "UPDATE sessions SET is_fork = 1, origin = (SELECT coalesce(origin, id) FROM sessions WHERE id = ?2)
               WHERE id = ?1 AND origin IS NULL AND id != (SELECT coalesce(origin, id) FROM sessions WHERE id = ?2)";
    run(db, sql, params![session, other]).map(drop)
}

/// Long is this many prompts, or ten times as many events.
pub fn is_long_and_unreviewed(db: &Db, session: SessionId, prompts: u32) -> Result<bool> {
    let sql = "SELECT NOT review_offered AND (SELECT count(*) >= 10 * ?2 OR total(kind = 'prompt') >= ?2
                   FROM (SELECT kind FROM events WHERE session = ?1 LIMIT 10 * ?2)) FROM sessions WHERE id = ?1";
    one(db, sql, params![session, prompts])
}

pub fn mark_review_offered(db: &Db, session: SessionId) -> Result<()> {
    run(db, "UPDATE sessions SET review_offered = 1 WHERE id = ?1", params![session]).map(drop)
}

pub fn since(db: &Db, project: ProjectId, from: Time) -> Result<Vec<Session>> {
    all(
        db,
        select_sessions!("WHERE project = ?1 AND started_at >= ?2 ORDER BY started_at"),
        params![project, from],
        session,
    )
}

pub fn latest(db: &Db, project: ProjectId, limit: u32) -> Result<Vec<Session>> {
    all(
        db,
        select_sessions!("WHERE project = ?1 ORDER BY started_at DESC LIMIT ?2"),
        params![project, limit],
        session,
    )
}

pub fn add_context_tokens(db: &Db, session: SessionId, tokens: usize) -> Result<()> {
    run(
        db,
        "UPDATE sessions SET context_tokens = context_tokens + ?2 WHERE id = ?1",
        params![session, tokens as i64],
    )
    .map(drop)
}

/// The sessions that began in a stretch of time, and what happened in them.
pub fn totals(db: &Db, project: ProjectId, from: Time, until: Time) -> Result<Totals> {
    let sql = concat!(
        "SELECT total(",
        is_conversation!(),
        "), total(prompts), total(prompts * (is_reviewed IS 1)), total(context_tokens), total(iif(is_reviewed IS 1, (
            SELECT count(DISTINCT remarks.id) FROM remarks JOIN links ON remark = remarks.id
            WHERE session = sessions.id AND relation = 'says' AND body ->> 'kind' != 'recovery' AND EXISTS (
                SELECT 1 FROM links AS other JOIN remarks AS earlier ON earlier.id = other.remark
                WHERE other.rule = links.rule AND earlier.at < remarks.at)
        ), 0)) FROM sessions
        WHERE project = ?1 AND started_at >= ?2 AND started_at < ?3"
    );
    let totals = first(db, sql, params![project, from, until], |row| {
        let sum = |index| row.get::<f64>(index).map(|sum| sum as u32);
        Ok(Totals {
            sessions: sum(0)?,
            prompts: sum(1)?,
            reviewed_prompts: sum(2)?,
            context_tokens: sum(3)?,
            repeats: sum(4)?,
        })
    })?;
    Ok(totals.unwrap_or_default())
}

/// Every checkout, the most recently used first.
pub fn checkouts(db: &Db) -> Result<Vec<(ProjectId, PathBuf)>> {
    let sql =
        "SELECT project, checkout FROM sessions GROUP BY project, checkout ORDER BY max(started_at) DESC";
    all(db, sql, params![], |row| Ok((row.get(0)?, row.get(1)?)))
}

pub fn find_in(db: &Db, project: ProjectId, client_id: &str) -> Result<Option<SessionId>> {
    first(
        db,
        "SELECT id FROM sessions WHERE client_id = ?1 AND project = ?2",
        params![client_id, project],
        column,
    )
}

/// The repository that this folder was a checkout of, when a hook last saw it.
pub fn repository_of(db: &Db, checkout: &Path) -> Result<Option<Project>> {
    let sql = select_sessions!("WHERE checkout = ?1 AND identity != checkout LIMIT 1");
    Ok(first(db, sql, params![path_text(checkout)], session)?.map(|session| session.project))
}

/// A new pass has read up to now, which starts the count towards the trigger afresh.
pub fn mark_reviewed_now(db: &Db, project: ProjectId) -> Result<()> {
    run(db, "UPDATE projects SET analysed_at = ?2 WHERE id = ?1", params![project, clock::now()]).map(drop)
}

pub fn last_pass(db: &Db, project: ProjectId) -> Result<Option<Time>> {
    Ok(first(db, "SELECT analysed_at FROM projects WHERE id = ?1", params![project], column)?.flatten())
}

/// The client's ids that begin so, of the sessions of which anything is left.
pub fn beginning_with(db: &Db, prefix: &str) -> Result<Vec<String>> {
    let sql = "SELECT id FROM (SELECT client_id AS id FROM sessions 
            UNION SELECT value ->> 'session' FROM proposals, json_each(body, '$.evidence'))
        WHERE ?1 != '' AND instr(id, ?1) = 1";
    all(db, sql, params![prefix], column)
}
