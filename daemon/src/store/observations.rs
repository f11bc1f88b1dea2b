//! What is being watched, what was observed of it, and the scores that followed.

use anyhow::Result;
use evo_core::model::{Observation, SignalId, Time};

use super::sql::{all, params, run};
use super::{Db, ProjectId, Revision};

/// One wording of a lesson or a trial, under one measure.
#[derive(Clone)]
pub struct Watch {
    pub subject: String,
    pub wording: String,
    pub measure: String,
    pub baseline_from: Time,
    pub since: Time,
    pub seen: Revision,
}

pub fn watches(db: &Db, project: ProjectId) -> Result<Vec<Watch>> {
    let sql = "SELECT subject, wording, measure, baseline_from, since, seen FROM watches WHERE project = ?1 ORDER BY since";
    all(db, sql, params![project], |row| {
        Ok(Watch {
            subject: row.get(0)?,
            wording: row.get(1)?,
            measure: row.get(2)?,
            baseline_from: row.get(3)?,
            since: row.get(4)?,
            seen: row.get(5)?,
        })
    })
}

pub fn save_watch(db: &Db, project: ProjectId, watch: &Watch) -> Result<()> {
    let Watch { subject, wording, measure, baseline_from, since, seen } = watch;
    let sql = "INSERT INTO watches VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET seen = max(seen, ?7)";
    run(db, sql, params![project, subject, wording, measure, baseline_from, since, seen]).map(drop)
}

/// A session keeps the wording that it was first seen with, and Claude's word on its correction.
pub fn save(db: &Db, project: ProjectId, watch: &Watch, observation: &Observation) -> Result<()> {
    let Observation { session, at, wording, conduct, corrected, signal, .. } = observation;
    let sql = "INSERT INTO observations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, NULL, 1) ON CONFLICT DO UPDATE
        SET wording = coalesce(wording, ?6), conduct = ?7, needed_occasion = 1, corrected = ?8, signal = ?9, is_same = iif(signal = ?9, is_same, NULL)";
    run(
        db,
        sql,
        params![project, watch.subject, watch.measure, session, at, wording, conduct, corrected, signal],
    )
    .map(drop)
}

/// In order of time. The first release knew an occasion only by a matcher, so `has_opportunity` says
/// whether what it called kept was.
pub fn of(db: &Db, project: ProjectId, watch: &Watch, has_opportunity: bool) -> Result<Vec<Observation>> {
    let sql = "SELECT session, at, wording,
        CASE WHEN is_same THEN 'breached' WHEN is_same = 0 THEN 'kept'
            WHEN conduct = 'kept' AND NOT needed_occasion AND NOT ?5 THEN 'quiet' ELSE conduct END,
        corrected, signal FROM observations WHERE project = ?1 AND subject = ?2 AND measure = ?3 AND at >= ?4
        AND NOT EXISTS (SELECT 1 FROM sessions WHERE client_id = session AND is_foreign) ORDER BY at";
    all(
        db,
        sql,
        params![project, watch.subject, watch.measure, watch.baseline_from, has_opportunity],
        |row| {
            Ok(Observation {
                session: row.get(0)?,
                at: row.get(1)?,
                wording: row.get(2)?,
                conduct: row.get(3)?,
                corrected: row.get(4)?,
                signal: row.get(5)?,
                is_singled_out: false,
            })
        },
    )
}

/// The subject, the id and the words of corrections that look like a subject's own: those that await
/// Claude's word, or all of them.
pub fn recurrences(db: &Db, project: ProjectId, only_open: bool) -> Result<Vec<(String, SignalId, String)>> {
    let sql = "SELECT DISTINCT subject, signal, body ->> 'quote' FROM observations JOIN signals ON signals.id = signal
        WHERE observations.project = ?1 AND (NOT ?2 OR conduct = 'unconfirmed' AND is_same IS NULL
        AND NOT EXISTS (SELECT 1 FROM remarks WHERE remarks.signal = signals.id AND is_reviewed
                AND (wording NOT NULL OR id IN (SELECT remark FROM links)))) ORDER BY observations.at DESC";
    all(db, sql, params![project, only_open], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
}

pub fn judge(db: &Db, project: ProjectId, subject: &str, signal: &SignalId, is_same: bool) -> Result<()> {
    run(
        db,
        "UPDATE observations SET is_same = ?4 WHERE signal = ?3 AND project = ?1 AND subject = ?2",
        params![project, subject, signal, is_same],
    )
    .map(drop)
}

pub fn save_score(db: &Db, project: ProjectId, lesson: &str, day: &str, score: u8) -> Result<()> {
    run(db, "INSERT OR REPLACE INTO scores VALUES (?1, ?2, ?3, ?4)", params![project, lesson, day, score])
        .map(drop)
}

/// The last 90, by day.
pub fn scores(db: &Db, project: ProjectId, lesson: &str) -> Result<Vec<(String, u8)>> {
    let sql = "SELECT * FROM (SELECT day, score FROM scores WHERE project = ?1 AND lesson = ?2 ORDER BY day DESC LIMIT 90) ORDER BY day";
    all(db, sql, params![project, lesson], |row| Ok((row.get(0)?, row.get(1)?)))
}
