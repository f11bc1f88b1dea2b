//! What lessons propose for themselves: a guard that waits for a yes, and stricter enforcement after lapses.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use evo_core::lessons::file;
use evo_core::lessons::parsed::guard_hash;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::model::{
    Encode, Enforcement, Evidence, Lesson, Proposal, ProposalId, ProposalState, Proposer, Reflection,
    SignalKind, Time,
};
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use evo_workspace::edit::lesson_draft;

use super::narrowing;
use crate::engine::Scope;
use crate::inbox::{self, replay};
use crate::measuring;
use crate::snapshot::Snapshot;
use crate::store::{Db, SessionId, lessons, proposals};

/// For a checkout whose lessons have changed or lapsed.
pub fn propose(scope: &Scope) -> Result<()> {
    let Snapshot { lessons: lesson_set, .. } = scope.engine.snapshots.current(&scope.project)?;
    measuring::watched(scope, &lesson_set, &[])?;
    mark_landed(scope)?;

    let untrusted = lesson_set.all.iter().filter(|loaded| !loaded.is_trusted && !loaded.is_retired);
    let mut wanted: Vec<Proposal> = untrusted.map(|loaded| trust_guard(scope, loaded)).collect();
    withdraw_obsolete_guards(scope, &wanted)?;
    if scope.settings().excluded {
        return Ok(());
    }
    wanted.extend(scope.store().read(|db| stricter_lessons(db, scope, &lesson_set))?);
    wanted.extend(scope.store().read(|db| narrowing::proposals(db, scope, &lesson_set))?);
    for mut proposal in wanted {
        if inbox::is_new_and_applies(scope, &proposal)? {
            proposal.notes = replay::notes(scope, &proposal, &lesson_set)?;
            inbox::file(scope, &proposal)?;
        }
    }
    Ok(())
}

/// A lesson that has arrived here from another worktree need not be carried any longer.
fn mark_landed(scope: &Scope) -> Result<()> {
    let checkout = &scope.project.checkout;
    let mut accepted = scope.store().read(|db| lessons::accepted_files(db, scope.id))?;
    accepted.retain(|it| !it.has_landed && it.checkout != *checkout && checkout.join(&it.path).exists());
    accepted
        .iter()
        .try_for_each(|it| scope.store().write(|db| lessons::mark_landed(db, &it.change, &it.path)))
}

fn withdraw_obsolete_guards(scope: &Scope, wanted: &[Proposal]) -> Result<()> {
    let wanted: HashSet<&ProposalId> = wanted.iter().map(|it| &it.id).collect();
    for waiting in scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))? {
        let is_own_guard =
            matches!(&waiting.by, Proposer::Guard { checkout, .. } if *checkout == scope.project.checkout);
        if is_own_guard && !wanted.contains(&waiting.id) {
            scope.store().write(|db| proposals::withdraw(db, scope.id, &waiting.id))?;
        }
    }
    Ok(())
}

fn trust_guard(scope: &Scope, loaded: &LoadedLesson) -> Proposal {
    let lesson = &loaded.lesson;
    let hash = guard_hash(&scope.project.identity.to_string_lossy(), lesson).unwrap_or_default();
    let quote = format!(
        "{} says \"{}\", and asks to {} {}",
        file::path(&lesson.id),
        one_line(&lesson.text, 100),
        lesson.enforce,
        file::flow(&lesson.breach)
    );
    let title = format!(
        "Let the rule {} {} tool calls",
        lesson.id.name,
        if lesson.enforce == Enforcement::Ask { "ask about" } else { "deny" }
    );
    let by = Proposer::Guard {
        checkout: scope.project.checkout.clone(),
        lesson: loaded.id.clone(),
        hash: hash.clone(),
    };
    Proposal::new(
        &format!("{hash}{}", scope.project.identity.display()),
        by,
        title,
        vec![Evidence::observed(&loaded.id, SignalKind::Scan, quote, clock::now())],
        Vec::new(),
        clock::now(),
    )
}

/// Lapses count since the file last changed, so that each level has its own chance.
fn stricter_lessons(db: &Db, scope: &Scope, lesson_set: &LessonSet) -> Result<Vec<Proposal>> {
    let mut breaches = HashMap::<String, Vec<(SessionId, Time)>>::new();
    for (lesson, session, at) in lessons::breaches(db, scope.id)? {
        breaches.entry(lesson).or_default().push((session, at));
    }
    let stricter = |loaded: &LoadedLesson| {
        let since_change = breaches.get(&loaded.id)?.iter().filter(|(_, at)| *at >= loaded.modified);
        let lapses: Vec<SessionId> = since_change.map(|(session, _)| *session).collect();
        next_level(scope, loaded, lapses.len(), lapses.iter().collect::<HashSet<_>>().len())
    };
    let in_force =
        lesson_set.all.iter().filter(|it| it.breach.is_some() && it.is_trusted && it.yields_to.is_none());
    Ok(in_force.filter_map(stricter).collect())
}

fn next_level(scope: &Scope, loaded: &LoadedLesson, lapses: usize, sessions: usize) -> Option<Proposal> {
    let lesson = &loaded.lesson;
    let levels = [Enforcement::Remind, Enforcement::Ask, Enforcement::Deny];
    let next =
        levels.into_iter().find(|level| *level > lesson.enforce).filter(|_| sessions >= 2 || lapses >= 3)?;
    let edit = lesson_draft::revise(lesson, &Lesson { enforce: next, ..lesson.clone() }, &scope.checkout())
        .ok()??;
    let quote = format!(
        "\"{}\" was broken {} in {} while at {}",
        one_line(&lesson.text, 100),
        counted(lapses, "time"),
        counted(sessions, "session"),
        lesson.enforce
    );
    let evidence = Evidence::observed(&loaded.id, SignalKind::Scan, quote, clock::now());
    let name = format!("{}{}", scope.project.identity.display(), edit.encoded());
    let title = format!("Raise the check of the rule {} to {next}", lesson.id.name);
    let proposal =
        Proposal::new(&name, Proposer::Escalation, title, vec![evidence], vec![edit], clock::now());
    Some(Proposal { reflection: Reflection::Lapse, ..proposal })
}
