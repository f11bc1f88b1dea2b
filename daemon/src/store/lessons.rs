//! What is known of lessons beyond their files: where they came from, who trusts them, and how they fare.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_core::lessons::tier::Uses;
use evo_core::model::{Encounter, Evidence, Lesson, Proposal, ProposalId, Time};
use evo_workspace::clock;

use super::sql::{Json, all, body, column, one, params, run};
use super::{Db, ProjectId, SessionId};

/// A lesson's file as an accepted change left it.
pub struct AcceptedFile {
    pub change: ProposalId,
    pub path: String,
    pub checkout: PathBuf,
    pub text: Option<String>,
    pub at: Time,
    pub is_stated: bool,
    /// It has been seen in another checkout.
    pub has_landed: bool,
}

/// The project's and the global ones, oldest first.
pub fn accepted_files(db: &Db, project: ProjectId) -> Result<Vec<AcceptedFile>> {
    let sql = "SELECT change, path, checkout, after, decided_at, landed, EXISTS (SELECT 1 FROM json_each(body, '$.evidence')
                   WHERE value ->> 'kind' IN ('correction', 'instruction', 'candidate', 'lapse'))
               FROM proposals JOIN changed_files ON change = id WHERE state = 'accepted'
               AND (path LIKE '~/.skill-evo/lessons/%' OR project = ?1 AND path LIKE '.claude/evolution/lessons/%') ORDER BY decided_at";
    all(db, sql, params![project], |row| {
        let checkout = row.get(2)?;
        Ok(AcceptedFile {
            change: row.get(0)?,
            path: row.get(1)?,
            checkout,
            text: row.get(3)?,
            at: row.get(4)?,
            has_landed: row.get(5)?,
            is_stated: row.get(6)?,
        })
    })
}

/// A rule of the project that has no lesson file, and has so far been seen only where it was accepted.
pub struct UnsharedRule {
    pub change: ProposalId,
    pub lesson: Lesson,
    pub checkout: PathBuf,
    pub at: Time,
}

pub fn unshared_rules(db: &Db, project: ProjectId, outside: &Path) -> Result<Vec<UnsharedRule>> {
    let sql = "SELECT body, checkout, decided_at FROM proposals JOIN changed_files ON change = id
        WHERE project = ?1 AND state = 'accepted' AND checkout != ?2 AND NOT landed AND path = body ->> '$.lesson.home'";
    let rules = all(db, sql, params![project, outside.to_string_lossy().into_owned()], |row| {
        let (Json::<Proposal>(proposal), checkout, at) = (row.get(0)?, row.get(1)?, row.get(2)?);
        let plain = proposal.lesson.filter(|it| it.is_plain() && !it.id.is_global);
        Ok(plain.map(|lesson| UnsharedRule { change: proposal.id, lesson, checkout, at }))
    })?;
    Ok(rules.into_iter().flatten().collect())
}

pub fn mark_landed(db: &Db, change: &ProposalId, path: &str) -> Result<()> {
    run(db, "UPDATE changed_files SET landed = 1 WHERE change = ?1 AND path = ?2", params![change, path])
        .map(drop)
}

pub fn trust(db: &Db, change: &ProposalId, hash: &str) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO guards VALUES (?1, ?2)", params![change, hash]).map(drop)
}

/// Trust lasts while the change that gave it stands.
pub fn trusted(db: &Db) -> Result<HashSet<String>> {
    Ok(all(
        db,
        "SELECT hash FROM guards JOIN proposals ON id = change WHERE state = 'accepted'",
        params![],
        column,
    )?
    .into_iter()
    .collect())
}

/// `key` tells encounters of one kind in one session apart. Returns whether this one is new.
pub fn record(
    db: &Db,
    session: SessionId,
    lesson: &str,
    what: Encounter,
    key: &str,
    at: Time,
) -> Result<bool> {
    let sql = "INSERT OR IGNORE INTO encounters VALUES (?1, ?2, ?3, ?4, ?5)";
    Ok(run(db, sql, params![session, what, key, lesson, at])? > 0)
}

/// What an agent has been given in a session, in order. The main agent's name is empty.
pub fn loaded(db: &Db, session: SessionId, agent: &str) -> Result<Vec<String>> {
    all(
        db,
        "SELECT lesson FROM encounters WHERE session = ?1 AND what = 'loaded' AND key = ?2 ORDER BY at",
        params![session, agent],
        column,
    )
}

pub fn uses(db: &Db, project: ProjectId) -> Result<HashMap<String, Uses>> {
    let mut uses = HashMap::<String, Uses>::new();
    let sql = "SELECT lesson, at FROM encounters JOIN sessions ON sessions.id = session
        WHERE (project = ?1 OR lesson LIKE 'global/%') AND what = 'used' ORDER BY at";
    let rows = all(db, sql, params![project], |row| Ok((row.get(0)?, row.get(1)?)))?;
    rows.into_iter().for_each(|(lesson, at)| uses.entry(lesson).or_default().add(at));
    Ok(uses)
}

pub fn waive(db: &Db, project: ProjectId, lesson: &str, until: Time) -> Result<()> {
    run(db, "INSERT OR REPLACE INTO waivers VALUES (?1, ?2, ?3, NULL)", params![project, lesson, until])
        .map(drop)
}

/// Whether the lesson has a waiver that is unused, or that this very call has used.
pub fn has_waiver(db: &Db, project: ProjectId, lesson: &str, call: &str) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM waivers WHERE project = ?1 AND lesson = ?2
        AND (call = ?3 OR call IS NULL AND until > ?4))";
    one(db, sql, params![project, lesson, call, clock::now()])
}

pub fn use_waiver(db: &Db, project: ProjectId, lesson: &str, call: &str) -> Result<()> {
    let sql = "UPDATE waivers SET call = ?3 WHERE project = ?1 AND lesson = ?2 AND call IS NULL";
    run(db, sql, params![project, lesson, call]).map(drop)
}

/// The evidence of the changes that wrote each lesson file.
pub fn evidence(db: &Db, project: ProjectId) -> Result<HashMap<String, Vec<Evidence>>> {
    let sql = "SELECT file.path, value AS body FROM proposals JOIN changed_files AS file ON change = proposals.id,
        json_each(proposals.body, '$.evidence') WHERE state = 'accepted'
        AND (file.path LIKE '~/.skill-evo/lessons/%' OR project = ?1 AND file.path LIKE '.claude/evolution/lessons/%')";
    let mut by_path = HashMap::<String, Vec<Evidence>>::new();
    for (path, evidence) in all(db, sql, params![project], |row| Ok((row.get(0)?, body(row)?)))? {
        by_path.entry(path).or_default().push(evidence);
    }
    Ok(by_path)
}
