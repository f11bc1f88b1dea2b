//! The verdict, the tally and the score of each lesson and trial, worked out from its observations.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use evo_core::lessons::audit::Tally;
use evo_core::lessons::file;
use evo_core::measure::observe::Subject;
use evo_core::measure::score::{Score, score};
use evo_core::measure::verdict::{BASELINE_DAYS, Comparison};
use evo_core::model::{Assessment, Observation, ProposalId, ProposalState, Stamp, Time, Trial, Verdict};
use evo_workspace::clock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Measurer, on_trial, watched};
use crate::store::observations::{self, Watch};
use crate::store::{lessons, trials};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// A tool call that fits the lesson's `breach`.
    Breach,
    /// The same correction coming back.
    Correction,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Standing")]
pub struct LessonResult {
    pub lesson: String,
    pub text: String,
    #[serde(flatten)]
    pub assessment: Assessment,
    pub measure: Measure,
    /// Sessions from here to `since` are the baseline. A trial has none.
    pub baseline_from: Stamp,
    pub since: Stamp,
    #[serde(flatten)]
    pub tally: Tally,
    /// Absent until it is a lesson in force.
    pub score: Option<Score>,
    /// The score on earlier days.
    pub history: Vec<(String, u8)>,
    /// How its earlier wordings fared, the oldest first.
    pub earlier: Vec<Assessment>,
    pub weight: f64,
    /// Another lesson has taken its place, and it is measured no further.
    pub superseded: bool,
    /// The change that gave it these words, or the proposal on trial.
    pub change: Option<ProposalId>,
    /// What has become of that proposal, if it was tried.
    pub trial: Option<ProposalState>,
    /// The sessions that had it loaded.
    #[serde(skip)]
    pub exposed: Vec<Observation>,
}

pub fn compare_trial(trial: &Trial, observations: &[Observation]) -> Comparison {
    let (with, without): (Vec<_>, Vec<_>) =
        observations.iter().filter(|it| it.wording.is_some()).partition(|it| trial.chooses(&it.session));
    Comparison::of_trial(&without, &with)
}

fn exposed_to<'o>(watch: &Watch, observed: &'o [Observation]) -> Vec<&'o Observation> {
    observed.iter().filter(|it| it.wording.as_ref() == Some(&watch.wording)).collect()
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

    /// Those of `results`, by lesson.
    pub fn tallies(&self) -> Result<HashMap<String, Tally>> {
        Ok(self.of_lessons()?.into_iter().map(|it| (it.lesson, it.tally)).collect())
    }

    /// Each trial of the project, running or over, with what was observed in it.
    pub fn with_trials<T>(
        &self,
        each: impl Fn(&Trial, ProposalState, &Subject, &Watch, Vec<Observation>) -> T,
    ) -> Result<Vec<T>> {
        let (store, project) = (self.scope.store(), self.scope.id);
        let trials = store.read(|db| trials::of_project(db, project))?;
        let (loaded, none) =
            (on_trial(self.scope, trials.iter().map(|(trial, _)| trial))?, Default::default());
        let mut results = Vec::new();
        for (subject, watch) in watched(self.scope, &none, &loaded)? {
            let observations = store.read(|db| observations::of(db, project, &watch))?;
            results.extend(
                trials
                    .iter()
                    .find(|(trial, _)| trial.subject() == subject.name)
                    .map(|(trial, state)| each(trial, *state, &subject, &watch, observations)),
            );
        }
        Ok(results)
    }

    fn of_trials(&self) -> Result<Vec<LessonResult>> {
        self.with_trials(|trial, state, subject, watch, observations| {
            let assessment = compare_trial(trial, &observations)
                .assess(trial.terms.significance, observations.iter().any(|it| it.wording.is_some()));
            let tally = Tally {
                loaded: assessment.with.sessions,
                kept: assessment.with.kept(),
                broken: assessment.with.breached,
                ..Tally::default()
            };
            LessonResult {
                baseline_from: Stamp(watch.since),
                change: Some(trial.proposal.clone()),
                trial: Some(state),
                tally,
                ..plain(subject, watch, assessment)
            }
        })
    }

    fn of_lessons(&self) -> Result<Vec<LessonResult>> {
        let (project, alpha) =
            (self.scope.id, self.scope.engine.config.current().config.trial_terms().significance);
        let watched = watched(self.scope, &self.lesson_set, &[])?;
        self.scope.store().read(|db| {
            let (tallies, last_loaded) =
                (lessons::tallies(db, project, Time(0))?, lessons::last_loaded(db, project)?);
            let (written, all_watches) =
                (lessons::accepted_files(db, project)?, observations::watches(db, project)?);
            let result = |(subject, watch): &(Subject, Watch)| {
                let (lesson, cited) = (
                    &subject.loaded.lesson,
                    Vec::from_iter(subject.evidence.iter().map(|it| it.session.as_str())),
                );
                let assess = |watch: &Watch, observed: &[Observation]| {
                    let before: Vec<&Observation> =
                        observed.iter().filter(|it| it.at < watch.since).collect();
                    let was_loaded = last_loaded.get(&subject.name).is_some_and(|at| *at >= watch.since);
                    Comparison::over_time(&before, &exposed_to(watch, observed), &cited)
                        .assess(alpha, was_loaded)
                };
                let observed = observations::of(db, project, watch)?;
                let (assessment, after) = (assess(watch, &observed), exposed_to(watch, &observed));
                let own = all_watches.iter().filter(|it| it.subject == subject.name);
                let by_time: BTreeMap<Time, &Watch> = own.map(|it| (it.since, it)).collect();
                let earlier = by_time
                    .range(..watch.since)
                    .map(|(_, it)| Ok(assess(it, &observations::of(db, project, it)?)));

                let rewordings =
                    by_time.keys().skip(1).filter(|at| at.plus_days(BASELINE_DAYS) > clock::now()).count();
                let (path, has_these_words) = (file::path(&lesson.id), |text: &String| {
                    file::parse(lesson.id.clone(), text).is_ok_and(|it| it.wording() == watch.wording)
                });
                let mut tally = tallies.get(&subject.name).copied().unwrap_or_default();
                (tally.kept, tally.broken) =
                    (tally.kept.max(assessment.with.kept()), tally.broken.max(assessment.with.breached));
                Ok(LessonResult {
                    tally,
                    earlier: earlier.collect::<Result<_>>()?,
                    baseline_from: Stamp(observed.first().map_or(watch.since, |it| it.at.min(watch.since))),
                    score: Some(score(lesson, &after, rewordings as u32)),
                    history: observations::scores(db, project, &subject.name)?,
                    change: written
                        .iter()
                        .find(|it| it.path == path && it.text.as_ref().is_some_and(has_these_words))
                        .map(|it| it.change.clone()),
                    exposed: after.into_iter().cloned().collect(),
                    ..plain(subject, watch, assessment)
                })
            };
            watched.iter().map(result).collect()
        })
    }
}

impl LessonResult {
    /// How the figures came about, and over what time.
    pub fn method(&self) -> String {
        let (since, counted_as) = (
            self.since.date(),
            if self.measure == Measure::Breach { "" } else { ", counting the correction coming back" },
        );
        match self.trial {
            Some(ProposalState::Trying) => format!("In a controlled trial since {since}{counted_as}."),
            Some(ProposalState::Accepted) => {
                format!("From a controlled trial, begun {since}{counted_as}; applied.")
            }
            Some(ProposalState::Waiting) => {
                format!("From a controlled trial, begun {since}{counted_as}; back in the inbox.")
            }
            Some(_) => format!("From a controlled trial, begun {since}{counted_as}; withdrawn."),
            None if !self.earlier.is_empty() => format!(
                "Reworded on {since}, and set against its last wording{counted_as}. No controlled comparison."
            ),
            None if self.assessment.without.sessions == 0 => format!(
                "Since {since}{counted_as}, with no baseline: importing your earlier sessions may give one."
            ),
            None => format!(
                "Since {since}, against the time from {}{counted_as}. No controlled comparison.",
                self.baseline_from.date()
            ),
        }
    }

    pub fn statistics(&self) -> Option<String> {
        let (welch, e_value) = (self.assessment.welch?, self.assessment.e_value);
        let e_value = if e_value > 1_000.0 { "over 1,000".into() } else { format!("{e_value:.1}") };
        let p = if welch.p < 0.001 { "< 0.001".into() } else { format!("{:.3}", welch.p) };
        Some(format!(
            "e-value {e_value}; Welch's t {:.2} (df {:.0}, p {p}); Cohen's d {:.2}.",
            welch.t, welch.df, welch.cohens_d
        ))
    }
}
