//! Deciding on a proposal, and taking a change back.

use anyhow::{Context, Result};
use evo_core::model::ProposalId;
use evo_core::model::Proposer;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::inbox;
use crate::inbox::apply::{self, Consent, Decided, carry_out};
use crate::inbox::plan::Approval;
use crate::inbox::question::{Decision, Question, question};
use crate::store::proposals;

/// For each proposal, what was done, or why nothing was.
pub type Outcomes = Vec<Result<Decided, String>>;

#[derive(Serialize, Deserialize)]
pub struct Preview {
    pub id: ProposalId,
    pub decision: Decision,
}

impl Operation for Preview {
    const NAME: &str = "preview";
    type Output = Question;

    fn run(self, scope: &Scope) -> Result<Question> {
        let proposal = scope.store().read(|db| inbox::entry(db, scope.id, &self.id))?.proposal;
        // Every fix is checked again when it is applied. Another worktree's is not even offered.
        let is_anothers =
            matches!(&proposal.by, Proposer::Check { checkout } if *checkout != scope.project.checkout);
        if is_anothers && self.decision == Decision::Accept {
            inbox::fixes::check_premise(scope, &proposal)?;
        }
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
    type Output = Decided;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        carry_out(scope, &self.id, self.decision, Consent::Shown(&self.fingerprint))
    }
}

/// Claude's way to accept. It works only for a call about which the client was told to ask the user.
#[derive(Serialize, Deserialize)]
pub struct Apply {
    pub ids: Vec<ProposalId>,
    pub decision: Decision,
    pub tool_use_id: String,
}

impl Operation for Apply {
    const NAME: &str = "apply";
    type Output = Outcomes;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let (mut shown, mut checkout) = (Vec::new(), scope.project.checkout.clone());
        for id in self.ids {
            let grant = scope.store().write(|db| proposals::redeem(db, &self.tool_use_id, &id))?.context(
                "the user was not shown this diff, so nothing was changed. Call `apply` once more; if that fails too, \
                 this session cannot ask them: tell them that `skill-evo inbox`, in a terminal, has the proposal",
            )?;
            shown.push((id, grant.0));
            checkout = grant.1;
        }
        ConfirmAll { shown, decision: self.decision }.run(&Scope::of(scope.engine, &checkout)?)
    }
}

/// For a client in which the tool asks the user itself.
#[derive(Serialize, Deserialize)]
pub struct PreviewAll {
    pub ids: Vec<ProposalId>,
    pub decision: Decision,
}

impl Operation for PreviewAll {
    const NAME: &str = "preview-all";
    type Output = Approval;

    fn run(self, scope: &Scope) -> Result<Approval> {
        scope.store().read(|db| Approval::of(db, scope.id, &scope.checkout(), &self.ids, self.decision))
    }
}

/// The user's yes to the diffs with these fingerprints.
#[derive(Serialize, Deserialize)]
pub struct ConfirmAll {
    pub shown: Vec<(ProposalId, String)>,
    pub decision: Decision,
}

impl Operation for ConfirmAll {
    const NAME: &str = "confirm-all";
    type Output = Outcomes;

    fn run(self, scope: &Scope) -> Result<Outcomes> {
        let outcomes = match &self.shown[..] {
            [(id, fingerprint)] => {
                vec![Ok(carry_out(scope, id, self.decision, Consent::Shown(fingerprint))?)]
            }
            several => apply::accept_each(scope, several),
        };
        Ok(outcomes.into_iter().map(|it| it.map_err(|error| format!("{error:#}"))).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Reject {
    pub id: ProposalId,
}

impl Operation for Reject {
    const NAME: &str = "reject";
    type Output = Decided;

    fn run(self, scope: &Scope) -> Result<Decided> {
        apply::reject(scope, &self.id)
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
