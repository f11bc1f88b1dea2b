//! The verdict, the tally and the score of each lesson and trial, worked out from its observations.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use evo_core::lessons::audit::Tally;
use evo_core::lessons::file;
use evo_core::measure::score::score;
use evo_core::measure::subject::Subject;
use evo_core::measure::verdict::shared_alpha;
use evo_core::measure::verdict::{BASELINE_DAYS, Comparison};
use evo_core::measure::{trial_overlap, trial_wording};
use evo_core::model::Conduct;
use evo_core::model::{Assessment, Observation, ProposalState, Stamp, Time, Trial, Verdict};
use evo_core::pass::topics::Saying;
use evo_workspace::clock;

use super::{LessonResult, Measure};
use super::{Measurer, on_trial, watched};
use crate::store::observations::{self, Watch};
use crate::store::{Db, proposals};
use crate::store::{lessons, trials};

pub fn compare_trial(trial: &Trial, observations: &[Observation]) -> Comparison {
    let (with, without): (Vec<_>, Vec<_>) =
        observations.iter().filter(|it| it.wording.is_some()).partition(|it| trial.chooses(&it.session));
    Comparison::of_trial(&without, &with)
}

fn exposed_to<'o>(watch: &Watch, observed: &'o [Observation]) -> Vec<&'o Observation> {
    observed.iter().filter(|it| it.wording.as_ref() == Some(&watch.wording)).collect()
}

fn compare_over_time(subject: &Subject, watch: &Watch, observed: &[Observation]) -> Comparison {
    let before: Vec<&Observation> = observed.iter().filter(|it| it.at < watch.since).collect();
    let cited: Vec<&str> = subject.evidence.iter().map(|it| it.session.as_str()).collect();
    Comparison::over_time(&before, &exposed_to(watch, observed), &cited)
}

/// A lesson's figures, before the verdict that depends on how many others are judged.
struct Measured<'a> {
    subject: &'a Subject<'a>,
    watch: &'a Watch,
    observed: Vec<Observation>,
    comparison: Comparison,
    /// Those of its earlier wordings, each with its start.
    earlier: Vec<(Time, Comparison)>,
    rewordings: u32,
}

fn plain(subject: &Subject, watch: &Watch, assessment: Assessment) -> LessonResult {
    LessonResult {
        lesson: subject.loaded.id.clone(),
        text: subject.loaded.lesson.text.clone(),
        assessment,
        measure: if subject.breach().is_some() { Measure::Breach } else { Measure::Correction },
        baseline_from: Stamp(watch.baseline_from),
        since: Stamp(watch.since),
        tally: Tally::default(),
        score: None,
        history: Vec::new(),
        earlier: Vec::new(),
        weight: subject.loaded.weight,
        superseded: subject.loaded.yields_to.is_some(),
        change: None,
        trial: None,
        record: None,
        explanation: Vec::new(),
        tracked_since: subject.tracked_since,
        exposed: Vec::new(),
    }
}

impl Measurer<'_> {
    /// Trials come first. A lesson that came out of one keeps that trial's verdict.
    pub fn results(&self) -> Result<Vec<LessonResult>> {
        let (mut trials, mut lessons) = (self.of_trials()?, self.of_lessons()?);
        for lesson in &mut lessons {
            let won = trials
                .iter()
                .position(|it| it.trial == Some(ProposalState::Accepted) && it.change == lesson.change);
            if let Some(trial) = won
                .map(|index| trials.remove(index))
                .filter(|it| [Verdict::Helped, Verdict::Hurt].contains(&it.assessment.verdict))
            {
                (lesson.assessment, lesson.trial, lesson.baseline_from, lesson.since) =
                    (trial.assessment, trial.trial, trial.since, trial.since);
            }
        }
        Ok(trials.into_iter().chain(lessons).collect())
    }

    /// Each trial of the project, running or over, with what was observed in it.
    pub fn with_trials<T>(
        &self,
        each: impl Fn(&Trial, ProposalState, &Subject, &Watch, Vec<Observation>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (store, project) = (self.scope.store(), self.scope.id);
        let trials = store.read(|db| trials::of_project(db, project))?;
        let (loaded, none) =
            (on_trial(self.scope, trials.iter().map(|(trial, _)| trial))?, Default::default());
        let mut results = Vec::new();
        for (subject, watch) in watched(self.scope, &none, &loaded)? {
            let Some((trial, state)) = trials.iter().find(|(trial, _)| trial.subject() == subject.name)
            else {
                continue;
            };
            let mut observed =
                store.read(|db| observations::of(db, project, &watch, subject.opportunity().is_some()))?;
            if subject.breach().is_none() {
                let linked = self.linked()?;
                let sayings = linked.sayings(&trial.lesson.text, linked.topic_filed_as(&trial.proposal), &[]);
                observed = linked.conversations.settle(observed, &sayings);
            }
            results.push(each(trial, *state, &subject, &watch, observed)?);
        }
        Ok(results)
    }

    fn of_trials(&self) -> Result<Vec<LessonResult>> {
        self.with_trials(|trial, state, subject, watch, observations| {
            let is_exposed = observations.iter().any(|it| it.wording.is_some());
            let assessment = compare_trial(trial, &observations).assess(trial.terms.significance, is_exposed);
            let Assessment { with, quiet, .. } = assessment;
            let kept = with.kept().saturating_sub(quiet);
            let is_running = state == ProposalState::Trying;
            Ok(LessonResult {
                baseline_from: Stamp(watch.since),
                change: Some(trial.proposal.clone()),
                trial: Some(state),
                tally: Tally { loaded: with.sessions, kept, broken: with.breached, ..Tally::default() },
                explanation: if is_running { self.explain(trial, &assessment)? } else { Vec::new() },
                ..plain(subject, watch, assessment)
            })
        })
    }

    fn explain(&self, trial: &Trial, assessment: &Assessment) -> Result<Vec<String>> {
        let entry = self.scope.store().read(|db| proposals::find(db, self.scope.id, &trial.proposal))?;
        let days = entry.and_then(|it| it.proposal.trial_days);
        let duplicate = trial_overlap::duplicate(trial, &self.linked()?.rules);
        let warning = duplicate.map(|rule| trial_wording::spoiled_by(trial, rule));
        Ok(warning
            .into_iter()
            .chain(trial_wording::progress(trial, assessment, days, clock::now()))
            .collect())
    }

    /// What was observed under the watch. Without a check, only what passes have read is known.
    fn observed(
        &self,
        db: &Db,
        subject: &Subject,
        watch: &Watch,
        sayings: &[Saying],
    ) -> Result<Vec<Observation>> {
        let observed = observations::of(db, self.scope.id, watch, subject.opportunity().is_some())?;
        Ok(match subject.breach() {
            Some(_) => observed,
            None => self.linked()?.conversations.settle(observed, sayings),
        })
    }

    fn of_lessons(&self) -> Result<Vec<LessonResult>> {
        let (project, linked) = (self.scope.id, self.linked()?);
        let (watched, rules) = (watched(self.scope, &self.lesson_set, &[])?, linked.rules.by_lesson());
        self.scope.store().read(|db| {
            let mut wordings = HashMap::<String, BTreeMap<Time, Watch>>::new();
            for watch in observations::watches(db, project)? {
                wordings.entry(watch.subject.clone()).or_default().insert(watch.since, watch);
            }
            let mut all = Vec::new();
            for (subject, watch) in &watched {
                let topic = rules.get(subject.name.as_str()).and_then(|rule| linked.topic_of(rule));
                let sayings = linked.sayings(&subject.loaded.lesson.text, topic, &subject.evidence);
                let wordings = wordings.remove(&subject.name).unwrap_or_default();
                let compared = |(_, old): (_, &Watch)| {
                    Ok((
                        old.since,
                        compare_over_time(subject, old, &self.observed(db, subject, old, &sayings)?),
                    ))
                };
                let observed = self.observed(db, subject, watch, &sayings)?;
                let is_recent = |at: &&Time| at.plus_days(BASELINE_DAYS) > clock::now();
                all.push(Measured {
                    comparison: compare_over_time(subject, watch, &observed),
                    earlier: wordings.range(..watch.since).map(compared).collect::<Result<_>>()?,
                    rewordings: wordings.keys().skip(1).filter(is_recent).count() as u32,
                    subject,
                    watch,
                    observed,
                });
            }
            self.judge(db, all)
        })
    }

    fn judge(&self, db: &Db, all: Vec<Measured>) -> Result<Vec<LessonResult>> {
        let (project, terms) = (self.scope.id, self.scope.engine.config.current().config.trial_terms());
        let alpha = shared_alpha(terms.significance, all.iter().map(|it| it.comparison));
        let (tallies, last_loaded) =
            (lessons::tallies(db, project, Time(0))?, lessons::last_loaded(db, project)?);
        let written = lessons::accepted_files(db, project)?;
        let result = |Measured { subject, watch, observed, comparison, earlier, rewordings }| {
            let lesson = &subject.loaded.lesson;
            let assess = |(since, comparison): (Time, Comparison)| {
                comparison.assess(alpha, last_loaded.get(&subject.name).is_some_and(|at| *at >= since))
            };
            let (assessment, after) = (assess((watch.since, comparison)), exposed_to(watch, &observed));
            let mut tally = tallies.get(&subject.name).copied().unwrap_or_default();
            tally.kept = tally.kept.max(assessment.with.kept());
            tally.broken = tally.broken.max(assessment.with.breached);
            let path = file::path(&lesson.id);
            let has_these_words = |text: &String| {
                file::parse(lesson.id.clone(), text).is_ok_and(|it| it.wording() == watch.wording)
            };
            let change =
                written.iter().find(|it| it.path == path && it.text.as_ref().is_some_and(has_these_words));
            Ok(LessonResult {
                tally,
                earlier: earlier.into_iter().map(assess).collect(),
                baseline_from: Stamp(observed.first().map_or(watch.since, |it| it.at.min(watch.since))),
                score: Some(score(lesson, &after, rewordings)),
                history: observations::scores(db, project, &subject.name)?,
                change: change.map(|it| it.change.clone()),
                exposed: after.into_iter().filter(|it| it.conduct != Conduct::Quiet).cloned().collect(),
                ..plain(subject, watch, assessment)
            })
        };
        all.into_iter().map(result).collect()
    }
}
