//! Deciding on proposals, and taking changes back.

use anyhow::{Context, Result, bail, ensure};
use evo_core::lessons::set::guard_hash;
use evo_core::model::{FileChange, Proposal, ProposalId, ProposalState, Proposer, Review};
use evo_core::offers::backoff::{Backoff, OfferKind};
use evo_core::text::one_line;
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::preview::{self, Shown};
use evo_workspace::edit::{plan, revert};
use serde::{Deserialize, Serialize};

use super::measurer::Measurer;
use super::{Operation, Scope, hold, trials};
use crate::store::proposals::{self, Entry};
use crate::store::{Db, ProjectId, lessons, signals, voices};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    #[default]
    Accept,
    /// Accept it if a trial shows that it helps.
    Try,
    Undo,
}

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct Question {
    #[serde(flatten)]
    pub shown: Shown,
    pub title: String,
    pub notes: Vec<String>,
    /// Each file's path, then its lines, marked with `+`, `-` or a space.
    pub diff: String,
    pub trial_days: Option<u32>,
    pub fingerprint: String,
}

/// What a decision would do to the files as they are now.
struct Intended {
    proposal: Proposal,
    checkout: Checkout,
    files: Vec<FileChange>,
}

pub(super) fn entry(db: &Db, project: ProjectId, id: &ProposalId) -> Result<Entry> {
    Ok(proposals::find(db, project, id)?.ok_or_else(|| UnknownProposal(id.clone()))?)
}

#[derive(Debug)]
pub struct UnknownProposal(ProposalId);

impl std::error::Error for UnknownProposal {}

impl std::fmt::Display for UnknownProposal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "this project has no proposal `{}`; `skill-evo inbox` and `skill-evo log` list them",
            one_line(&self.0.0, 40)
        )
    }
}

fn intended(
    db: &Db,
    project: ProjectId,
    here: &Checkout,
    id: &ProposalId,
    decision: Decision,
) -> Result<Intended> {
    let Entry { proposal, state, .. } = entry(db, project, id)?;
    if let (Proposer::Undo { change }, Decision::Accept, ProposalState::Waiting) =
        (&proposal.by, decision, state)
    {
        return Ok(Intended {
            proposal: proposal.clone(),
            ..intended(db, project, here, change, Decision::Undo)?
        });
    }
    let (root, files) = match (decision, state) {
        (Decision::Undo, ProposalState::Trying) => (here.root().to_owned(), Vec::new()),
        (Decision::Try, ProposalState::Trying) => {
            bail!("{id} is on trial already; `skill-evo trials` shows how it stands")
        }
        (
            Decision::Accept | Decision::Try,
            ProposalState::Waiting | ProposalState::Undone | ProposalState::Trying,
        ) => (
            here.root().to_owned(),
            plan::plan(&proposal, here).with_context(|| format!("{id} no longer applies"))?,
        ),
        (Decision::Undo, ProposalState::Accepted) => {
            let (roots, files): (Vec<_>, Vec<_>) = proposals::files(db, id)?.into_iter().unzip();
            // Once its worktree is gone, a change lives on wherever it was merged.
            let root = roots.into_iter().find(|root| root.is_dir()).unwrap_or(here.root().to_owned());
            let files = revert::plan(id, &files, &Checkout::at(&root))?;
            (root, files)
        }
        (Decision::Undo, ProposalState::Waiting) => {
            bail!("{id} is still waiting, so there is nothing to undo")
        }
        _ => bail!("{id} has already been {state}"),
    };
    Ok(Intended { proposal, checkout: Checkout::at(&root), files })
}

pub fn question(
    db: &Db,
    project: ProjectId,
    here: &Checkout,
    id: &ProposalId,
    decision: Decision,
) -> Result<Question> {
    let Intended { proposal, checkout, files } = intended(db, project, here, id, decision)?;
    let mut notes = if decision == Decision::Undo { Vec::new() } else { proposal.notes.clone() };
    let mut shown = match decision {
        Decision::Accept => preview::of_proposal(&proposal, &files),
        Decision::Try => preview::of_proposal(&proposal, &files).under(&trials::terms_of(&proposal)?),
        Decision::Undo => preview::of_undo(&proposal, &files),
    };
    if checkout.root() != here.root() {
        let place = format!("\nIn the worktree {}\n", checkout.root().display());
        shown.text += &place;
        shown.summary += &place;
        notes.push(place.trim().into());
    }
    Ok(Question {
        shown,
        title: proposal.title,
        notes,
        diff: preview::diffs(&files),
        trial_days: proposal.trial_days,
        fingerprint: fingerprint(decision, &files),
    })
}

#[derive(Serialize, Deserialize)]
pub struct Preview {
    pub id: ProposalId,
    pub decision: Decision,
}

impl Operation for Preview {
    const NAME: &str = "preview";
    type Output = Question;

    fn run(self, scope: &Scope) -> Result<Question> {
        scope.store().read(|db| question(db, scope.id, &scope.checkout(), &self.id, self.decision))
    }
}

/// The user's yes to the diff with this fingerprint.
#[derive(Serialize, Deserialize)]
pub struct Confirm {
    pub id: ProposalId,
    pub decision: Decision,
    pub fingerprint: String,
}

impl Operation for Confirm {
    const NAME: &str = "confirm";
    /// The paths that were written.
    type Output = Vec<String>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        // The sessions so far belong to the files as they are now.
        let _measured = Measurer::catch_up(scope)?;
        carry_out(scope, &self.id, self.decision, Some(&self.fingerprint))
    }
}

/// A yes to one decision is no yes to another.
fn fingerprint(decision: Decision, files: &[FileChange]) -> String {
    format!("{decision}-{}", plan::fingerprint(files))
}

/// `shown` is the fingerprint of what the user agreed to. A trial's end has none: it was agreed at its start.
pub(super) fn carry_out(
    scope: &Scope,
    id: &ProposalId,
    decision: Decision,
    shown: Option<&str>,
) -> Result<Vec<String>> {
    let _one_at_a_time = hold(&scope.engine.changing_files);
    let Intended { proposal, checkout, files } =
        scope.store().read(|db| intended(db, scope.id, &scope.checkout(), id, decision))?;
    ensure!(
        shown.is_none_or(|shown| shown == fingerprint(decision, &files)),
        "the files have changed since the diff was shown, so nothing was written; look at {id} again"
    );
    match (decision, &proposal.by) {
        (Decision::Try, _) => trials::start(scope, &proposal, &files)?,
        (Decision::Accept, Proposer::Undo { change }) => undo(scope, change, &checkout, &files)?,
        (Decision::Accept, _) => accept(scope, &proposal, &checkout, &files)?,
        (Decision::Undo, _) => undo(scope, id, &checkout, &files)?,
    }
    scope.engine.relearn();
    Ok(files.into_iter().filter(|_| decision != Decision::Try).map(|file| file.path).collect())
}

fn undo(scope: &Scope, id: &ProposalId, checkout: &Checkout, files: &[FileChange]) -> Result<()> {
    checkout.apply(files)?;
    scope.store().write(|db| {
        proposals::withdraw(db, scope.id, &id.undoing())?;
        settle(db, &entry(db, scope.id, id)?.proposal, ProposalState::Undone, Review::Reviewed)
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
                .try_for_each(|voice| voices::update(db, scope.id, voice, Backoff::note_taken_up))?;
            settle(db, proposal, ProposalState::Accepted, Review::Accepted)
        }
        Err(_) => proposals::set_state(db, &proposal.id, ProposalState::Waiting),
    })?;
    written
}

pub(super) fn settle(db: &Db, proposal: &Proposal, state: ProposalState, review: Review) -> Result<()> {
    proposal.evidence.iter().try_for_each(|evidence| signals::set_review(db, &evidence.id, review))?;
    proposals::set_state(db, &proposal.id, state)
}

/// Claude's way to accept. It works only for a call about which the client was told to ask the user.
#[derive(Serialize, Deserialize)]
pub struct Apply {
    pub id: ProposalId,
    pub decision: Decision,
    pub tool_use_id: String,
}

impl Operation for Apply {
    const NAME: &str = "apply";
    type Output = Vec<String>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let fingerprint = scope.store().write(|db| proposals::redeem(db, &self.tool_use_id, &self.id))?.context(
            "the user was not shown this diff, so nothing was changed. Call `apply` once more; if that fails too, \
             tell them that `skill-evo inbox`, in a terminal, has the proposal",
        )?;
        Confirm { id: self.id, decision: self.decision, fingerprint }.run(scope)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Reject {
    pub id: ProposalId,
}

impl Operation for Reject {
    const NAME: &str = "reject";
    type Output = ();

    fn run(self, scope: &Scope) -> Result<()> {
        let (id, _no_trial_ends) = (&self.id, hold(&scope.engine.measuring));
        scope.store().write(|db| {
            let Entry { proposal, state, .. } = entry(db, scope.id, id)?;
            ensure!(
                state != ProposalState::Accepted,
                "{id} has been accepted; `skill-evo undo {id}` takes it back"
            );
            settle(db, &proposal, ProposalState::Rejected, Review::Dismissed)
        })?;
        scope.engine.relearn();
        Ok(())
    }
}

/// Drops a proposal that no longer applies. That is no verdict on its rule, which may be proposed anew.
#[derive(Serialize, Deserialize)]
pub struct Withdraw {
    pub id: ProposalId,
}

impl Operation for Withdraw {
    const NAME: &str = "withdraw";
    type Output = ();

    fn run(self, scope: &Scope) -> Result<()> {
        scope.store().write(|db| proposals::withdraw(db, scope.id, &self.id))
    }
}
