//! Filing proposals, and deciding on them. `apply` is where one reaches the files.

pub mod apply;
mod cases;
pub mod drafts;
mod evidence;
pub mod fixes;
pub mod foresight;
mod heirs;
pub mod journal;
pub mod orphans;
pub mod plan;
pub mod propose;
pub mod question;
pub mod replay;
pub mod rewording;
pub mod trials;

use anyhow::Result;
use evo_core::model::{Proposal, ProposalId};
use evo_core::text::one_line;

use crate::engine::Scope;
use crate::store::proposals::{self, Entry};
use crate::store::{Db, ProjectId, sessions};

pub fn entry(db: &Db, project: ProjectId, id: &ProposalId) -> Result<Entry> {
    Ok(proposals::find(db, project, id)?.ok_or_else(|| UnknownProposal(id.clone()))?)
}

#[derive(Debug)]
pub struct UnknownProposal(ProposalId);

impl std::error::Error for UnknownProposal {}

impl std::fmt::Display for UnknownProposal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "this project has no proposal `{}`, or it no longer applies; `skill-evo inbox` and `skill-evo log` list them",
            one_line(&self.0.0, 40)
        )
    }
}

/// The daemon makes each of its own proposals once, whatever the answer was.
pub fn is_new_and_applies(scope: &Scope, proposal: &Proposal) -> Result<bool> {
    let earlier = scope
        .store()
        .read(|db| proposals::find(db, scope.id, &proposals::own_id(db, scope.id, &proposal.id)?))?;
    Ok(earlier.is_none() && evo_workspace::edit::plan::plan(proposal, &scope.checkout()).is_ok())
}

/// Returns it with the id that it has in this project.
pub fn file(scope: &Scope, mut proposal: Proposal) -> Result<Proposal> {
    scope.store().write(|db| {
        let project = sessions::ensure_project(db, &scope.project.identity)?;
        proposals::save_anew(db, project, &mut proposal)
    })?;
    Ok(proposal)
}
