//! Turning a draft into a waiting proposal. No file changes.

use anyhow::{Result, bail, ensure};
use evo_core::instructions::{InstructionFile, Role, role_of, skill_of};
use evo_core::model::{FileChange, Proposal, ProposalState};
use evo_core::text::frontmatter::Frontmatter;
use evo_workspace::edit::draft::{self, Draft};
use evo_workspace::edit::{plan, vetting};
use evo_workspace::instructions;

use super::evidence::{self, LAST_PROMPT};
use super::{cases, replay};
use crate::engine::Scope;
use crate::store::{Db, ProjectId, events, proposals};

const PROPOSALS_AN_ANALYSIS: u32 = 5;

pub fn file(scope: &Scope, draft: Draft) -> Result<Proposal> {
    let (store, checkout, lesson_set) = (scope.store(), scope.checkout(), scope.lessons()?);
    let grounds = store.read(|db| evidence::look_up(db, scope, &draft.evidence))?;
    let is_asked_for = draft.evidence.iter().any(|id| id == LAST_PROMPT);
    let mut proposal = draft.into_proposal(grounds, &checkout, &lesson_set, &scope.rules()?)?;
    let files = plan::plan(&proposal, &checkout)?;
    let uses = store.read(|db| events::skill_uses(db, scope.id))?;
    vetting::skills(&files, |name| (!is_asked_for).then(|| in_use(scope, name, uses.get(name)))?)?;

    store.read(|db| cases::attach(db, scope, &mut proposal, &files))?;
    let lost_cases = store.read(|db| cases::lost(db, scope, &files))?;
    let replays = store.read(|db| replay::notes(db, scope, &proposal, &lesson_set))?;
    proposal.notes.extend(lost_cases.into_iter().chain(replays).chain(listing_cost(&files)));
    proposal.trial_days = super::trials::forecast(scope, &proposal)?;
    store.write(|db| {
        ensure!(
            proposals::count_in_analysis(db, scope.id)? < PROPOSALS_AN_ANALYSIS,
            "an analysis makes at most {PROPOSALS_AN_ANALYSIS} proposals; call `finish`"
        );
        refuse_repeats(db, scope.id, &proposal)?;
        proposals::save_waiting(db, scope.id, &proposal)
    })?;
    Ok(proposal)
}

fn refuse_repeats(db: &Db, project: ProjectId, proposal: &Proposal) -> Result<()> {
    let rejected = proposals::in_state(db, project, ProposalState::Rejected)?;
    if let Some(earlier) = rejected.iter().find(|earlier| draft::repeats(proposal, earlier)) {
        bail!(
            "the user rejected this as {} ({}); it does not return without new evidence",
            earlier.id,
            earlier.title
        );
    }
    let same = proposals::find(db, project, &proposal.id)?;
    ensure!(
        same.is_none_or(|same| ![ProposalState::Accepted, ProposalState::Trying].contains(&same.state)),
        "this is already in place, as {}",
        proposal.id
    );
    Ok(())
}

fn in_use(scope: &Scope, skill: &str, uses: Option<&u32>) -> Option<String> {
    let names_it = |file: &InstructionFile| {
        let mut words = file.text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        skill_of(&file.path) != Some(skill)
            && file.role != Role::Lesson
            && words.any(|word| word == skill)
            && (skill.contains('-')
                || ["/", "`"].iter().any(|mark| file.text.contains(&format!("{mark}{skill}"))))
    };
    let referred = || {
        instructions::read_all(&scope.project.checkout)
            .into_iter()
            .find(names_it)
            .map(|file| format!("{} refers to it", file.path))
    };
    uses.map(|uses| format!("it was used {} lately", evo_core::text::counted(*uses, "time")))
        .or_else(referred)
}

fn listing_cost(files: &[FileChange]) -> Option<String> {
    let chars = |text: &Option<String>| {
        text.as_ref()
            .and_then(|text| Frontmatter::of(text)?.get("description"))
            .map_or(0, |it| it.chars().count() as i64)
    };
    let growth: i64 = files
        .iter()
        .filter(|file| role_of(&file.path) == Some(Role::Skill))
        .map(|file| chars(&file.after) - chars(&file.before))
        .sum();
    (growth > 0).then(|| format!("It adds {growth} characters to the skill listing of every session."))
}
