//! Turning a draft into a waiting proposal. No file changes.

use anyhow::Context;
use anyhow::{Result, bail, ensure};
use evo_core::instructions::{InstructionFile, Role, skill_of};
use evo_core::model::ProposalId;
use evo_core::model::{FileChange, Loading, Proposal, ProposalState};
use evo_core::pass::topics::{Status, Topic};
use evo_workspace::edit::draft::{self, Draft};
use evo_workspace::edit::revision::Revision;
use evo_workspace::edit::{cost, plan, vetting};
use evo_workspace::instructions;

use super::evidence::{self, LAST_PROMPT};
use super::{cases, replay};
use crate::engine::Scope;
use crate::store::{Db, ProjectId, events, links, proposals};
use crate::topics;

pub fn file(scope: &Scope, draft: Draft) -> Result<Proposal> {
    let (store, checkout, lesson_set) = (scope.store(), scope.checkout(), scope.lessons()?);
    let rules = scope.rules()?;
    let mut topics = topics::all(scope, &rules)?;
    let grounds = store.read(|db| evidence::look_up(db, scope, &draft.evidence, &topics))?;
    topics.retain(|topic| is_about(&draft, topic));
    let is_asked_for = draft.evidence.iter().any(|id| id == LAST_PROMPT);
    let mut proposal = draft.into_proposal(grounds, &checkout, &lesson_set, &rules)?;
    let files = plan::plan(&proposal, &checkout)?;
    plan::test_examples(&files)?;
    vetting::placement(&files, checkout.root())?;
    topics.iter().try_for_each(|topic| refuse_second_line(topic, &proposal, &files))?;
    let uses = store.read(|db| events::skill_uses(db, scope.id))?;
    vetting::skills(&files, |name| (!is_asked_for).then(|| in_use(scope, name, uses.get(name)))?)?;

    store.read(|db| cases::attach(db, scope, &mut proposal, &files))?;
    let lost_cases = store.read(|db| cases::lost(db, scope, &files))?;
    let replays = replay::notes(scope, &proposal, &lesson_set)?;
    let costs = cost::notes(&files, &scope.project.checkout);
    proposal.notes.extend(topics.iter().filter_map(how_often).chain(lost_cases).chain(replays).chain(costs));
    proposal.trial_days = super::trials::forecast(scope, &proposal)?;
    store.write(|db| {
        refuse_repeats(db, scope.id, &proposal)?;
        proposals::save_waiting(db, scope.id, &proposal)?;
        for topic in &topics {
            // A new wording takes the place of the one that was waiting.
            if let Some(earlier) = topic.filing.as_ref().filter(|it| it.proposal.id != proposal.id) {
                proposals::remove_waiting(db, scope.id, &earlier.proposal.id)?;
            }
            links::add_filing(db, &proposal.id, &topic.id)?;
        }
        Ok(())
    })?;
    Ok(proposal)
}

/// Files a change to one rule that the user has spelled out themselves, and so needs no other evidence.
pub fn file_revision(scope: &Scope, rule: &str, revision: &Revision) -> Result<ProposalId> {
    let (checkout, lesson_set, rules) = (scope.checkout(), scope.lessons()?, scope.rules()?);
    let rule = rules.find(rule).context("that rule is no longer in any file")?;
    let lesson = rule.lesson.as_ref().and_then(|id| lesson_set.find(id)).map(|it| &it.lesson);
    let mut proposal = revision.proposal(rule, lesson, &checkout)?;
    let files = plan::plan(&proposal, &checkout)?;
    proposal.notes =
        [replay::notes(scope, &proposal, &lesson_set)?, cost::notes(&files, checkout.root())].concat();
    super::file(scope, &proposal).map(|()| proposal.id)
}

/// The draft names the topic, or cites nothing but what is linked to it.
fn is_about(draft: &Draft, topic: &Topic) -> bool {
    let is_linked =
        |id: &String| topic.support().iter().any(|it| it.id.to_string() == *id || it.remark.signal.0 == *id);
    draft.evidence.iter().any(|id| topic.has_id(id))
        || (topic.rule.is_none() && draft.evidence.iter().all(is_linked))
}

fn how_often(topic: &Topic) -> Option<String> {
    let is_recurring = topic.support().len() + topic.other_projects() > 1;
    is_recurring.then(|| format!("This was {}.", topic.counts()))
}

/// What is written where Claude reads it, or is on trial, is not written again.
fn refuse_second_line(topic: &Topic, proposal: &Proposal, files: &[FileChange]) -> Result<()> {
    ensure!(
        topic.status() != Status::OnTrial,
        "{} is on trial; `skill-evo trials` shows how it stands",
        topic.id
    );
    let Some(rule) = topic.rule.as_ref().filter(|rule| rule.loads == Loading::Always) else { return Ok(()) };
    let is_only_tracked =
        proposal.edits.is_empty() && proposal.lesson.as_ref().is_some_and(|it| it.home.is_some());
    let adds_a_rule =
        proposal.lesson.is_some() && !is_only_tracked && draft::removed_lines(files).next().is_none();
    ensure!(
        !adds_a_rule || topic.reversal().is_some(),
        "{}:{} says this already, so it is a lapse: give a `reminder` or a `breach`, or reword that line",
        rule.file,
        rule.line
    );
    Ok(())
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
