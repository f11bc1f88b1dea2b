//! Putting the user's own words into a proposal that is still waiting.

use anyhow::{Context, Result, ensure};
use evo_core::model::{Edit, Proposal, ProposalId, ProposalState, Proposer};
use evo_workspace::edit::{cost, plan};

use crate::engine::Scope;
use crate::store::proposals::{self, Entry};

fn new_text(edit: &mut Edit) -> Option<&mut String> {
    match edit {
        Edit::Create { text, .. } | Edit::Add { text, .. } | Edit::Replace { new: text, .. } => Some(text),
        Edit::Delete { .. } => None,
    }
}

/// The words that can be edited: the rule that the proposal adds, or else all that its one edit adds.
pub fn wording(proposal: &Proposal) -> Option<String> {
    let mut edits = proposal.edits.clone();
    let texts: Vec<&mut String> = edits.iter_mut().filter_map(new_text).collect();
    match (&proposal.lesson, &texts[..]) {
        _ if matches!(proposal.by, Proposer::Check { .. }) => None,
        // Without edits, a lesson that has a home only tracks words that stand there already.
        (Some(lesson), []) => lesson.home.is_none().then(|| lesson.text.clone()),
        (Some(lesson), [text]) => (text.matches(&lesson.text).count() == 1).then(|| lesson.text.clone()),
        (None, [text]) if !matches!(proposal.edits[0], Edit::Replace { .. }) => Some(text.trim().into()),
        _ => None,
    }
}

pub fn reword(scope: &Scope, id: &ProposalId, typed: &str) -> Result<()> {
    let (_no_decision_meanwhile, checkout) = (scope.engine.changing_files.lock(), scope.checkout());
    let Entry { mut proposal, state, .. } = scope.store().read(|db| super::entry(db, scope.id, id))?;
    ensure!(state == ProposalState::Waiting, "{id} has already been {state}");
    let old = wording(&proposal).context("this proposal has no one wording to edit")?;
    let new = typed.trim().replace("\r\n", "\n");
    ensure!(!new.is_empty(), "the wording is empty; reject the proposal to be rid of it");

    let costs = |proposal: &Proposal| {
        plan::plan(proposal, &checkout).map(|files| cost::notes(&files, checkout.root()))
    };
    let old_costs = costs(&proposal)?;
    proposal.edits.iter_mut().filter_map(new_text).for_each(|text| *text = text.replacen(&old, &new, 1));
    if let Some(lesson) = &mut proposal.lesson {
        lesson.text = new;
    }
    proposal.notes.retain(|note| !old_costs.contains(note));
    proposal.notes.extend(costs(&proposal)?);
    scope.store().write(|db| proposals::save_waiting(db, scope.id, &proposal))
}
