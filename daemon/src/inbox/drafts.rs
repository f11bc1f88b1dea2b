//! Proposals that set a project up. Their lines are verified as they are filed, and then read by a second agent.

use anyhow::Result;
use evo_core::model::{Edit, FileChange, Judgement, Proposal, ProposalState, Proposer, Refutation, Truth};
use evo_core::rules::RuleSet;
use evo_core::text::pattern;
use evo_workspace::clock;
use evo_workspace::edit::draft::SCAN;
use evo_workspace::edit::plan;
use evo_workspace::forge::drafted::{Citation, Verifier};
use evo_workspace::git::history::GitHistory;
use evo_workspace::review::claims::Claim;
use evo_workspace::tree::Tree;

use super::rewording::new_text;
use crate::engine::Scope;
use crate::findings;
use crate::store::{judgements, proposals};

pub fn waiting(scope: &Scope) -> Result<Vec<(Proposal, Vec<FileChange>)>> {
    let all = scope.store().read(|db| proposals::in_state(db, scope.id, ProposalState::Waiting))?;
    let drafts = all
        .into_iter()
        .filter(|it| it.by == Proposer::Forge && it.evidence.iter().any(|cited| cited.id == SCAN));
    Ok(drafts
        .filter_map(|it| Some((plan::plan(&it, &scope.checkout()).ok()?, it)))
        .map(|(files, it)| (it, files))
        .collect())
}

/// Keeps each line's sources for the review, and withdraws the draft that this one replaces.
pub fn admit(
    scope: &Scope,
    proposal: &Proposal,
    files: &[FileChange],
    citations: &[Citation],
    rules: &RuleSet,
) -> Result<()> {
    let tree = Tree::read(&scope.project.checkout);
    let past = GitHistory::read(&tree, &findings::cache(&scope.engine.home), true);
    let verified = Verifier { tree: &tree, past: &past, rules }.verify(files, citations)?;
    let makes_the_same = |earlier: &Proposal| {
        let creates = |it: &Edit| {
            matches!(it, Edit::Create { .. }) && proposal.edits.iter().any(|own| own.path() == it.path())
        };
        earlier.id != proposal.id && (earlier.title == proposal.title || earlier.edits.iter().any(creates))
    };
    let earlier = waiting(scope)?;
    scope.store().write(|db| {
        let known = judgements::of_project(db, scope.id)?;
        for (id, basis) in verified {
            match known.get(&id).map(|it| &it.truth) {
                Some(Truth::Refuted(found)) => {
                    anyhow::bail!("\"{}\" was found false: {}", found.old, found.why)
                }
                Some(Truth::Cited) | None => judgements::save(
                    db,
                    scope.id,
                    &id,
                    &Judgement { at: clock::now(), truth: Truth::Cited, basis },
                )?,
                Some(_) => {}
            }
        }
        earlier
            .iter()
            .filter(|(it, _)| makes_the_same(it))
            .try_for_each(|(it, _)| proposals::withdraw(db, scope.id, &it.id))
    })
}

/// Puts a false line right in the draft that has it, before the user sees that.
pub fn mend(scope: &Scope, claim: &Claim, Refutation { old, new, .. }: &Refutation) -> Result<()> {
    let (place, _) = claim.correction(old, new)?;
    let mended = claim.words().replacen(&claim.document.text[place], new.trim(), 1);
    for (mut proposal, _) in
        waiting(scope)?.into_iter().filter(|(_, files)| files.iter().any(|it| it.path == claim.document.path))
    {
        for text in proposal
            .edits
            .iter_mut()
            .filter_map(new_text)
            .chain(proposal.lesson.as_mut().map(|it| &mut it.text))
        {
            *text = pattern!(r"(?m)^[ \t]*(?:[-*]|[0-9]+\.) +(?:\n|\z)")
                .replace_all(&text.replacen(claim.words(), &mended, 1), "")
                .into();
        }
        let is_left_empty = proposal.edits.iter_mut().filter_map(new_text).all(|it| it.trim().is_empty());
        scope.store().write(|db| match is_left_empty {
            true => proposals::withdraw(db, scope.id, &proposal.id),
            false => proposals::save_waiting(db, scope.id, &proposal),
        })?;
    }
    Ok(())
}
