//! Carrying out a decision: writing a proposal to the files, starting its trial, or taking it back.

use anyhow::{Result, ensure};
use evo_core::lessons::parsed::guard_hash;
use evo_core::model::{FileChange, Proposal, ProposalId, ProposalState, Proposer, Transition, WrongState};
use evo_core::offers::backoff::{Backoff, OfferKind};
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::{changed, plan};
use serde::{Deserialize, Serialize};

use super::heirs::Succession;
use super::question::{Decision, Intended, fingerprint, intended, state_seen};
use super::{entry, journal, orphans, trials};
use crate::engine::Scope;
use crate::rules::{noting, topics};
use crate::store::{Db, backoffs, lessons, links, proposals, signals};

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct Decided {
    /// The proposal, or else the change that it has taken back.
    pub id: ProposalId,
    pub state: ProposalState,
    /// The files that were written or removed.
    pub paths: Vec<String>,
}

/// What the user has said yes to.
#[derive(Clone, Copy)]
pub enum Consent<'a> {
    /// The question with this fingerprint.
    Shown(&'a str),
    /// These edits, among others that are applied with them.
    AmongOthers(&'a Intended),
    /// A trial, and so whatever its result calls for.
    Trial,
}

pub fn carry_out(scope: &Scope, id: &ProposalId, decision: Decision, consent: Consent) -> Result<Decided> {
    let changing_files = scope.engine.changing_files.lock();
    let Intended { proposal, checkout, files, .. } = agreed(scope, id, decision, consent)?;
    if decision == Decision::Accept {
        super::fixes::check_premise(scope, &proposal)?;
    }
    // The sessions so far belong to the files as they are now.
    let before = noting::note_amended(scope, &changing_files, |_| {})?;
    let decided = match (decision, &proposal.by) {
        (Decision::Accept, Proposer::Undo { change }) => {
            undo(scope, change, &checkout, &files).map(|()| change)
        }
        (Decision::Accept, _) => accept(scope, &proposal, &checkout, &files).map(|()| id),
        (Decision::Try, _) => trials::start(scope, &proposal, &files).map(|()| id),
        (Decision::Undo, _) => undo(scope, id, &checkout, &files).map(|()| id),
    };
    scope.engine.note_ledger_changed();
    let decided = decided?;
    let succession = Succession {
        before: &before,
        files: &files,
        reflection: proposal.reflection,
        filed_under: scope.store().read(|db| links::filed_under(db, id))?,
        topics: &topics::all(scope, &before)?,
    };
    // This also loads the lessons, so that the very next hook finds what has just been accepted.
    let rules = noting::note_amended(scope, &changing_files, |rules| {
        if decision == Decision::Accept {
            succession.hand_over(rules);
        }
    })?;
    let state = scope.store().read(|db| entry(db, scope.id, decided))?.state;
    orphans::withdraw(scope, &rules)?;
    let paths = files.iter().filter(|_| decision != Decision::Try).map(|file| file.path.clone()).collect();
    Ok(Decided { id: decided.clone(), state, paths })
}

/// What the decision would do, if that is what the user agreed to.
fn agreed(scope: &Scope, id: &ProposalId, decision: Decision, consent: Consent) -> Result<Intended> {
    let state = scope.store().read(|db| entry(db, scope.id, id))?.state;
    let seen = match consent {
        Consent::Shown(fingerprint) => state_seen(fingerprint).unwrap_or(state),
        Consent::AmongOthers(shown) => shown.state,
        Consent::Trial => ProposalState::Trying,
    };
    let is_as_wanted = seen.after(decision.into()) == Some(state);
    ensure!(seen == state, WrongState { is_as_wanted, ..WrongState::new(id, state) });
    let now = scope.store().read(|db| intended(db, scope.id, &scope.checkout(), id, decision))?;
    let is_as_shown = match consent {
        Consent::Shown(shown) => shown == fingerprint(decision, state, &now.files),
        Consent::AmongOthers(shown) => changed::is_within(&now.files, &shown.files),
        Consent::Trial => true,
    };
    ensure!(
        is_as_shown,
        "the files have changed since the diff was shown, so nothing was written; look at {id} again"
    );
    Ok(now)
}

/// Each comes with the fingerprint of what was shown. One changes the file under the next, so all are
/// held to those first.
pub fn accept_each(scope: &Scope, shown: &[(ProposalId, String)]) -> Vec<Result<Decided>> {
    let checked: Vec<Result<Intended>> =
        shown.iter().map(|(id, shown)| agreed(scope, id, Decision::Accept, Consent::Shown(shown))).collect();
    let accept =
        |it: Intended| carry_out(scope, &it.proposal.id, Decision::Accept, Consent::AmongOthers(&it));
    checked.into_iter().map(|it| it.and_then(accept)).collect()
}

fn undo(scope: &Scope, id: &ProposalId, checkout: &Checkout, files: &[FileChange]) -> Result<()> {
    journal::write(scope, id, checkout, files, |db| proposals::advance(db, id, Transition::Undo))?;
    scope.store().write(|db| proposals::withdraw(db, scope.id, &id.undoing()))
}

fn accept(scope: &Scope, proposal: &Proposal, checkout: &Checkout, files: &[FileChange]) -> Result<()> {
    journal::write(scope, &proposal.id, checkout, files, |db| {
        proposals::record_files(db, &proposal.id, checkout.root(), files)?;
        let identity = scope.project.identity.to_string_lossy();
        let written =
            files.iter().filter_map(plan::changed_guard).filter_map(|lesson| guard_hash(&identity, &lesson));
        let named = if let Proposer::Guard { hash, .. } = &proposal.by { Some(hash.clone()) } else { None };
        written.chain(named).try_for_each(|hash| lessons::trust(db, &proposal.id, &hash))?;
        settle(db, proposal, Transition::Accept)
    })?;
    scope.store().write(|db| {
        OfferKind::SEEN
            .into_iter()
            .try_for_each(|kind| backoffs::update(db, scope.id, kind, Backoff::note_taken_up))
    })
}

/// The signals that a proposal cites have been dealt with once it is decided.
pub fn settle(db: &Db, proposal: &Proposal, transition: Transition) -> Result<()> {
    proposals::advance(db, &proposal.id, transition)?;
    proposal.evidence.iter().try_for_each(|evidence| signals::close(db, &evidence.id))
}

pub fn reject(scope: &Scope, id: &ProposalId) -> Result<Decided> {
    let _no_decision_meanwhile = scope.engine.changing_files.lock();
    scope.store().write(|db| settle(db, &entry(db, scope.id, id)?.proposal, Transition::Reject))?;
    scope.engine.note_ledger_changed();
    Ok(Decided { id: id.clone(), state: ProposalState::Rejected, paths: Vec::new() })
}
