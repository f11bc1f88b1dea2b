//! Things that happen once for each user.

use anyhow::Result;

use super::Db;
use super::sql::{one, params, run};

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Milestone {
    /// History has been imported, or the user has been told that it can be.
    ImportOffered,
    SkillCheckOffered,
    AutoreadOffered,
    /// What the first release stored has been masked by the wider rules of the second.
    Remasked,
}

pub fn is_reached(db: &Db, milestone: Milestone) -> Result<bool> {
    one(db, "SELECT EXISTS (SELECT 1 FROM milestones WHERE name = ?1)", params![<&str>::from(milestone)])
}

pub fn reach(db: &Db, milestone: Milestone) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO milestones VALUES (?1)", params![<&str>::from(milestone)]).map(drop)
}
