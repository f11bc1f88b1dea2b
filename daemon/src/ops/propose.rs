//! Filing a proposal. It changes no file.

use anyhow::Result;
use evo_core::model::ProposalId;
use evo_workspace::edit::draft::Draft;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::inbox::propose;

#[derive(Serialize, Deserialize)]
pub struct Propose(pub Draft);

#[derive(Serialize, Deserialize)]
pub struct Proposed {
    pub id: ProposalId,
    /// How long a trial would take, if one is on offer.
    pub trial_days: Option<u32>,
    /// What the user will be shown beside the diff: how often it was said, a replay, its cost.
    #[serde(default)]
    pub notes: Vec<String>,
    /// It holds a rule, and cites a session in which it could be rehearsed.
    #[serde(default)]
    pub can_be_rehearsed: bool,
}

impl Operation for Propose {
    const NAME: &str = "propose";
    type Output = Proposed;

    fn run(self, scope: &Scope) -> Result<Proposed> {
        let proposal = propose::file(scope, self.0)?;
        Ok(Proposed {
            can_be_rehearsed: proposal.lesson.is_some() && proposal.sessions() > 0,
            id: proposal.id,
            trial_days: proposal.trial_days,
            notes: proposal.notes,
        })
    }
}
