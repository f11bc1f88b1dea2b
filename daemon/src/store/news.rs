//! What the user is told at a session's start, once.

use anyhow::Result;
use evo_core::model::{ProposalId, RuleId, Verdict};

use super::sql::{all, params, run};
use super::{Db, ProjectId};

pub enum About<'a> {
    TrialEnd(&'a ProposalId),
    TrialWarning(&'a ProposalId),
    NoLongerAsked(&'a RuleId),
    Verdict(&'a RuleId, Verdict),
}

/// Until it has been told, later words take the place of earlier ones.
pub fn leave(db: &Db, project: ProjectId, about: About, text: &str) -> Result<()> {
    let about = match about {
        About::TrialEnd(proposal) => format!("{proposal} end"),
        About::TrialWarning(proposal) => format!("{proposal} warning"),
        About::NoLongerAsked(rule) => format!("{rule} held"),
        About::Verdict(rule, verdict) => format!("{rule} {verdict}"),
    };
    let sql = "INSERT INTO news VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET text = ?3 WHERE text NOT NULL";
    run(db, sql, params![project, about, text]).map(drop)
}

/// For before the news of rules is gathered anew, since some of it may have ceased to be true.
pub fn drop_untold_of_rules(db: &Db, project: ProjectId) -> Result<()> {
    run(db, "DELETE FROM news WHERE project = ?1 AND about LIKE 'r-%' AND text NOT NULL", params![project])
        .map(drop)
}

/// Each with its key, those of trials first.
pub fn untold(db: &Db, project: ProjectId, limit: u32) -> Result<Vec<(String, String)>> {
    let sql = "SELECT about, text FROM news WHERE project = ?1 AND text NOT NULL ORDER BY about LIMIT ?2";
    all(db, sql, params![project, limit], |row| Ok((row.get(0)?, row.get(1)?)))
}

pub fn mark_told(db: &Db, project: ProjectId, key: &str) -> Result<()> {
    run(db, "UPDATE news SET text = NULL WHERE project = ?1 AND about = ?2", params![project, key]).map(drop)
}
