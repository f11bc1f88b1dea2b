//! Whether a rule has helped, before and after or in a trial, and how that is put into words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::past::{Past, Yardstick};
use super::score::{Score, score};
use super::verdict::{BASELINE_DAYS, Comparison, Conduct, Observation};
use crate::model::{Assessment, Lesson, ProposalId, ProposalState, Stamp, Time, Trial};
use crate::text::counted;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// A tool call that fits the rule's check.
    Breach,
    /// The user having to say it.
    Correction,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Evaluation {
    #[serde(flatten)]
    pub assessment: Assessment,
    pub measure: Measure,
    /// Sessions from here to `since` are the baseline. A trial has none.
    pub baseline_from: Stamp,
    pub since: Stamp,
    /// Absent until the rule is in force.
    pub score: Option<Score>,
    /// How its earlier wordings fared, the oldest first.
    pub earlier: Vec<Assessment>,
    /// The change that gave it these words, or the proposal on trial.
    pub change: Option<ProposalId>,
    /// What has become of that proposal, if it was tried.
    pub trial: Option<ProposalState>,
    /// For a trial that is running: what it compares, how far it has come, and what follows.
    pub explanation: Vec<String>,
    /// The sessions that had this wording, and in which its subject came up.
    #[serde(skip)]
    pub exposed: Vec<Observation>,
}

/// The time in which a rule had one wording.
struct Period {
    wording: String,
    since: Time,
    was_loaded: bool,
}

/// A rule's figures before and after. Its verdict also depends on how many other rules are judged.
pub struct OverTime {
    measure: Measure,
    observed: Vec<Observation>,
    /// The oldest first.
    earlier: Vec<Period>,
    current: Period,
}

impl Yardstick {
    fn measure(&self) -> Measure {
        if self.check.is_some() { Measure::Breach } else { Measure::Correction }
    }
}

impl OverTime {
    pub fn new(past: &Past, yardstick: &Yardstick, wording: &str, written: Time) -> Self {
        let period = |wording: &str, since: Time| Period {
            was_loaded: past
                .sessions
                .all
                .iter()
                .any(|it| past.wording_in(it, Time(i64::MAX)) == Some(wording)),
            wording: wording.into(),
            since,
        };
        let mut earlier = Vec::<Period>::new();
        let mut since = written;
        for phase in past.phases {
            match phase.state.as_ref().and_then(|state| state.wording.as_deref()) {
                Some(own) if own == wording => {
                    since = phase.since;
                    break;
                }
                Some(other) if earlier.iter().all(|it| it.wording != other) => {
                    earlier.push(period(other, phase.since))
                }
                _ => {}
            }
        }
        // A wording that no session had, such as one with a typo, is nothing to compare with.
        earlier.retain(|it| it.was_loaded);
        Self {
            measure: yardstick.measure(),
            observed: past.observations(yardstick),
            earlier,
            current: period(wording, since),
        }
    }

    /// A wording is compared with the last one, and the first with the time before any.
    fn baseline(&self, period: &Period) -> Vec<&Observation> {
        let last = self.earlier.iter().rfind(|it| it.since < period.since).map(|it| it.since);
        let from = last.unwrap_or_default().max(period.since.minus_days(BASELINE_DAYS));
        self.observed.iter().filter(|it| (from..period.since).contains(&it.at)).collect()
    }

    fn exposed(&self, period: &Period) -> Vec<&Observation> {
        self.observed.iter().filter(|it| it.wording.as_ref() == Some(&period.wording)).collect()
    }

    fn compare(&self, period: &Period) -> Comparison {
        Comparison::over_time(&self.baseline(period), &self.exposed(period))
    }

    pub fn comparison(&self) -> Comparison {
        self.compare(&self.current)
    }

    pub fn evaluate(&self, lesson: &Lesson, alpha: f64, now: Time) -> Evaluation {
        let assess = |period: &Period| self.compare(period).assess(alpha, period.was_loaded);
        let exposed = self.exposed(&self.current);
        let rewordings = self.earlier.iter().chain([&self.current]).skip(1);
        let recent_rewordings = rewordings.filter(|it| it.since.plus_days(BASELINE_DAYS) > now).count();
        Evaluation {
            assessment: assess(&self.current),
            measure: self.measure,
            baseline_from: Stamp(self.baseline(&self.current).first().map_or(self.current.since, |it| it.at)),
            since: Stamp(self.current.since),
            score: Some(score(lesson, &exposed, recent_rewordings as u32)),
            earlier: self.earlier.iter().map(assess).collect(),
            change: None,
            trial: None,
            explanation: Vec::new(),
            exposed: exposed.into_iter().filter(|it| it.conduct != Conduct::Quiet).cloned().collect(),
        }
    }
}

impl Evaluation {
    pub fn of_trial(trial: &Trial, state: ProposalState, past: &Past, yardstick: &Yardstick) -> Self {
        let name = trial.name();
        let has_begun = past.sessions.all.iter().any(|it| it.loads.deliveries.contains_key(&name));
        Self {
            assessment: Comparison::of_trial(&past.sides(trial, yardstick))
                .assess(trial.terms.significance, has_begun),
            measure: yardstick.measure(),
            baseline_from: Stamp(trial.started),
            since: Stamp(trial.started),
            score: None,
            earlier: Vec::new(),
            change: Some(trial.proposal.clone()),
            trial: Some(state),
            explanation: Vec::new(),
            exposed: Vec::new(),
        }
    }

    /// The counts, in words.
    pub fn figures(&self) -> String {
        figures(&self.assessment, self.measure)
    }

    /// How the figures came about, and over what time.
    pub fn method(&self) -> String {
        let since = self.since.date();
        let ended = |fate: &str| format!("From a controlled trial, begun {since}. It {fate}.");
        match self.trial {
            Some(ProposalState::Trying) => format!("In a controlled trial since {since}."),
            Some(ProposalState::Accepted) => ended("was applied"),
            Some(ProposalState::Waiting) => ended("is back in the inbox"),
            Some(_) => ended("was withdrawn"),
            None if !self.earlier.is_empty() => {
                format!("Reworded on {since}, and set against its last wording. No controlled comparison.")
            }
            None if self.assessment.without.sessions == 0 => format!(
                "Measured since {since}. There is no baseline, but `/skill-evo evolve` may find one in your earlier sessions."
            ),
            None => format!(
                "The sessions since {since} are compared with those from {} until then. No controlled comparison.",
                self.baseline_from.date()
            ),
        }
    }

    /// What its verdict rests on, a few sentences at a time.
    pub fn in_words(&self) -> Vec<String> {
        let method = [self.method()].into_iter().chain(self.explanation.clone());
        let earlier =
            |it: &Assessment| format!("An earlier wording: {}. {}", it.verdict, figures(it, self.measure));
        [self.figures()].into_iter().chain(method).chain(self.earlier.iter().map(earlier)).collect()
    }

    /// The statistics and the score, for those who ask.
    pub fn details(&self) -> Vec<String> {
        let score = self.score.as_ref().map(|score| format!("Score {} of 100.", score.total));
        self.statistics().into_iter().chain(score).collect()
    }

    fn statistics(&self) -> Option<String> {
        let Assessment { welch, e_value, interval, difference, .. } = self.assessment;
        let welch = welch?;
        let [low, high] = interval?;
        let e_value = if e_value > 1_000.0 { "over 1,000".into() } else { format!("{e_value:.1}") };
        let p = if welch.p < 0.001 { "< 0.001".into() } else { format!("{:.3}", welch.p) };
        Some(format!(
            "Change {:+} points ({low:+} to {high:+}); e-value {e_value}; Welch's t {:.2} (df {:.0}, p {p}); Cohen's d {:.2}.",
            difference?, welch.t, welch.df, welch.cohens_d
        ))
    }
}

fn figures(assessment: &Assessment, measure: Measure) -> String {
    let Assessment { without, with, controlled, quiet, .. } = *assessment;
    let (opening, noun) = match measure {
        Measure::Correction => ("You said it in", "reviewed session"),
        Measure::Breach if controlled => ("Broken in", "session"),
        Measure::Breach => ("Where it came up, broken in", "session"),
    };
    let [first, only] = [without, with]
        .map(|side| format!("{opening} {} of {}", side.breached, counted(side.sessions, noun)));
    let second = format!("{} of {}", with.breached, with.sessions);
    if without.sessions + with.sessions == 0 {
        return match measure {
            Measure::Correction => "No reviewed session tells yet whether you had to say it.".into(),
            Measure::Breach if quiet > 0 => {
                format!("Its subject has not come up in the {} that had it.", counted(quiet, noun))
            }
            Measure::Breach => "No session has had an occasion to break it.".into(),
        };
    }
    if controlled {
        format!("{first} without it and {second} with it.")
    } else if with.sessions == 0 {
        format!("{first} before. With this wording, there has been no such session yet.")
    } else if without.sessions == 0 {
        format!("{only} since.")
    } else {
        format!("{first} before and {second} since.")
    }
}
