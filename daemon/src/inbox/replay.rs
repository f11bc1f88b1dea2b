//! What a proposed check would have done in the sessions on record.

use anyhow::Result;
use evo_core::lessons::matcher::{CompiledMatcher, worked_since_edit};
use evo_core::lessons::set::LessonSet;
use evo_core::model::{Call, Lesson, Proposal, Proposer, Time};
use evo_core::text::path::relative;
use evo_core::text::{counted, one_line};
use evo_workspace::edit::plan;

use crate::engine::Scope;
use crate::store::{Db, events, sessions};

const REPLAYED_SESSIONS: u32 = 200;

const SHOWN_FIRINGS: usize = 6;

/// What each check that the proposal sets up or raises would have done in the sessions on record.
pub fn notes(db: &Db, scope: &Scope, proposal: &Proposal, lesson_set: &LessonSet) -> Result<Vec<String>> {
    let mut lessons: Vec<Lesson> =
        plan::plan(proposal, &scope.checkout())?.iter().filter_map(plan::changed_guard).collect();
    if let Proposer::Guard { lesson, .. } = &proposal.by {
        lessons.extend(lesson_set.find(lesson).map(|loaded| loaded.lesson.clone()));
    }
    lessons
        .iter()
        .take(3)
        .filter_map(|lesson| lesson.breach.as_ref())
        .map(|breach| replay(db, scope, &CompiledMatcher::new(breach)))
        .collect()
}

fn replay(db: &Db, scope: &Scope, breach: &CompiledMatcher) -> Result<String> {
    let (sessions, mut firings) =
        (sessions::latest(db, scope.id, REPLAYED_SESSIONS)?, Vec::<(Time, String)>::new());
    for session in &sessions {
        let (events, checkout) =
            (events::latest(db, session.id, 2_000)?, session.project.checkout.to_string_lossy());
        for (index, event) in events.iter().enumerate() {
            let earlier = || worked_since_edit(events[..index].iter().rev().map(|it| &it.what));
            let call = Call::of(&event.what).filter(|call| breach.fits(call, &checkout, &earlier));
            firings.extend(call.map(|call| (event.at, one_line(relative(call.target(), &checkout), 50))));
        }
    }
    firings.sort_by(|a, b| b.cmp(a));
    let shown: String = firings
        .iter()
        .take(SHOWN_FIRINGS)
        .map(|(at, target)| format!("\n  {} {target}", at.date()))
        .collect();
    Ok(format!(
        "In the last {} it would have fired {}{}{shown}",
        counted(sessions.len(), "session"),
        counted(firings.len(), "time"),
        if shown.is_empty() { "." } else { ":" }
    ))
}
