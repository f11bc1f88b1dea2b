//! What in the lessons needs a look: the weekly heartbeat, and `skill-evo lessons`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::file;
use super::set::LessonSet;
use super::tier::Tier;
use crate::model::Rule;
use crate::model::Time;
use crate::rules::RuleSet;

/// In how many sessions each thing happened to a lesson.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Tally {
    pub loaded: u32,
    pub used: u32,
    pub kept: u32,
    pub broken: u32,
    pub caught: u32,
}

pub const RECENT_DAYS: u32 = 30;

/// `recent` covers the last `RECENT_DAYS`.
pub fn concerns(lesson_set: &LessonSet, recent: &HashMap<String, Tally>, now: Time) -> Vec<String> {
    let mut found: Vec<String> = lesson_set
        .malformed
        .iter()
        .map(|(path, it)| format!("{path}:{}: {}. It is not in use", it.line, it.reason))
        .collect();
    for loaded in lesson_set.all.iter().filter(|loaded| !loaded.is_retired) {
        let (id, tally) = (&loaded.id, recent.get(&loaded.id).copied().unwrap_or_default());
        let lapses = tally.broken - tally.caught.min(tally.broken);
        let concerns = [
            loaded
                .yields_to
                .as_ref()
                .filter(|_| {
                    lesson_set
                        .all
                        .iter()
                        .all(|it| !it.lesson.supersedes.iter().any(|name| loaded.lesson.id.answers_to(name)))
                })
                .map(|winner| format!("{id} conflicts with {winner}, which comes first")),
            (lapses >= 2).then(|| {
                format!(
                    "{id} was broken in {lapses} sessions in 30 days{}",
                    if loaded.lesson.principle { ", though it is a principle" } else { "" }
                )
            }),
            (loaded.yields_to.is_none() && loaded.tier(now) == Tier::Cold)
                .then(|| format!("{id} has had no use for 90 days, and is no longer delivered")),
            loaded.lesson.supersedes.iter().filter_map(|name| lesson_set.find(name)).find(|old| !loaded.may_displace(old)).map(|old| {
                format!("{id} asks to replace your own {}, which still holds because you have not accepted that", old.id)
            }),
            (!loaded.is_trusted).then(|| {
                format!(
                    "{id} only reminds until you accept its `{}` in `skill-evo inbox`",
                    loaded.lesson.enforce
                )
            }),
            loaded.is_carried.then(|| {
                format!(
                    "{id} was accepted in another worktree; it is delivered here until {} arrives",
                    file::path(&loaded.lesson.id)
                )
            }),
        ];
        found.extend(concerns.into_iter().flatten());
    }
    found
}

/// The lessons whose words have gone from their `home`.
pub fn missing(rules: &RuleSet) -> Vec<String> {
    let concern = |rule: &Rule| {
        let (id, home) = (rule.lesson.as_ref()?, rule.missing_from.as_ref()?);
        Some(format!("{id} is no longer in {home}: put its line back, or delete {}", rule.file))
    };
    rules.all.iter().filter_map(concern).collect()
}
