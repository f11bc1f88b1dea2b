//! Turning a draft into a waiting proposal. No file changes.

use anyhow::{Context, Result, bail, ensure};
use evo_core::instructions::{InstructionFile, Role, skill_of};
use evo_core::model::{
    Candidate, FileChange, Loading, Proposal, ProposalId, ProposalState, Proposer, Reflection, RuleId,
    StoredRemark, Transition,
};
use evo_core::pass::topics::{Status, Topic};
use evo_core::privacy::redact::redact_known;
use evo_core::rules::RuleSet;
use evo_core::text::one_line;
use evo_workspace::edit::draft::{self, Draft};
use evo_workspace::edit::revision::{Revision, Subject};
use evo_workspace::edit::{changed, cost, placement, plan, vetting};
use evo_workspace::forge::drafted::take_citations;
use evo_workspace::instructions;

use super::evidence::{self, LAST_PROMPT};
use super::{cases, replay};
use crate::engine::Scope;
use crate::rules::{noting, topics};
use crate::store::{Db, ProjectId, events, links, proposals};

/// How the note begins that counts the sayings.
pub const HOW_OFTEN: &str = "This was ";

/// It takes the place of what waits for the same rule, unless that is in `plan` with it.
pub fn file(scope: &Scope, mut draft: Draft, plan: &[ProposalId]) -> Result<Proposal> {
    let store = scope.store();
    let checkout = scope.checkout();
    let lesson_set = scope.lessons()?;
    draft.lesson.lesson.iter().try_for_each(|place| topics::adopt_statement(scope, place))?;
    let rules = noting::note(scope)?;
    let mut topics = topics::all(scope, &rules)?;
    let grounds = store.read(|db| evidence::look_up(db, scope, &draft.evidence, &topics, &rules))?;
    let cited = store.read(|db| evidence::cited_remarks(db, scope, &draft.evidence))?;
    let named = draft.evidence.clone();
    let texts = draft.edits.iter_mut().filter_map(|edit| edit.new.as_mut()?.as_mut());
    let citations: Vec<_> = texts.flat_map(take_citations).collect();
    let drafted = draft.into_proposal(grounds, &checkout, &lesson_set, &rules)?;
    let mut proposal = placement::fitted(&drafted, &checkout)?;
    proposal.id = store.read(|db| proposals::own_id(db, scope.id, &proposal.id))?;
    topics.retain(|topic| named.contains(&topic.id.0) || is_made_of(topic, &cited, named.len()));

    let files = plan::plan(&proposal, &checkout)?;
    plan::test_examples(&files)?;
    vetting::placement(&files, checkout.root())?;
    topics.iter().try_for_each(|topic| refuse_second_line(topic, &proposal, &files))?;
    let uses = store.read(|db| events::skill_uses(db, scope.id))?;
    let is_asked_for = named.iter().any(|id| id == LAST_PROMPT);
    vetting::skills(&files, |name| (!is_asked_for).then(|| in_use(scope, name, uses.get(name)))?)?;

    if proposal.by == Proposer::Forge {
        super::drafts::admit(scope, &proposal, &files, &citations, &rules)?;
    }

    store.read(|db| cases::attach(db, scope, &mut proposal, &files))?;
    let lost_cases = store.read(|db| cases::lost(db, scope, &files))?;
    let support: Vec<&StoredRemark> = topics.iter().flat_map(Topic::support).chain(&cited).collect();
    let replays = replay::notes(scope, &proposal, &lesson_set, &support)?;
    let costs = cost::notes(&files, &scope.project.checkout);
    proposal.notes.extend(topics.iter().filter_map(how_often).chain(lost_cases).chain(replays).chain(costs));
    proposal.trial_days = super::trials::forecast(scope, &proposal, support)?;
    store.write(|db| {
        refuse_repeats(db, scope.id, &proposal)?;
        proposals::save_waiting(db, scope.id, &proposal)?;
        for topic in &topics {
            if let Some(earlier) = topic
                .filing
                .as_ref()
                .filter(|it| it.proposal.id != proposal.id && !plan.contains(&it.proposal.id))
            {
                proposals::withdraw(db, scope.id, &earlier.proposal.id)?;
            }
            links::add_filing(db, &proposal.id, &topic.id)?;
        }
        let Some(rule) = rule_in(db, scope.id, &proposal, &files, &rules, &topics)? else { return Ok(()) };
        cited.iter().try_for_each(|remark| links::add_if_new(db, remark.id, &rule))?;
        links::add_filing(db, &proposal.id, &rule)?;
        links::drop_unlinked_candidates(db)
    })?;
    Ok(proposal)
}

/// Files a change to one rule that the user has spelled out themselves, and so needs no other evidence.
pub fn file_revision(scope: &Scope, rule: &str, revision: &Revision) -> Result<ProposalId> {
    let checkout = scope.checkout();
    let lesson_set = scope.lessons()?;
    let rules = noting::note(scope)?;
    let rule = rules.find(rule).context("that rule is no longer in any file")?;
    let mut proposal =
        revision.proposal(&Subject { rule, rules: &rules, lessons: &lesson_set, checkout: &checkout })?;
    let files = plan::plan(&proposal, &checkout)?;
    let topics = topics::all(scope, &rules)?;
    let asks = topics.iter().find(|it| it.id == rule.id).map(Topic::support).unwrap_or_default();
    proposal.notes =
        [replay::notes(scope, &proposal, &lesson_set, &asks)?, cost::notes(&files, checkout.root())].concat();
    let id = super::file(scope, proposal)?.id;
    scope.store().write(|db| links::add_filing(db, &id, &rule.id)).map(|()| id)
}

/// The id of the rule whose lesson the proposal writes. One that is new is a candidate from here on.
fn rule_in(
    db: &Db,
    project: ProjectId,
    proposal: &Proposal,
    files: &[FileChange],
    rules: &RuleSet,
    topics: &[Topic],
) -> Result<Option<RuleId>> {
    let Some((old, new)) = plan::rule_of(proposal, files) else { return Ok(None) };
    let written = match old {
        Some(old) => rules.find(&old.id.to_string()),
        None if proposal.reflection == Reflection::Supersession => None,
        None => {
            let edited = files.iter().filter(|file| plan::changed_lesson(file).is_none());
            vetting::same_rule(rules, &new, &Vec::from_iter(edited.cloned()))
        }
    };
    let is_taken_back =
        |id: &RuleId| topics.iter().any(|topic| topic.id == *id && topic.reversal().is_some());
    let candidate = topics.iter().find(|topic| topic.rule.is_none()).map(|topic| &topic.id);
    if let Some(id) = written.map(|rule| &rule.id).filter(|id| !is_taken_back(id)).or(candidate) {
        return Ok(Some(id.clone()));
    }
    let id = topics::id_for(db, project, &new.text)?;
    let text = one_line(&redact_known(&new.text), 1_000);
    links::add_candidate(
        db,
        project,
        &Candidate { id: id.clone(), text, is_procedure: false, is_personal: false },
    )?;
    Ok(Some(id))
}

/// All that the draft cites is linked to a candidate that has not been proposed.
fn is_made_of(topic: &Topic, cited: &[StoredRemark], citations: usize) -> bool {
    let is_linked = |remark: &StoredRemark| topic.support().iter().any(|it| it.id == remark.id);
    topic.rule.is_none() && topic.filing.is_none() && cited.len() == citations && cited.iter().all(is_linked)
}

fn how_often(topic: &Topic) -> Option<String> {
    let is_recurring = topic.support().len() + topic.other_projects() > 1;
    is_recurring.then(|| format!("{HOW_OFTEN}{}.", topic.counts()))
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
        proposal.lesson.is_some() && !is_only_tracked && changed::removed_lines(files).next().is_none();
    ensure!(
        !adds_a_rule || topic.reversal().is_some(),
        "{}:{} says this already, so it is a lapse: give its id as `lesson`, with a moment or a check, or reword that line",
        rule.file,
        rule.line
    );
    Ok(())
}

fn refuse_repeats(db: &Db, project: ProjectId, proposal: &Proposal) -> Result<()> {
    let rejected = proposals::in_state(db, project, ProposalState::Rejected)?;
    if let Some(earlier) = rejected.iter().find(|earlier| draft::repeats(proposal, earlier)) {
        bail!(
            "the user rejected this as {0} ({1}); it returns with new evidence, or with `skill-evo undo {0}`",
            earlier.id,
            earlier.title
        );
    }
    let same = proposals::find(db, project, &proposal.id)?;
    ensure!(
        same.is_none_or(|same| same.state.after(Transition::File).is_some()),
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
