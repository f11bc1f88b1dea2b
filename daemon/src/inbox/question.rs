//! What a decision would do to the files as they are now, and how that is put to the user.

use std::path::PathBuf;

use anyhow::ensure;
use anyhow::{Context, Result, bail};
use evo_core::lessons::file;
use evo_core::model::{FileChange, LessonId, Proposal, ProposalId, ProposalState, Proposer, Rehearsal};
use evo_core::rules::phases::phase_at;
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::preview::{self, Shown};
use evo_workspace::edit::{lesson_draft, plan, revert};
use serde::{Deserialize, Serialize};

use super::{entry, trials};
use crate::store::proposals::{self, Entry};
use crate::store::{Db, ProjectId, links, rehearsals, rules};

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
    /// What a trial would compare, for how long, and what would follow.
    #[serde(default)]
    pub trial_terms: Option<String>,
    pub fingerprint: String,
}

/// What a decision would do to the files as they are now.
pub struct Intended {
    pub proposal: Proposal,
    pub checkout: Checkout,
    pub files: Vec<FileChange>,
}

pub fn intended(
    db: &Db,
    project: ProjectId,
    here: &Checkout,
    id: &ProposalId,
    decision: Decision,
) -> Result<Intended> {
    let Entry { proposal, state, .. } = entry(db, project, id)?;
    ensure!(
        here.root().is_dir(),
        "the folder {} is gone, so no file can be changed there",
        here.root().display()
    );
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
            plan::plan(&with_one_lesson(db, project, &proposal, here)?, here)
                .with_context(|| format!("{id} no longer applies"))?,
        ),
        (Decision::Undo, ProposalState::Accepted | ProposalState::Undone) => {
            undoing(db, project, here, id, state)?
        }
        (Decision::Undo, ProposalState::Waiting) => {
            bail!("{id} is still waiting, so there is nothing to undo")
        }
        _ => bail!("{id} has already been {state}"),
    };
    Ok(Intended { proposal, checkout: Checkout::at(&root), files })
}

/// A rule has one lesson. Where it has got one while the proposal waited, the proposal changes that.
fn with_one_lesson(db: &Db, project: ProjectId, proposal: &Proposal, here: &Checkout) -> Result<Proposal> {
    let mut proposal = proposal.clone();
    let Some(new) = proposal.lesson.clone().filter(|it| it.supersedes.is_empty()) else {
        return Ok(proposal);
    };
    let read = |lesson: String| {
        let (scope, name) = lesson.split_once('/')?;
        let id = LessonId { is_global: scope == "global", name: name.into() };
        file::parse(id.clone(), &here.open(&file::path(&id)).ok()?.before?).ok()
    };
    let mut existing = rules::lessons_filed_under(db, project, &proposal.id)?.into_iter().filter_map(read);
    if let Some(old) = existing.find(|old| old.home == new.home && old.id.is_global == new.id.is_global) {
        proposal.lesson = None;
        proposal.edits.extend(lesson_draft::revise(&old, &lesson_draft::combined(&old, &new), here)?);
        ensure!(
            !proposal.edits.is_empty(),
            "{} has all that {} would give it; reject the proposal",
            old.id,
            proposal.id
        );
    }
    Ok(proposal)
}

/// Where a change is taken back, and how. Once undone, it can still be undone on another branch that has it.
fn undoing(
    db: &Db,
    project: ProjectId,
    here: &Checkout,
    id: &ProposalId,
    state: ProposalState,
) -> Result<(PathBuf, Vec<FileChange>)> {
    let (roots, files): (Vec<_>, Vec<_>) = proposals::files(db, id)?.into_iter().unzip();
    // It lives on wherever it was merged, also once its own worktree is gone.
    let own = roots.into_iter().find(|root| root.is_dir()).unwrap_or(here.root().to_owned());
    let holder = [&own, here.root()].map(Checkout::at).into_iter().find(|it| revert::is_in(&files, it));
    ensure!(holder.is_some() || state == ProposalState::Accepted, "{id} has already been undone");
    let checkout = holder.unwrap_or_else(|| Checkout::at(&own));
    if let Some(place) = revert::other_holder(&files, &checkout) {
        bail!(
            "{id} is not on this branch, but in {}; check that out and undo it there",
            one_line(&place, 100)
        );
    }
    if let Some(file) = moved_to(db, project, id, &checkout)? {
        bail!("the rule of {id} has since moved to {file}; delete its line there, and then undo again");
    }
    match revert::plan(id, &files, &checkout) {
        Ok(reverse) => Ok((checkout.root().into(), reverse)),
        Err(error) => bail!("{error:#}{}", later_changes(db, project, id, &files)?),
    }
}

/// The file that now has the rule which the change wrote, if that is another one.
fn moved_to(db: &Db, project: ProjectId, id: &ProposalId, checkout: &Checkout) -> Result<Option<String>> {
    let proposal = entry(db, project, id)?.proposal;
    let Some(home) = proposal.lesson.and_then(|it| it.home).filter(|_| !proposal.edits.is_empty()) else {
        return Ok(None);
    };
    let root = checkout.root().to_string_lossy();
    for rule in links::filed_under(db, id)? {
        let phases = rules::phases_of(db, project, &rule)?;
        let was_at_home =
            phases.iter().flat_map(|it| &it.state).any(|it| it.read_from.as_ref() == Some(&home));
        let place = phase_at(&phases, &root, clock::now()).and_then(|it| it.state.clone()?.read_from);
        if was_at_home && place.as_ref().is_some_and(|file| *file != home) {
            return Ok(place);
        }
    }
    Ok(None)
}

/// Names the accepted changes that have written to the same files since, the latest first.
fn later_changes(db: &Db, project: ProjectId, id: &ProposalId, files: &[FileChange]) -> Result<String> {
    let mut later = Vec::new();
    // A lesson's file has the fewest changes, and it comes last.
    for file in files.iter().rev() {
        let changes =
            proposals::touching(db, project, &file.path)?.into_iter().rev().map(|(change, _)| change.0);
        let unnamed: Vec<String> =
            changes.take_while(|change| *change != id.0).filter(|it| !later.contains(it)).collect();
        later.extend(unnamed);
    }
    later.truncate(3);
    Ok(if later.is_empty() {
        String::new()
    } else {
        format!(". Later changes to its files: {}", later.join(", "))
    })
}

pub fn question(
    db: &Db,
    project: ProjectId,
    here: &Checkout,
    id: &ProposalId,
    decision: Decision,
) -> Result<Question> {
    let Intended { mut proposal, checkout, files } = intended(db, project, here, id, decision)?;
    proposal.notes.extend(trials::spoiled_by(db, project, id, &files)?);
    proposal.notes.extend(
        rehearsals::of_project(db, project)?.get(&rehearsal_key(id, &files)).map(Rehearsal::sentence),
    );
    let trial_terms = trials::terms_of(&proposal, &files);
    let mut notes = if decision == Decision::Undo { Vec::new() } else { proposal.notes.clone() };
    let mut shown = match decision {
        Decision::Accept => preview::of_proposal(&proposal, &files),
        Decision::Try => {
            let terms = trial_terms.as_ref().with_context(|| trials::why_none(id))?;
            preview::of_proposal(&proposal, &files).under(&format!("{terms}\n"))
        }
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
        trial_terms,
        fingerprint: fingerprint(decision, &files),
    })
}

/// A yes to one decision is no yes to another.
pub fn fingerprint(decision: Decision, files: &[FileChange]) -> String {
    format!("{decision}-{}", plan::fingerprint(files))
}

/// What a proposal's rehearsal is kept under: the wording of its lesson, so that it stays with the rule.
pub fn rehearsal_key(id: &ProposalId, files: &[FileChange]) -> String {
    files.iter().find_map(plan::changed_lesson).map_or_else(|| id.0.clone(), |(_, lesson)| lesson.wording())
}
