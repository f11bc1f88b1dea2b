//! The lists of waiting proposals and of decided ones.

use std::cmp::Reverse;

use anyhow::Result;
use evo_core::model::{Evidence, Proposal, ProposalId, ProposalState, Reflection, SignalKind, Stamp, Time};
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::proposals;

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ProposalRow {
    pub id: ProposalId,
    pub title: String,
    pub state: ProposalState,
    pub reflection: Reflection,
    /// When it was proposed or, in the ledger, last decided.
    pub at: Stamp,
    pub paths: Vec<String>,
    pub evidence: Vec<Citation>,
    /// How long a trial would take, if one is on offer.
    pub trial_days: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Citation {
    pub id: String,
    pub kind: SignalKind,
    pub quote: String,
    pub at: Stamp,
    pub session: String,
}

fn row(proposal: Proposal, state: ProposalState, decided_at: Option<Time>) -> ProposalRow {
    let mut paths: Vec<String> = proposal.edits.iter().map(|edit| edit.path().into()).collect();
    paths.extend(
        proposal
            .lesson
            .iter()
            .filter(|_| proposal.edits.is_empty())
            .map(|lesson| evo_core::lessons::file::path(&lesson.id)),
    );
    paths.dedup();
    let at = Stamp(decided_at.unwrap_or(proposal.created_at));
    ProposalRow {
        id: proposal.id,
        title: proposal.title,
        state,
        reflection: proposal.reflection,
        at,
        paths,
        evidence: proposal
            .evidence
            .into_iter()
            .map(|Evidence { id, kind, quote, at, session, .. }| Citation {
                id,
                kind,
                quote,
                at: Stamp(at),
                session,
            })
            .collect(),
        trial_days: proposal.trial_days,
    }
}

/// What was said in the most sessions comes first, and otherwise the oldest.
#[derive(Serialize, Deserialize)]
pub struct ListInbox;

impl Operation for ListInbox {
    const NAME: &str = "inbox";
    type Output = Vec<ProposalRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let mut waiting =
            scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))?;
        waiting.sort_by_cached_key(|proposal| Reverse(proposal.sessions().max(1)));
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
