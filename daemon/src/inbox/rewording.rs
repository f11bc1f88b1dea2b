//! Putting the user's own words into a proposal that is still waiting.

use std::iter::successors;

use anyhow::{Context, Result, ensure};
use evo_core::lessons::file;
use evo_core::model::{Edit, Proposal, ProposalId, ProposalState, Proposer, WrongState};
use evo_core::text::blocks::without_bullet;
use evo_core::text::{one_line, without_bold};
use evo_workspace::edit::plan;

use crate::engine::Scope;
use crate::store::proposals::{self, Entry};

const TITLE_CHARS: usize = 80;

pub(super) fn new_text(edit: &mut Edit) -> Option<&mut String> {
    match edit {
        Edit::Create { text, .. } | Edit::Add { text, .. } | Edit::Replace { new: text, .. } => Some(text),
        Edit::Delete { .. } | Edit::Move { .. } => None,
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
        // The lesson may have a heading or a lead-in before the line's own words.
        (Some(lesson), [text]) => {
            let mut endings = successors(Some(lesson.text.as_str()), |rest| Some(rest.split_once(": ")?.1));
            endings.find(|words| text.matches(words).count() == 1).map(Into::into)
        }
        (None, [text]) if !matches!(proposal.edits[0], Edit::Replace { .. }) => Some(text.trim().into()),
        _ => None,
    }
}

pub fn reword(scope: &Scope, id: &ProposalId, typed: &str) -> Result<()> {
    let (_no_decision_meanwhile, checkout) = (scope.engine.changing_files.lock(), scope.checkout());
    let Entry { mut proposal, state, .. } = scope.store().read(|db| super::entry(db, scope.id, id))?;
    ensure!(state == ProposalState::Waiting, WrongState::new(id, state));
    let old = wording(&proposal).context("this proposal has no one wording to edit")?;
    // Its bullet is there already.
    let typed = if without_bullet(&old) == old { without_bullet(typed) } else { typed };
    let new = typed.trim().replace("\r\n", "\n");
    ensure!(!new.is_empty(), "the wording is empty; reject the proposal to be rid of it");
    if new == old {
        return Ok(());
    }

    proposal.edits.iter_mut().filter_map(new_text).for_each(|text| *text = text.replacen(&old, &new, 1));
    if let Some(lesson) = &mut proposal.lesson {
        lesson.text = lesson.text.replacen(&old, &new, 1);
        lesson.id.name = file::name_for(&lesson.text);
        proposal.title = one_line(&without_bold(&lesson.text), TITLE_CHARS);
    }
    plan::plan(&proposal, &checkout)?;
    scope.store().write(|db| proposals::save_waiting(db, scope.id, &proposal))
}
