//! What in the lessons needs a look: the weekly heartbeat, and `skill-evo lessons`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::file;
use super::set::LessonSet;
use super::tier::Tier;
use crate::model::Time;

/// In how many sessions each thing happened to a lesson.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Tally {
    pub loaded: u32,
    pub used: u32,
    pub kept: u32,
    pub broken: u32,
    pub caught: u32,
}

/// `recent` covers the last 30 days.
pub fn concerns(library: &LessonSet, recent: &HashMap<String, Tally>, now: Time) -> Vec<String> {
    let mut found: Vec<String> = library
        .malformed
        .iter()
        .map(|(path, it)| format!("{path}:{}: {}. It is not in use", it.line, it.reason))
        .collect();
    for held in library.lessons.iter().filter(|held| !held.is_retired) {
        let (id, tally) = (&held.id, recent.get(&held.id).copied().unwrap_or_default());
        let lapses = tally.broken - tally.caught.min(tally.broken);
        let concerns = [
            held.yields_to
                .as_ref()
                .filter(|_| {
                    library
                        .lessons
                        .iter()
                        .all(|it| !it.lesson.supersedes.iter().any(|name| held.lesson.id.answers_to(name)))
                })
                .map(|winner| format!("{id} conflicts with {winner}, which comes first")),
            (lapses >= 2).then(|| {
                format!(
                    "{id} was broken in {lapses} sessions in 30 days{}",
                    if held.lesson.principle { ", though it is a principle" } else { "" }
                )
            }),
            (held.yields_to.is_none() && held.tier(now) == Tier::Cold)
                .then(|| format!("{id} has had no use for 90 days, and is no longer delivered")),
            (!held.is_trusted).then(|| {
                format!(
                    "{id} only reminds until you accept its `{}` in `skill-evo inbox`",
                    held.lesson.enforce
                )
            }),
            held.is_carried.then(|| {
                format!(
                    "{id} was accepted in another worktree; it is delivered here until {} arrives",
                    file::path(&held.lesson.id)
                )
            }),
        ];
        found.extend(concerns.into_iter().flatten());
    }
    found
}
