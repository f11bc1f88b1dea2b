//! What in the lessons needs a look: the weekly heartbeat, and `skill-evo lessons`.

use std::collections::HashSet;

use super::file;
use super::set::{LessonSet, LoadedLesson};
use super::tier::Tier;
use crate::model::{Fate, Occasion, Rule, Time};
use crate::rules::RuleSet;

pub const RECENT_DAYS: u32 = 30;

/// Each lesson's id, with the occasions on which its check was broken or stopped a call.
pub type Breaches = std::collections::HashMap<String, Vec<Occasion>>;

fn sessions_broken_lately(loaded: &LoadedLesson, breaches: &Breaches, now: Time) -> usize {
    let from = loaded.created.max(now.minus_days(RECENT_DAYS));
    let own = breaches.get(&loaded.id).into_iter().flatten();
    let broken = own.filter(|it| it.fate == Fate::Broken && it.at >= from);
    broken.map(|it| it.conversation).collect::<HashSet<_>>().len()
}

pub fn concerns(lesson_set: &LessonSet, breaches: &Breaches, now: Time) -> Vec<String> {
    let mut found: Vec<String> = lesson_set
        .malformed
        .iter()
        .map(|(path, it)| format!("{path}:{}: {}. It is not in use", it.line, it.reason))
        .collect();
    for loaded in lesson_set.all.iter().filter(|loaded| !loaded.is_retired) {
        let id = &loaded.id;
        let lapses = sessions_broken_lately(loaded, breaches, now);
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

/// The lessons whose words have gone from their `home`, and those that track a rule which has one.
pub fn misplaced(rules: &RuleSet) -> Vec<String> {
    let concern = |rule: &Rule| {
        let (id, home) = (rule.lesson.as_ref()?, rule.missing_from.as_ref()?);
        Some(format!("{id} is no longer in {home}: put its line back, or delete {}", rule.file))
    };
    let twin =
        |(twin, first): &(String, String)| format!("{twin} tracks the same rule as {first}: delete one");
    rules.all.iter().filter_map(concern).chain(rules.twins.iter().map(twin)).collect()
}
