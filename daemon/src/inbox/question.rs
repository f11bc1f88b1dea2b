//! What a decision would do to the files as they are now, and how that is put to the user.

use anyhow::{Context, Result, bail, ensure};
use evo_core::lessons::file;
use evo_core::model::{
    FileChange, LessonId, Proposal, ProposalId, ProposalState, Proposer, Rehearsal, Transition, WrongState,
};
use evo_core::text::one_line;
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::preview::{self, Shown};
use evo_workspace::edit::{cost, lesson_draft, placement, plan, revert};
use serde::{Deserialize, Serialize};

use super::{entry, trials};
use crate::store::proposals::{self, Entry};
use crate::store::{Db, ProjectId, rehearsals, rules};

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

impl From<Decision> for Transition {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Accept => Self::Accept,
            Decision::Try => Self::Try,
            Decision::Undo => Self::Undo,
        }
    }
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
    pub state: ProposalState,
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
    state.after(decision.into()).ok_or_else(|| WrongState::new(id, state))?;
    let unchanged = Intended { proposal, state, checkout: Checkout::at(here.root()), files: Vec::new() };
    match (decision, &unchanged.proposal.by) {
        (Decision::Undo, _) if matches!(state, ProposalState::Trying | ProposalState::Rejected) => {
            Ok(unchanged)
        }
        (Decision::Undo, _) => {
            let (checkout, files) = undoing(db, project, here, id, state)?;
            Ok(Intended { checkout, files, ..unchanged })
        }
        (Decision::Accept, Proposer::Undo { change }) => {
            let Intended { checkout, files, .. } = intended(db, project, here, change, Decision::Undo)?;
            Ok(Intended { checkout, files, ..unchanged })
        }
        (Decision::Accept | Decision::Try, _) => {
            let no_longer = || format!("{id} no longer applies");
            let proposal = placement::fitted(&unchanged.proposal, here).with_context(no_longer)?;
            let files =
                plan::plan(&with_one_lesson(db, project, &proposal, here)?, here).with_context(no_longer)?;
            Ok(Intended { proposal, files, ..unchanged })
        }
    }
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
) -> Result<(Checkout, Vec<FileChange>)> {
    let (roots, files): (Vec<_>, Vec<_>) = proposals::files(db, id)?.into_iter().unzip();
    // It lives on wherever it was merged, also once its own worktree is gone.
    let own = roots.into_iter().find(|root| root.is_dir()).unwrap_or(here.root().to_owned());
    let holder = [&own, here.root()].map(Checkout::at).into_iter().find(|it| revert::is_in(&files, it));
    ensure!(holder.is_some() || state == ProposalState::Accepted, WrongState::new(id, state));
    let checkout = holder.unwrap_or_else(|| Checkout::at(&own));
    if let Some(place) = revert::other_holder(&files, &checkout) {
        bail!(
            "{id} is not on this branch, but in {}; check that out and undo it there",
            one_line(&place, 100)
        );
    }
    let reverse = revert::plan(id, &proposals::sharing_files(db, project, id)?, &checkout)?;
    Ok((checkout, reverse))
}

pub fn question(
    db: &Db,
    project: ProjectId,
    here: &Checkout,
    id: &ProposalId,
    decision: Decision,
) -> Result<Question> {
    let Intended { mut proposal, state, checkout, files } = intended(db, project, here, id, decision)?;
    // Its wording and the files may have changed since it was filed.
    if proposal.notes.extract_if(.., |note| cost::is_note(note)).count() > 0 {
        proposal.notes.extend(cost::notes(&files, checkout.root()));
    }
    proposal.notes.extend(trials::spoiled_by(db, project, id, &files)?);
    proposal.notes.extend(
        rehearsals::of_project(db, project)?.get(&rehearsal_key(&proposal, &files)).map(Rehearsal::sentence),
    );
    let trial_terms = trials::terms_of(&proposal, &files);
    let mut notes = if decision == Decision::Undo { Vec::new() } else { proposal.notes.clone() };
    let mut shown = match decision {
        Decision::Accept => preview::of_proposal(&proposal, &files),
        Decision::Try => {
            let terms = trial_terms.as_ref().with_context(|| trials::why_none(id))?;
            preview::of_proposal(&proposal, &files).under(&format!("{terms}\n"))
        }
        Decision::Undo => preview::of_undo(&proposal, state, &files),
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
        fingerprint: fingerprint(decision, state, &files),
    })
}

/// A yes is to one decision, on a proposal in one state, with one diff.
pub fn fingerprint(decision: Decision, state: ProposalState, files: &[FileChange]) -> String {
    format!("{decision}-{state}-{}", plan::fingerprint(files))
}

/// The state in which the user saw the proposal.
pub fn state_seen(fingerprint: &str) -> Option<ProposalState> {
    fingerprint.split('-').nth(1)?.parse().ok()
}

/// What a proposal's rehearsal is kept under: the wording of its lesson, so that it stays with the rule.
pub fn rehearsal_key(proposal: &Proposal, files: &[FileChange]) -> String {
    plan::rule_of(proposal, files).map_or_else(|| proposal.id.0.clone(), |(_, lesson)| lesson.wording())
}
