//! Trying a change before it is made, and acting on the result.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use evo_core::lessons::set::LoadedLesson;
use evo_core::measure::observe::{Reading, Subject};
use evo_core::measure::trial_outcome::{self, Conclusion, LONGEST_TRIAL_DAYS};
use evo_core::measure::verdict::figures;
use evo_core::model::{
    Assessment, Evidence, FileChange, Lesson, Proposal, ProposalId, ProposalState, Proposer, Review,
    SignalKind, Trial, When,
};
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use evo_workspace::edit::plan;

use super::changes::{self, Decision};
use super::measurer::{Measurer, record_of};
use super::standings::compare_trial;
use super::{Engine, Scope};
use crate::store::{Db, ProjectId, Revision, proposals, sessions, trials};

const PACE_DAYS: u32 = 28;
const PACE_SESSIONS: usize = 400;

/// The lesson that the files would leave, and the words that stand in for them during a trial.
/// Hooks can only add text, so what would be taken out is named as no longer holding.
fn variant(files: &[FileChange]) -> Option<(Lesson, String)> {
    let changed: Vec<_> = files.iter().filter_map(plan::changed_lesson).collect();
    let [(old, new)] = &changed[..] else { return None };
    (old.as_ref().is_none_or(|old| old.wording() != new.wording())).then_some(())?;
    let removed = old
        .iter()
        .map(|old| old.text.clone())
        .filter(|text| *text != new.text)
        .chain(evo_workspace::edit::draft::removed_lines(files));
    let replaced: String =
        removed.map(|text| format!(" This replaces: \"{}\"", one_line(&text, 400))).collect();
    let reminder =
        new.reminder.as_ref().map_or(String::new(), |it| format!(" Reminder: {}", one_line(it, 300)));
    let lesson =
        Lesson { home: None, when: When { skill: new.when.skill.clone(), ..When::default() }, ..new.clone() };
    Some((lesson, format!("skill-evo: follow this too. {}{reminder}{replaced}\n", one_line(&new.text, 900))))
}

/// How many days a trial would take, if that is few enough to offer one.
pub fn forecast(scope: &Scope, proposal: &Proposal) -> Result<Option<u32>> {
    let lesson = plan::plan(proposal, &scope.checkout()).ok().and_then(|files| variant(&files));
    let Some(held) = lesson.and_then(|(lesson, _)| LoadedLesson::proposed(&lesson, clock::now())) else {
        return Ok(None);
    };
    let (subject, from) =
        (Subject::new(&held, String::new(), proposal.evidence.clone()), clock::now().minus_days(PACE_DAYS));
    let observed = scope.store().read(|db| {
        let all = sessions::changed(db, scope.id, Revision::default())?;
        let recent = all.iter().rev().filter(|it| !it.is_fork && it.started >= from).take(PACE_SESSIONS);
        recent
            .filter_map(|it| {
                record_of(db, &it.session).map(|record| Reading::of(&record).observe(&subject)).transpose()
            })
            .collect::<Result<Vec<_>>>()
    })?;
    Ok(trial_outcome::forecast(&observed, scope.engine.config.current().config.trial_terms(), clock::now()))
}

/// What the user agrees to.
pub fn terms_of(proposal: &Proposal) -> Result<String> {
    let days = proposal.trial_days.with_context(|| {
        format!("no trial of {} is on offer: it holds no rule that could show an effect within {LONGEST_TRIAL_DAYS} days at your pace. Accept it, and it is measured before and after", proposal.id)
    })?;
    Ok(format!(
        "Trial of about {}: some sessions get this. If it helps it is\nwritten without asking again, and if it hurts it is dropped.\n",
        counted(days, "day")
    ))
}

pub fn start(scope: &Scope, proposal: &Proposal, files: &[FileChange]) -> Result<()> {
    let (lesson, variant) = variant(files).context("it holds no single rule to try")?;
    let terms = scope.engine.config.current().config.trial_terms();
    let trial = Trial {
        proposal: proposal.id.clone(),
        checkout: scope.project.checkout.clone(),
        started: clock::now(),
        terms,
        lesson,
        variant,
    };
    scope.store().write(|db| {
        trials::save(db, &trial).and_then(|()| proposals::set_state(db, &proposal.id, ProposalState::Trying))
    })
}

/// Ends every trial whose figures have decided it.
pub fn advance(engine: &Engine) -> Result<()> {
    let running = engine.store.read(trials::running)?;
    let projects = if running.is_empty() { Vec::new() } else { super::status::projects(engine)? };
    let mut by_checkout = BTreeMap::<PathBuf, Vec<ProposalId>>::new();
    for (Trial { checkout, proposal, .. }, project) in running {
        // A trial outlives the worktree in which it began.
        let elsewhere =
            || projects.iter().find(|(id, _)| *id == project).map(|(_, checkout)| checkout.clone());
        Some(checkout)
            .filter(|it| it.is_dir())
            .or_else(elsewhere)
            .into_iter()
            .for_each(|place| by_checkout.entry(place).or_default().push(proposal.clone()));
    }
    for (checkout, own) in by_checkout {
        let scope = Scope::of(engine, &checkout)?;
        if scope.settings().excluded {
            continue;
        }
        let measurer = Measurer::catch_up(&scope)?;
        let decided = measurer.with_trials(|trial, state, _, _, observations| {
            let (comparison, is_overdue) = (
                compare_trial(trial, &observations),
                trial.started.plus_days(LONGEST_TRIAL_DAYS) < clock::now(),
            );
            let conclusion = trial_outcome::conclude(comparison, trial.terms, is_overdue)
                .filter(|_| state == ProposalState::Trying && own.contains(&trial.proposal))?;
            Some((trial.clone(), conclusion, is_overdue, comparison.assess(trial.terms.significance, true)))
        })?;
        for (trial, conclusion, is_overdue, assessment) in decided.into_iter().flatten() {
            end(&scope, &trial, conclusion, is_overdue, &assessment)?;
        }
    }
    Ok(())
}

fn end(
    scope: &Scope,
    trial: &Trial,
    conclusion: Conclusion,
    is_overdue: bool,
    assessment: &Assessment,
) -> Result<()> {
    let (store, id) = (scope.store(), &trial.proposal);
    let proposal = store.read(|db| changes::entry(db, scope.id, id))?.proposal;
    let is_preference =
        trial.lesson.pinned || proposal.evidence.iter().any(|it| it.kind == SignalKind::Instruction);
    let give_back = |why: &str| {
        store
            .write(|db| proposals::set_state(db, id, ProposalState::Waiting))
            .map(|()| format!("{why}, and is back in `skill-evo inbox`"))
    };
    let outcome = match conclusion {
        Conclusion::Apply => match changes::carry_out(scope, id, Decision::Accept, None) {
            Ok(_) => format!("helped in its trial and is applied; `skill-evo undo {id}` takes it back"),
            Err(error) => give_back(&format!(
                "helped in its trial, but cannot be applied ({})",
                one_line(&format!("{error:#}"), 160)
            ))?,
        },
        Conclusion::Withdraw if !is_preference => {
            store.write(|db| changes::settle(db, &proposal, ProposalState::Rejected, Review::Reviewed))?;
            "lost its trial and is withdrawn".into()
        }
        Conclusion::Withdraw if !is_overdue => match store
            .write(|db| propose_undo(db, scope.id, &proposal, assessment))?
        {
            true => {
                "is losing its trial. It is your own preference, so an undo waits in `skill-evo inbox`".into()
            }
            false => return Ok(()),
        },
        _ => give_back("showed no gain in its trial")?,
    };
    scope.engine.relearn();
    store.write(|db| {
        trials::leave_news(db, id, &format!("\"{}\" {outcome}. {}", proposal.title, figures(assessment)))
    })
}

/// Files an undo of the change, unless one has been offered before.
pub fn propose_undo(db: &Db, project: ProjectId, change: &Proposal, assessment: &Assessment) -> Result<bool> {
    let id: ProposalId = change.id.undoing();
    if proposals::is_known(db, &id)? {
        return Ok(false);
    }
    let caveat =
        if assessment.controlled { "" } else { " This is before and after, no controlled comparison." };
    let evidence = Evidence::observed(
        &change.id.0,
        SignalKind::Scan,
        format!("It seems to hurt. {}{caveat}", figures(assessment)),
        clock::now(),
    );
    let undo = Proposal::new(
        "",
        Proposer::Undo { change: change.id.clone() },
        format!("Undo: {}", change.title),
        vec![evidence],
        Vec::new(),
        clock::now(),
    );
    proposals::save_waiting(db, project, &Proposal { id, ..undo }).map(|()| true)
}
