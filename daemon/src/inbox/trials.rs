//! Putting a proposal on trial, and foreseeing how long that would take.

use anyhow::{Context, Result};
use evo_core::lessons::parsed::ParsedLesson;
use evo_core::measure::judge::{Judge, SessionCalls, Watch};
use evo_core::measure::past::{Past, Yardstick};
use evo_core::measure::trial_outcome;
use evo_core::measure::{trial_overlap, trial_wording};
use evo_core::model::{
    FileChange, Lesson, Proposal, ProposalId, ProposalState, StoredRemark, Transition, Trial, When,
};
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::{changed, plan};

use crate::engine::Scope;
use crate::rules::topics;
use crate::store::{Db, ProjectId, events, links, past, proposals, sessions, trials};

const PACE_DAYS: u32 = 28;
/// Nobody waits longer for a rule that they have asked for.
const OFFERED_DAYS: u32 = 15;

/// The lesson that the files would leave, and the words that stand in for them during a trial.
/// Hooks can only add text, so what would be taken out is named as no longer holding.
fn variant(proposal: &Proposal, files: &[FileChange]) -> Option<(Lesson, String)> {
    let is_one = files.iter().filter_map(plan::changed_lesson).count() <= 1;
    let (old, new) = &plan::rule_of(proposal, files).filter(|_| is_one)?;
    (old.as_ref().is_none_or(|old| old.wording() != new.wording())).then_some(())?;
    let removed = old
        .iter()
        .map(|old| old.text.clone())
        .filter(|text| *text != new.text)
        .chain(changed::removed_lines(files));
    let replaced: String =
        removed.map(|text| format!(" This replaces: \"{}\"", one_line(&text, 400))).collect();
    let reminder =
        new.reminder.as_ref().map_or(String::new(), |it| format!(" Reminder: {}", one_line(it, 300)));
    let lesson =
        Lesson { home: None, when: When { skill: new.when.skill.clone(), ..When::default() }, ..new.clone() };
    Some((lesson, format!("skill-evo: follow this too. {}{reminder}{replaced}\n", one_line(&new.text, 900))))
}

/// How many days a trial would take, if that is few enough to offer one. `support` is what asks for its rule.
pub fn forecast(scope: &Scope, proposal: &Proposal, support: Vec<&StoredRemark>) -> Result<Option<u32>> {
    let Some((lesson, _)) =
        plan::plan(proposal, &scope.checkout()).ok().and_then(|files| variant(proposal, &files))
    else {
        return Ok(None);
    };
    let from = clock::now().minus_days(PACE_DAYS);
    let watch = Watch::new(&lesson, None);
    let mut occasions = Vec::new();
    if watch.is_needed() {
        let judge = Judge::new(watch);
        for session in scope.store().read(|db| sessions::since(db, scope.id, from))? {
            let events = scope.store().read(|db| events::whole_session(db, session.id))?;
            let checkout = session.project.checkout.to_string_lossy();
            occasions.extend(judge.occasions(&SessionCalls::new(session.conversation, &checkout, &events)));
        }
    }
    let sessions = scope.store().read(|db| past::sessions(db, scope.id))?;
    let mut observed = Past::new(&sessions, &[], support, &occasions)
        .observations(&Yardstick::of(&ParsedLesson::of(lesson), None));
    observed.retain(|it| it.at >= from);
    let days =
        trial_outcome::forecast(&observed, scope.engine.config.current().config.trial_terms(), clock::now());
    Ok(days.filter(|days| *days <= OFFERED_DAYS))
}

/// What the user agrees to, if a trial is on offer.
pub fn terms_of(proposal: &Proposal, files: &[FileChange]) -> Option<String> {
    let (lesson, _) = variant(proposal, files)?;
    Some(trial_wording::offer(&proposal.id, &lesson, proposal.trial_days?, clock::now()))
}

pub fn why_none(id: &ProposalId) -> String {
    format!(
        "no trial of {id} is on offer: it holds no rule that could show an effect within {OFFERED_DAYS} days at your pace. Accept it, and it is measured before and after"
    )
}

/// A warning for each other trial whose rule these changes would give to every session.
pub fn spoiled_by(db: &Db, project: ProjectId, id: &ProposalId, files: &[FileChange]) -> Result<Vec<String>> {
    let removed = changed::removed_lines(files).collect::<Vec<_>>().join("\n");
    let added = changed::added_lines(files).collect::<Vec<_>>().join("\n");
    let running =
        trials::of_project(db, project)?.into_iter().filter(|(_, state)| *state == ProposalState::Trying);
    let warning = |(trial, _): (Trial, _)| {
        (trial.proposal != *id && trial_overlap::is_written_by(&trial.lesson, &removed, &added)).then(|| {
            let (rule, id) = (one_line(&trial.lesson.text, 60), trial.proposal);
            format!(
                "\"{rule}\" is on trial, which this change would spoil. `skill-evo undo {id}` ends the trial."
            )
        })
    };
    Ok(running.filter_map(warning).collect())
}

pub fn start(scope: &Scope, proposal: &Proposal, files: &[FileChange]) -> Result<()> {
    let (lesson, variant) = variant(proposal, files).context("it holds no single rule to try")?;
    let terms = scope.engine.config.current().config.trial_terms();
    let filed = scope.store().read(|db| links::filed_under(db, &proposal.id))?.into_iter().next();
    let trial = Trial {
        rule: filed
            .map_or_else(|| scope.store().read(|db| topics::id_for(db, scope.id, &lesson.text)), Ok)?,
        branch: evo_workspace::project::branch(&scope.project.checkout),
        proposal: proposal.id.clone(),
        checkout: scope.project.checkout.clone(),
        started: clock::now(),
        terms,
        lesson,
        variant,
    };
    scope.store().write(|db| {
        trials::save(db, &trial)?;
        links::add_filing(db, &proposal.id, &trial.rule)?;
        proposals::advance(db, &proposal.id, Transition::Try)
    })
}
