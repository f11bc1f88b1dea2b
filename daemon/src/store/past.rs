//! What outlives the events of each conversation: when it began, what it loaded, and whether it was reviewed.

use anyhow::Result;
use evo_core::measure::past::{Loads, PastSession, PastSessions};
use evo_core::model::{Event, Happening, Outcome, Time};

use super::sessions::is_conversation;
use super::sql::{all, each, params, run};
use super::{Db, ProjectId, SessionId};

pub fn note_load(db: &Db, session: SessionId, event: &Event) -> Result<()> {
    let (kind, name) = match &event.what {
        Happening::Loaded { path } => ("file", path),
        Happening::Skill { name, outcome: Outcome::Ok, .. } => ("skill", name),
        _ => return Ok(()),
    };
    let sql = "INSERT INTO loads VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET at = min(at, ?4)";
    run(db, sql, params![session, kind, name, event.at]).map(drop)
}

/// Without those that are only in another agent's log, which may never have had a rule.
pub fn sessions(db: &Db, project: ProjectId) -> Result<PastSessions> {
    let sql = concat!(
        "SELECT id, client_id, checkout, started_at, corrections > 0,
            (SELECT min(is_reviewed) FROM sessions AS part WHERE part.id = sessions.id OR part.origin = sessions.id)
        FROM sessions WHERE project = ?1 AND NOT is_foreign AND ",
        is_conversation!(),
        " ORDER BY started_at, id"
    );
    let mut sessions = PastSessions::new(all(db, sql, params![project], |row| {
        Ok(PastSession {
            conversation: row.get(0)?,
            name: row.get(1)?,
            checkout: row.get(2)?,
            started: row.get(3)?,
            was_corrected: row.get(4)?,
            is_reviewed: row.get(5)?,
            loads: Loads::default(),
        })
    })?);

    let sql = "SELECT coalesce(origin, id), kind, name, at FROM sessions CROSS JOIN loads ON session = id WHERE project = ?1
        UNION ALL SELECT coalesce(origin, id), 'delivery', lesson, at FROM sessions CROSS JOIN encounters ON session = id
        WHERE project = ?1 AND what = 'loaded' AND key = ''";
    each(db, sql, params![project], |row| {
        let Some(PastSession { loads, .. }) = sessions.get_mut(row.get(0)?) else { return Ok(()) };
        let of_kind = match &*row.get::<String>(1)? {
            "file" => &mut loads.files,
            "skill" => &mut loads.skills,
            _ => &mut loads.deliveries,
        };
        let at: Time = row.get(3)?;
        of_kind.entry(row.get(2)?).and_modify(|first| *first = at.min(*first)).or_insert(at);
        Ok(())
    })?;
    Ok(sessions)
}
