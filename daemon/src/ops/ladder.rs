//! The proposals that lessons make for themselves: a guard that waits for a yes, and the next rung after lapses.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use evo_core::lessons::matcher::{CompiledMatcher, worked_since_edit};
use evo_core::lessons::set::{LessonSet, LoadedLesson, guard_hash};
use evo_core::lessons::{file, known_rules};
use evo_core::model::{
    Call, Encode, Enforcement, Evidence, Filed, Happening, Lesson, LessonId, Matcher, Proposal,
    ProposalState, Proposer, Reflection, SignalKind, Time,
};
use evo_core::text::path::relative;
use evo_core::text::shell::simple_commands;
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use evo_workspace::edit::{lesson_draft, plan};
use serde::{Deserialize, Serialize};

use super::{Engine, Operation, Scope, hold};
use crate::store::{Db, events, lessons, proposals, sessions, signals};

const REPLAYED_SESSIONS: u32 = 200;
const SHOWN_FIRINGS: usize = 6;

/// Goes through the checkouts whose lessons have changed or lapsed.
pub fn settle(engine: &Engine) -> Result<()> {
    let checkouts = std::mem::take(&mut *hold(&engine.unsettled));
    checkouts.iter().try_for_each(|checkout| settle_in(&Scope::of(engine, checkout)?))
}

fn settle_in(scope: &Scope) -> Result<()> {
    let library = scope.library()?;
    // Reading the library anew has just queued it again.
    hold(&scope.engine.unsettled).remove(&scope.project.checkout);
    super::measurer::watched(scope, &library, &[])?;
    let mut wanted: Vec<Proposal> = library
        .lessons
        .iter()
        .filter(|held| !held.is_trusted && !held.is_retired)
        .map(|held| guard(scope, held))
        .collect();
    let (mut waiting, mut landed) = (Vec::new(), Vec::new());
    scope.store().read(|db| {
        wanted.extend(climbs(db, scope, &library)?);
        wanted.extend(first_checks(db, scope, &library)?);
        waiting = proposals::in_state(db, scope.id, ProposalState::Waiting)?;
        let is_here = |path: &str| scope.project.checkout.join(path).exists();
        landed = lessons::written(db, scope.id)?
            .into_iter()
            .filter(|it| !it.has_landed && it.checkout != scope.project.checkout && is_here(&it.path))
            .collect();
        Ok(())
    })?;
    let is_obsolete = |it: &Proposal| {
        matches!(&it.by, Proposer::Guard { checkout, .. } if *checkout == scope.project.checkout)
            && wanted.iter().all(|new| new.id != it.id)
    };
    for proposal in waiting.iter().filter(|it| is_obsolete(it)) {
        scope.store().write(|db| proposals::withdraw(db, scope.id, &proposal.id))?;
    }
    landed
        .iter()
        .try_for_each(|it| scope.store().write(|db| lessons::mark_landed(db, &it.change, &it.path)))?;
    for mut proposal in wanted.into_iter().filter(|_| !scope.settings().excluded) {
        // Once is enough, whatever the answer was.
        if scope.store().read(|db| proposals::is_known(db, &proposal.id))?
            || plan::plan(&proposal, &scope.checkout()).is_err()
        {
            continue;
        }
        proposal.notes = scope.store().read(|db| replays(db, scope, &proposal, &library))?;
        scope.store().write(|db| {
            proposals::save_waiting(db, sessions::ensure_project(db, &scope.project.identity)?, &proposal)
        })?;
    }
    Ok(())
}

fn guard(scope: &Scope, held: &LoadedLesson) -> Proposal {
    let lesson = &held.lesson;
    let hash = guard_hash(&scope.project.identity.to_string_lossy(), lesson).unwrap_or_default();
    let quote = format!(
        "{} says \"{}\", and asks to {} {}",
        file::path(&lesson.id),
        one_line(&lesson.text, 100),
        lesson.enforce,
        file::flow(&lesson.breach)
    );
    let title = format!(
        "Let the lesson {} {} tool calls",
        lesson.id.name,
        if lesson.enforce == Enforcement::Ask { "ask about" } else { "deny" }
    );
    let by = Proposer::Guard {
        checkout: scope.project.checkout.clone(),
        lesson: held.id.clone(),
        hash: hash.clone(),
    };
    Proposal::new(
        &format!("{hash}{}", scope.project.identity.display()),
        by,
        title,
        vec![Evidence::observed(&held.id, SignalKind::Scan, quote, clock::now())],
        Vec::new(),
        clock::now(),
    )
}

/// Lapses count since the file last changed, so that each rung has its own chance.
fn climbs(db: &Db, scope: &Scope, library: &LessonSet) -> Result<Vec<Proposal>> {
    let breaches = lessons::breaches(db, scope.id)?;
    let climb = |held: &LoadedLesson| {
        let next = [Enforcement::Remind, Enforcement::Ask, Enforcement::Deny]
            .into_iter()
            .find(|rung| *rung > held.lesson.enforce)
            .filter(|_| held.is_trusted && held.yields_to.is_none())?;
        let lapses: Vec<_> = breaches
            .iter()
            .filter(|(id, _, at)| *id == held.id && *at >= held.written)
            .map(|(_, session, _)| session)
            .collect();
        let sessions = lapses.iter().collect::<HashSet<_>>().len();
        (sessions >= 2 || lapses.len() >= 3).then_some(())?;
        let edit = lesson_draft::revise(
            &held.lesson,
            &Lesson { enforce: next, ..held.lesson.clone() },
            &scope.checkout(),
        )
        .ok()??;
        let quote = format!(
            "\"{}\" was broken {} in {} while at {}",
            one_line(&held.lesson.text, 100),
            counted(lapses.len(), "time"),
            counted(sessions, "session"),
            held.lesson.enforce
        );
        let (name, title) = (
            format!("{}{}", scope.project.identity.display(), edit.encoded()),
            format!("Raise the lesson {} to {next}", held.lesson.id.name),
        );
        Some(Proposal {
            reflection: Reflection::Lapse,
            ..Proposal::new(
                &name,
                Proposer::Ladder,
                title,
                vec![Evidence::observed(&held.id, SignalKind::Scan, quote, clock::now())],
                vec![edit],
                clock::now(),
            )
        })
    };
    Ok(library.lessons.iter().filter(|held| held.breach.is_some()).filter_map(climb).collect())
}

/// A rule that the user has had to repeat after the same command, in two sessions, gets that command as its breach.
fn first_checks(db: &Db, scope: &Scope, library: &LessonSet) -> Result<Vec<Proposal>> {
    let mut repeats = BTreeMap::<(usize, String), Vec<Filed>>::new();
    for filed in signals::open(db, scope.id, true, 500)?
        .into_iter()
        .filter(|it| it.signal.kind == SignalKind::Lapse && it.signal.events.len() == 2)
    {
        let cited = filed
            .signal
            .events
            .iter()
            .map(|id| events::cited(db, scope.id, &format!("e-{}", &id[..12])))
            .collect::<Result<Vec<_>>>()?;
        let [Some((said, _)), Some((ran, _))] = &cited[..] else { continue };
        let (Happening::Prompt { text, .. } | Happening::Rejection { feedback: Some(text), .. }) = &said.what
        else {
            continue;
        };
        let rule = known_rules::repeated(&library.rules, text, said.at)
            .and_then(|rule| library.rules.iter().position(|it| std::ptr::eq(it, rule)));
        let command = Call::of(&ran.what)
            .and_then(|call| simple_commands(call.line.as_ref()?).into_iter().rfind(|it| !it.is_routine()));
        if let Some((rule, command)) = rule.zip(command) {
            repeats
                .entry((rule, command.words().iter().take(2).cloned().collect::<Vec<_>>().join(" ")))
                .or_default()
                .push(filed);
        }
    }
    let check = |((rule, command), filed): ((usize, String), Vec<Filed>)| {
        let rule = &library.rules[rule];
        let old = rule.lesson.as_ref().and_then(|id| library.find(id)).map(|held| &held.lesson);
        (filed.iter().map(|it| it.conversation).collect::<HashSet<_>>().len() >= 2
            && old.is_none_or(|old| old.breach.is_none()))
        .then_some(())?;
        let tracked = Lesson {
            id: LessonId { is_global: false, name: file::name_for(&rule.text) },
            text: rule.text.clone(),
            home: Some(rule.file.clone()),
            ..Lesson::default()
        };
        let new = Lesson {
            breach: Some(Matcher { command: command.as_str().into(), ..Matcher::default() }),
            enforce: Enforcement::Remind,
            ..old.cloned().unwrap_or(tracked)
        };
        let edits =
            Vec::from_iter(old.and_then(|old| lesson_draft::revise(old, &new, &scope.checkout()).ok()?));
        let (name, title) = (
            format!("{}{}", scope.project.identity.display(), new.encoded()),
            format!("Remind Claude of a rule when it runs {}", one_line(&command, 60)),
        );
        let evidence = filed.into_iter().map(|it| Evidence::of(it.signal, it.session)).collect();
        Some(Proposal {
            reflection: Reflection::Lapse,
            lesson: old.is_none().then_some(new),
            ..Proposal::new(&name, Proposer::Ladder, title, evidence, edits, clock::now())
        })
    };
    Ok(repeats.into_iter().filter_map(check).collect())
}

/// What each check that the proposal sets up or raises would have done in the sessions on record.
pub fn replays(db: &Db, scope: &Scope, proposal: &Proposal, library: &LessonSet) -> Result<Vec<String>> {
    let mut lessons: Vec<Lesson> =
        plan::plan(proposal, &scope.checkout())?.iter().filter_map(plan::changed_guard).collect();
    if let Proposer::Guard { lesson, .. } = &proposal.by {
        lessons.extend(library.find(lesson).map(|held| held.lesson.clone()));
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

#[derive(Serialize, Deserialize)]
pub struct Waive {
    pub lesson: String,
}

impl Operation for Waive {
    const NAME: &str = "waive";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let library = scope.library()?;
        let held = library.find(&self.lesson).with_context(|| {
            format!("there is no lesson `{}`; `skill-evo lessons` lists them", one_line(&self.lesson, 60))
        })?;
        let until = Time(clock::now().0 + 3_600_000);
        scope.store().write(|db| {
            lessons::waive(db, sessions::ensure_project(db, &scope.project.identity)?, &held.id, until)
        })?;
        Ok(held.id.clone())
    }
}
