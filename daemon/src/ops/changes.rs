//! Deciding on proposals, and taking changes back.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Operation, Scope, hold};
use crate::evolve::checkout::Checkout;
use crate::evolve::quiet::{Quiet, Voice};
use crate::evolve::review::{self, Shown};
use crate::evolve::{plan, revert};
use crate::lessons::library::guard_hash;
use crate::model::{
    Evidence, FileChange, Proposal, ProposalId, ProposalState, Proposer, Reflection, Review, Time,
};
use crate::store::proposals::Entry;
use crate::store::{Db, ProjectId, lessons, proposals, signals, voices};
use crate::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decision {
    Accept,
    Undo,
}

#[derive(Serialize, Deserialize)]
pub struct Question {
    #[serde(flatten)]
    pub shown: Shown,
    pub fingerprint: String,
}

/// What a decision would do to the files as they are now.
struct Intended {
    proposal: Proposal,
    checkout: Checkout,
    files: Vec<FileChange>,
}

fn entry(db: &Db, project: ProjectId, id: &ProposalId) -> Result<Entry> {
    proposals::find(db, project, id)?.with_context(|| {
        format!(
            "this project has no proposal `{}`; `skill-evo inbox` and `skill-evo log` list them",
            one_line(&id.0, 40)
        )
    })
}

fn intended(
    db: &Db,
    project: ProjectId,
    here: &Checkout,
    id: &ProposalId,
    decision: Decision,
) -> Result<Intended> {
    let Entry { proposal, state, .. } = entry(db, project, id)?;
    let (root, files) = match (decision, state) {
        (Decision::Accept, ProposalState::Waiting | ProposalState::Undone) => (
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
    let mut shown = match decision {
        Decision::Accept => review::of_proposal(&proposal, &files),
        Decision::Undo => review::of_undo(&proposal, &files),
    };
    if checkout.root() != here.root() {
        let place = format!("\nIn the worktree {}\n", checkout.root().display());
        shown.text += &place;
        shown.summary += &place;
    }
    Ok(Question { shown, fingerprint: plan::fingerprint(&files) })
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
        let (id, store) = (&self.id, scope.store());
        let _one_at_a_time = hold(&scope.engine.changing_files);
        let Intended { proposal, checkout, files } =
            store.read(|db| intended(db, scope.id, &scope.checkout(), id, self.decision))?;
        ensure!(
            plan::fingerprint(&files) == self.fingerprint,
            "the files have changed since the diff was shown, so nothing was written; look at {id} again"
        );
        match self.decision {
            Decision::Accept => accept(scope, &proposal, &checkout, &files)?,
            Decision::Undo => {
                checkout.apply(&files)?;
                store.write(|db| settle(db, &proposal, ProposalState::Undone, Review::Reviewed))?;
            }
        }
        scope.engine.relearn();
        Ok(files.into_iter().map(|file| file.path).collect())
    }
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
            Voice::SEEN
                .into_iter()
                .try_for_each(|voice| voices::update(db, scope.id, voice, Quiet::heeded))?;
            settle(db, proposal, ProposalState::Accepted, Review::Accepted)
        }
        Err(_) => proposals::set_state(db, &proposal.id, ProposalState::Waiting),
    })?;
    written
}

fn settle(db: &Db, proposal: &Proposal, state: ProposalState, review: Review) -> Result<()> {
    proposal.evidence.iter().try_for_each(|evidence| signals::set_review(db, &evidence.id, review))?;
    proposals::set_state(db, &proposal.id, state)
}

/// Claude's way to accept. It works only for a call about which the client was told to ask the user.
#[derive(Serialize, Deserialize)]
pub struct Apply {
    pub id: ProposalId,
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
        Confirm { id: self.id, decision: Decision::Accept, fingerprint }.run(scope)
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
        let id = &self.id;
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

#[derive(Debug, Serialize, Deserialize)]
pub struct ProposalRow {
    pub id: ProposalId,
    pub title: String,
    pub state: ProposalState,
    pub reflection: Reflection,
    /// When it was proposed or, in the ledger, last decided.
    pub at: Timestamp,
    pub paths: Vec<String>,
    pub evidence: Vec<Evidence>,
}

fn row(proposal: Proposal, state: ProposalState, decided_at: Option<Time>) -> ProposalRow {
    let mut paths: Vec<String> = proposal.edits.iter().map(|edit| edit.path().into()).collect();
    paths.extend(
        proposal
            .lesson
            .iter()
            .filter(|_| proposal.edits.is_empty())
            .map(|lesson| crate::lessons::file::path(&lesson.id)),
    );
    paths.dedup();
    let at = decided_at.unwrap_or(proposal.created_at).timestamp();
    ProposalRow {
        id: proposal.id,
        title: proposal.title,
        state,
        reflection: proposal.reflection,
        at,
        paths,
        evidence: proposal.evidence,
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListInbox;

impl Operation for ListInbox {
    const NAME: &str = "inbox";
    type Output = Vec<ProposalRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let waiting = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))?;
        Ok(waiting.into_iter().map(|proposal| row(proposal, ProposalState::Waiting, None)).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListLedger;

impl Operation for ListLedger {
    const NAME: &str = "log";
    type Output = Vec<ProposalRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let ledger = scope.store().read(|db| proposals::ledger(db, scope.id))?;
        Ok(ledger.into_iter().map(|entry| row(entry.proposal, entry.state, entry.decided_at)).collect())
    }
}
