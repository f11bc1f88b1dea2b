//! Carrying out a decision: writing a proposal to the files, starting its trial, or taking it back.

use anyhow::{Result, ensure};
use evo_core::lessons::parsed::guard_hash;
use evo_core::model::{FileChange, Proposal, ProposalId, ProposalState, Proposer};
use evo_core::offers::backoff::{Backoff, OfferKind};
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::plan;

use super::heirs::Succession;
use super::question::{Decision, Intended, fingerprint, intended};
use super::{entry, trials};
use crate::engine::Scope;
use crate::rules::{noting, topics};
use crate::store::proposals::{self, Entry};
use crate::store::{Db, backoffs, lessons, links, signals};

/// `shown` is the fingerprint of what the user agreed to. A trial's end has none: it was agreed at its start.
pub fn carry_out(
    scope: &Scope,
    id: &ProposalId,
    decision: Decision,
    shown: Option<&str>,
) -> Result<Vec<String>> {
    let changing_files = scope.engine.changing_files.lock();
    let Intended { proposal, checkout, files } =
        scope.store().read(|db| intended(db, scope.id, &scope.checkout(), id, decision))?;
    ensure!(
        shown.is_none_or(|shown| shown == fingerprint(decision, &files)),
        "the files have changed since the diff was shown, so nothing was written; look at {id} again"
    );
    if decision == Decision::Accept {
        super::fixes::check_premise(scope, &proposal)?;
    }
    // The sessions so far belong to the files as they are now.
    let before = noting::note_amended(scope, &changing_files, |_| {})?;
    match (decision, &proposal.by) {
        (Decision::Try, _) => trials::start(scope, &proposal, &files)?,
        (Decision::Accept, Proposer::Undo { change }) => undo(scope, change, &checkout, &files)?,
        (Decision::Accept, _) => accept(scope, &proposal, &checkout, &files)?,
        (Decision::Undo, _) => undo(scope, id, &checkout, &files)?,
    }
    scope.engine.note_ledger_changed();
    let succession = Succession {
        before: &before,
        files: &files,
        reflection: proposal.reflection,
        filed_under: scope.store().read(|db| links::filed_under(db, id))?,
        topics: &topics::all(scope, &before)?,
    };
    // This also loads the lessons, so that the very next hook finds what has just been accepted.
    noting::note_amended(scope, &changing_files, |rules| {
        if decision == Decision::Accept {
            succession.hand_over(rules);
        }
    })?;
    Ok(files.into_iter().filter(|_| decision != Decision::Try).map(|file| file.path).collect())
}

fn undo(scope: &Scope, id: &ProposalId, checkout: &Checkout, files: &[FileChange]) -> Result<()> {
    checkout.apply(files)?;
    scope.store().write(|db| {
        proposals::withdraw(db, scope.id, &id.undoing())?;
        settle(db, &entry(db, scope.id, id)?.proposal, ProposalState::Undone)
    })
}

/// The ledger is written first, so that whatever a crash leaves in the files can be undone.
fn accept(scope: &Scope, proposal: &Proposal, checkout: &Checkout, files: &[FileChange]) -> Result<()> {
    scope.store().write(|db| {
        proposals::record_files(db, &proposal.id, checkout.root(), files)?;
        let identity = scope.project.identity.to_string_lossy();
        let written =
            files.iter().filter_map(plan::changed_guard).filter_map(|lesson| guard_hash(&identity, &lesson));
        let named = if let Proposer::Guard { hash, .. } = &proposal.by { Some(hash.clone()) } else { None };
        written.chain(named).try_for_each(|hash| lessons::trust(db, &proposal.id, &hash))?;
        proposals::set_state(db, &proposal.id, ProposalState::Accepted)
    })?;
    let written = checkout.apply(files);
    scope.store().write(|db| match written {
        Ok(()) => {
            OfferKind::SEEN
                .into_iter()
                .try_for_each(|kind| backoffs::update(db, scope.id, kind, Backoff::note_taken_up))?;
            settle(db, proposal, ProposalState::Accepted)
        }
        Err(_) => proposals::set_state(db, &proposal.id, ProposalState::Waiting),
    })?;
    written
}

pub fn settle(db: &Db, proposal: &Proposal, state: ProposalState) -> Result<()> {
    proposal.evidence.iter().try_for_each(|evidence| signals::close(db, &evidence.id))?;
    proposals::set_state(db, &proposal.id, state)
}

pub fn reject(scope: &Scope, id: &ProposalId) -> Result<()> {
    let _no_trial_ends = scope.engine.concluding.lock();
    scope.store().write(|db| {
        let Entry { proposal, state, .. } = entry(db, scope.id, id)?;
        ensure!(
            state != ProposalState::Accepted,
            "{id} has been accepted; `skill-evo undo {id}` takes it back"
        );
        settle(db, &proposal, ProposalState::Rejected)
    })?;
    scope.engine.note_ledger_changed();
    Ok(())
}
