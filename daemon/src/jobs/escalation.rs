//! What lessons propose for themselves: a guard that waits for a yes, and stricter enforcement after lapses.

use std::collections::HashSet;

use anyhow::Result;
use evo_core::lessons::file;
use evo_core::lessons::parsed::guard_hash;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::model::{
    Conversation, Encode, Enforcement, Evidence, Lesson, Proposal, ProposalState, Proposer, Reflection,
    SignalKind,
};
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use evo_workspace::edit::lesson_draft;

use super::{declined, narrowing};
use crate::engine::Scope;
use crate::inbox::{self, replay};
use crate::snapshot::lessons::stands_in;
use crate::store::{Db, lessons, occasions, proposals};

/// For a checkout whose lessons have changed or lapsed.
pub fn propose(scope: &Scope) -> Result<()> {
    let lesson_set = scope.lessons()?;
    let seed = scope.seed()?;
    mark_landed(scope)?;

    let untrusted = lesson_set
        .all
        .iter()
        .filter(|loaded| !loaded.is_trusted && !loaded.is_retired && loaded.minor_flaw.is_none());
    let mut wanted: Vec<Proposal> = untrusted.map(|loaded| trust_guard(scope, loaded)).collect();
    withdraw_obsolete_guards(scope, &wanted)?;
    if scope.settings().excluded {
        return Ok(());
    }
    wanted.extend(scope.store().read(|db| stricter_lessons(db, scope, &seed, &lesson_set))?);
    wanted.extend(scope.store().read(|db| narrowing::proposals(db, scope, &seed, &lesson_set))?);
    wanted.extend(declined::proposals(scope, &seed, &lesson_set)?);
    for mut proposal in wanted {
        if inbox::is_new_and_applies(scope, &proposal)? {
            proposal.notes = replay::notes(scope, &proposal, &lesson_set, &[])?;
            inbox::file(scope, proposal)?;
        }
    }
    Ok(())
}

/// A lesson that has arrived here from another worktree need not be carried any longer.
fn mark_landed(scope: &Scope) -> Result<()> {
    let checkout = &scope.project.checkout;
    let mut accepted = scope.store().read(|db| lessons::accepted_files(db, scope.id))?;
    accepted.retain(|it| !it.has_landed && it.checkout != *checkout && checkout.join(&it.path).exists());
    let mut landed: Vec<_> = accepted.into_iter().map(|it| (it.change, it.path)).collect();
    let plain = scope.store().read(|db| lessons::unshared_rules(db, scope.id, checkout))?.into_iter();
    landed.extend(
        plain
            .filter(|it| stands_in(checkout, &it.lesson))
            .filter_map(|it| Some((it.change, it.lesson.home?))),
    );
    landed
        .iter()
        .try_for_each(|(change, path)| scope.store().write(|db| lessons::mark_landed(db, change, path)))
}

fn withdraw_obsolete_guards(scope: &Scope, wanted: &[Proposal]) -> Result<()> {
    for waiting in scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))? {
        let is_own_guard =
            matches!(&waiting.by, Proposer::Guard { checkout, .. } if *checkout == scope.project.checkout);
        if is_own_guard && wanted.iter().all(|it| it.by != waiting.by) {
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
fn stricter_lessons(db: &Db, scope: &Scope, seed: &str, lesson_set: &LessonSet) -> Result<Vec<Proposal>> {
    let breaches = occasions::breaches(db, scope.id)?;
    let stricter = |loaded: &LoadedLesson| {
        let since_change = breaches.get(&loaded.id)?.iter().filter(|it| it.at >= loaded.modified);
        let lapses: Vec<Conversation> = since_change.map(|it| it.conversation).collect();
        next_level(scope, seed, loaded, lapses.len(), lapses.iter().collect::<HashSet<_>>().len())
    };
    let in_force = lesson_set
        .all
        .iter()
        .filter(|it| it.breach.is_some() && it.is_trusted && !it.is_retired && it.yields_to.is_none());
    Ok(in_force.filter_map(stricter).collect())
}

fn next_level(
    scope: &Scope,
    seed: &str,
    loaded: &LoadedLesson,
    lapses: usize,
    sessions: usize,
) -> Option<Proposal> {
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
    let name = format!("{seed}{}", edit.encoded());
    let title = format!("Raise the check of the rule {} to {next}", lesson.id.name);
    let proposal =
        Proposal::new(&name, Proposer::Escalation, title, vec![evidence], vec![edit], clock::now());
    Some(Proposal { reflection: Reflection::Lapse, ..proposal })
}
