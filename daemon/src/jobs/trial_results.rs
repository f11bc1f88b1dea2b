//! Ending the trials that their figures have decided, and acting on the result.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use evo_core::measure::evaluation::Evaluation;
use evo_core::measure::trial_outcome::{self, Conclusion, LONGEST_TRIAL_DAYS};
use evo_core::measure::{trial_overlap, trial_wording};
use evo_core::model::{
    Evidence, Proposal, ProposalId, ProposalState, Proposer, SignalKind, Transition, Trial,
};
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::project::branch;
use evo_workspace::worktrees;

use super::isolated;
use crate::engine::{Engine, Scope};
use crate::inbox::question::Decision;
use crate::inbox::{self, apply};
use crate::rules::rows::Records;
use crate::store::news::{self, About};
use crate::store::{Db, ProjectId, proposals, trials};

pub fn end_decided(engine: &Engine) -> Result<()> {
    for (checkout, proposals) in running_by_checkout(engine)? {
        let _ =
            isolated(engine, "end a trial", || end_decided_in(&Scope::of(engine, &checkout)?, &proposals));
    }
    Ok(())
}

/// A trial goes with its branch. It outlives the worktree in which it began, and then belongs to its
/// project's latest checkout.
fn running_by_checkout(engine: &Engine) -> Result<BTreeMap<PathBuf, Vec<ProposalId>>> {
    let mut by_checkout = BTreeMap::<PathBuf, Vec<ProposalId>>::new();
    for (Trial { checkout, proposal, branch, .. }, project) in engine.store.read(trials::running)? {
        let place = match checkout.is_dir() {
            true => Some(checkout),
            false => engine
                .latest_checkouts()?
                .into_iter()
                .find(|(id, _)| *id == project)
                .map(|(_, latest)| latest),
        };
        let place =
            place.map(|place| branch.and_then(|name| worktrees::with_branch(&place, &name)).unwrap_or(place));
        if let Some(place) = place {
            by_checkout.entry(place).or_default().push(proposal);
        }
    }
    Ok(by_checkout)
}

fn end_decided_in(scope: &Scope, proposals: &[ProposalId]) -> Result<()> {
    if scope.settings().excluded {
        return Ok(());
    }
    let _alone = scope.engine.concluding.lock();
    let records = Records::of(scope)?;
    for trial in records.lessons.trials.iter().filter(|trial| proposals.contains(&trial.proposal)) {
        let is_overdue = trial.started.plus_days(LONGEST_TRIAL_DAYS) < clock::now();
        if let Some(rule) = trial_overlap::duplicate(trial, &records.rules).filter(|_| !is_overdue) {
            let warning = format!(
                "\"{}\" is on trial. {}",
                one_line(&trial.lesson.text, 60),
                trial_wording::spoiled_by(trial, rule)
            );
            scope
                .store()
                .write(|db| news::leave(db, scope.id, About::TrialWarning(&trial.proposal), &warning))?;
        } else if let Some(conclusion) =
            trial_outcome::conclude(records.compare_trial(trial), trial.terms, is_overdue)
        {
            end(scope, trial, conclusion, is_overdue, &records.evaluate_trial(trial, ProposalState::Trying))?;
        }
    }
    Ok(())
}

fn end(
    scope: &Scope,
    trial: &Trial,
    conclusion: Conclusion,
    is_overdue: bool,
    evaluation: &Evaluation,
) -> Result<()> {
    let (store, id) = (scope.store(), &trial.proposal);
    let proposal = store.read(|db| inbox::entry(db, scope.id, id))?.proposal;
    let is_preference =
        trial.lesson.pinned || proposal.evidence.iter().any(|it| it.kind == SignalKind::Instruction);
    let give_back = |why: &str| {
        store
            .write(|db| proposals::advance(db, id, Transition::LeaveTrial))
            .map(|()| format!("{why}, and is back in `skill-evo inbox`"))
    };
    let is_elsewhere = trial.branch.is_some() && trial.branch != branch(&scope.project.checkout);
    let outcome = match conclusion {
        Conclusion::Apply if is_elsewhere && is_overdue => {
            give_back("helped in its trial, but its branch is not checked out")?
        }
        Conclusion::Apply if is_elsewhere => {
            let name = trial.branch.as_deref().unwrap_or_default();
            let warning = format!("\"{}\": {}", proposal.title, trial_wording::waiting_for(trial, name));
            return store.write(|db| news::leave(db, scope.id, About::TrialWarning(id), &warning));
        }
        Conclusion::Apply => match apply::carry_out(scope, id, Decision::Accept, apply::Consent::Trial) {
            Ok(_) => format!("helped in its trial and is applied; `skill-evo undo {id}` takes it back"),
            Err(error) => give_back(&format!(
                "helped in its trial, but cannot be applied ({})",
                one_line(&format!("{error:#}"), 160)
            ))?,
        },
        Conclusion::Withdraw if !is_preference => {
            store.write(|db| apply::settle(db, &proposal, Transition::LoseTrial))?;
            "lost its trial and is withdrawn".into()
        }
        Conclusion::Withdraw if !is_overdue => match store
            .write(|db| propose_undo(db, scope.id, &proposal, evaluation))?
        {
            true => {
                "is losing its trial. It is your own preference, so an undo waits in `skill-evo inbox`".into()
            }
            false => return Ok(()),
        },
        _ => give_back("showed no gain in its trial")?,
    };
    scope.engine.note_ledger_changed();
    store.write(|db| {
        news::leave(
            db,
            scope.id,
            About::TrialEnd(id),
            &format!("\"{}\" {outcome}. {}", proposal.title, evaluation.figures()),
        )
    })
}

/// Files an undo of the change, unless one has been offered before.
pub fn propose_undo(db: &Db, project: ProjectId, change: &Proposal, evaluation: &Evaluation) -> Result<bool> {
    let id: ProposalId = change.id.undoing();
    if proposals::is_known(db, &id)? {
        return Ok(false);
    }
    let caveat = if evaluation.assessment.controlled {
        ""
    } else {
        " This is before and after, no controlled comparison."
    };
    let evidence = Evidence::observed(
        &change.id.0,
        SignalKind::Scan,
        format!("It seems to hurt. {}{caveat}", evaluation.figures()),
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
