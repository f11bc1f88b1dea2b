//! Putting a proposal on trial, and foreseeing how long that would take.

use anyhow::{Context, Result};
use evo_core::lessons::set::LoadedLesson;
use evo_core::measure::observe::Reading;
use evo_core::measure::subject::Subject;
use evo_core::measure::trial_outcome::{self, LONGEST_TRIAL_DAYS};
use evo_core::measure::{trial_overlap, trial_wording};
use evo_core::model::{FileChange, Lesson, Proposal, ProposalState, Trial, When};
use evo_core::model::{ProposalId, RuleId};
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::draft;
use evo_workspace::edit::plan;

use crate::engine::Scope;
use crate::measuring::record_of;
use crate::store::{Db, ProjectId};
use crate::store::{Revision, proposals, sessions, trials};

const PACE_DAYS: u32 = 28;
const PACE_SESSIONS: usize = 400;

/// The lesson that the files would leave, and the words that stand in for them during a trial.
/// Hooks can only add text, so what would be taken out is named as no longer holding.
fn variant(files: &[FileChange]) -> Option<(Lesson, String)> {
    let changed: Vec<_> = files.iter().filter_map(plan::changed_lesson).collect();
    let [(old, new)] = &changed[..] else { return None };
    (old.as_ref().is_none_or(|old| old.wording() != new.wording())).then_some(())?;
    let removed = old
        .iter()
        .map(|old| old.text.clone())
        .filter(|text| *text != new.text)
        .chain(draft::removed_lines(files));
    let replaced: String =
        removed.map(|text| format!(" This replaces: \"{}\"", one_line(&text, 400))).collect();
    let reminder =
        new.reminder.as_ref().map_or(String::new(), |it| format!(" Reminder: {}", one_line(it, 300)));
    let lesson =
        Lesson { home: None, when: When { skill: new.when.skill.clone(), ..When::default() }, ..new.clone() };
    Some((lesson, format!("skill-evo: follow this too. {}{reminder}{replaced}\n", one_line(&new.text, 900))))
}

/// How many days a trial would take, if that is few enough to offer one.
pub fn forecast(scope: &Scope, proposal: &Proposal) -> Result<Option<u32>> {
    let lesson = plan::plan(proposal, &scope.checkout()).ok().and_then(|files| variant(&files));
    let Some(loaded) = lesson.and_then(|(lesson, _)| LoadedLesson::proposed(&lesson, clock::now())) else {
        return Ok(None);
    };
    let (subject, from) =
        (Subject::new(&loaded, String::new(), proposal.evidence.clone()), clock::now().minus_days(PACE_DAYS));
    let observed = scope.store().read(|db| {
        let all = sessions::changed(db, scope.id, Revision::default())?;
        let recent = all
            .iter()
            .rev()
            .filter(|it| !it.is_fork && !it.is_foreign && it.started >= from)
            .take(PACE_SESSIONS);
        recent
            .filter_map(|it| {
                record_of(db, &it.session).map(|record| Reading::of(&record).observe(&subject)).transpose()
            })
            .collect::<Result<Vec<_>>>()
    })?;
    Ok(trial_outcome::forecast(&observed, scope.engine.config.current().config.trial_terms(), clock::now()))
}

/// What the user agrees to, if a trial is on offer.
pub fn terms_of(proposal: &Proposal, files: &[FileChange]) -> Option<String> {
    let (lesson, _) = variant(files)?;
    Some(trial_wording::offer(&proposal.id, &lesson, proposal.trial_days?, clock::now()))
}

pub fn why_none(id: &ProposalId) -> String {
    format!(
        "no trial of {id} is on offer: it holds no rule that could show an effect within {LONGEST_TRIAL_DAYS} days at your pace. Accept it, and it is measured before and after"
    )
}

/// A warning for each other trial whose rule these changes would give to every session.
pub fn spoiled_by(db: &Db, project: ProjectId, id: &ProposalId, files: &[FileChange]) -> Result<Vec<String>> {
    let removed = draft::removed_lines(files).collect::<Vec<_>>().join("\n");
    let added = draft::added_lines(files).collect::<Vec<_>>().join("\n");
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
    let (lesson, variant) = variant(files).context("it holds no single rule to try")?;
    let terms = scope.engine.config.current().config.trial_terms();
    let alike =
        trial_overlap::alike(&lesson, &scope.rules()?).map(|rule| RuleId::of_words(&rule.text)).collect();
    let trial = Trial {
        alike,
        branch: evo_workspace::project::branch(&scope.project.checkout),
        proposal: proposal.id.clone(),
        checkout: scope.project.checkout.clone(),
        started: clock::now(),
        terms,
        lesson,
        variant,
    };
    scope.store().write(|db| {
        trials::save(db, &trial).and_then(|()| proposals::set_state(db, &proposal.id, ProposalState::Trying))
    })
}
