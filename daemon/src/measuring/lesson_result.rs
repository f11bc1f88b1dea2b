//! How a lesson or a trial stands, and how that is put into words.

use evo_core::lessons::audit::Tally;
use evo_core::measure::record::RuleRecord;
use evo_core::measure::score::Score;
use evo_core::measure::verdict::figures;
use evo_core::model::{Assessment, Observation, ProposalId, ProposalState, Stamp, Time};
use evo_core::text::counted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// That of the lesson's rule.
    pub record: Option<RuleRecord>,
    /// For a trial that is running: what it compares, how far it has come, and what follows.
    #[serde(default)]
    pub explanation: Vec<String>,
    /// When the lesson got its first wording.
    #[serde(skip)]
    pub tracked_since: Time,
    /// The sessions that had it loaded.
    #[serde(skip)]
    pub exposed: Vec<Observation>,
}

impl LessonResult {
    /// It is a lesson in the files, and not a proposal that is or was on trial.
    pub fn is_in_force(&self) -> bool {
        self.score.is_some()
    }

    /// How the figures came about, and over what time.
    pub fn method(&self) -> String {
        let (since, counted_as) = (
            self.since.date(),
            if self.measure == Measure::Breach {
                ""
            } else {
                "; it counts as broken where you had to say it again"
            },
        );
        match self.trial {
            Some(ProposalState::Trying) => format!("In a controlled trial since {since}{counted_as}."),
            Some(ProposalState::Accepted) => {
                format!("From a controlled trial, begun {since}{counted_as}. It was applied.")
            }
            Some(ProposalState::Waiting) => {
                format!("From a controlled trial, begun {since}{counted_as}. It is back in the inbox.")
            }
            Some(_) => format!("From a controlled trial, begun {since}{counted_as}. It was withdrawn."),
            None if !self.earlier.is_empty() => format!(
                "Reworded on {since}, and set against its last wording{counted_as}. No controlled comparison."
            ),
            None if self.assessment.without.sessions == 0 => format!(
                "Measured since {since}{counted_as}. There is no baseline, but importing your earlier sessions may give one."
            ),
            None => format!(
                "The sessions since {since} are compared with those from {} until then{counted_as}. No controlled comparison.",
                self.baseline_from.date()
            ),
        }
    }

    /// What its verdict rests on, a few sentences at a time.
    pub fn verdict_in_words(&self) -> Vec<String> {
        let mut lines = vec![figures(&self.assessment)];
        match self.explanation.is_empty() {
            true => lines.push(self.method()),
            false => lines.extend(self.explanation.iter().cloned()),
        }
        lines.extend(
            self.earlier.iter().map(|it| format!("An earlier wording: {}. {}", it.verdict, figures(it))),
        );
        if self.assessment.unconfirmed > 0 {
            let corrections = counted(self.assessment.unconfirmed, "correction");
            lines.push(format!("{corrections} still to confirm: run `/skill-evo evolve`."));
        }
        lines
    }

    /// The statistics and the score, for those who ask.
    pub fn details(&self) -> Vec<String> {
        let Tally { loaded, kept, broken, caught, .. } = self.tally;
        let score = self.score.as_ref().map(|score| {
            format!("Sessions while in force: loaded {loaded}, kept {kept}, broken {broken}, caught {caught}. Score {} of 100.", score.total)
        });
        self.statistics().into_iter().chain(score).collect()
    }

    fn statistics(&self) -> Option<String> {
        let (welch, e_value) = (self.assessment.welch?, self.assessment.e_value);
        let e_value = if e_value > 1_000.0 { "over 1,000".into() } else { format!("{e_value:.1}") };
        let p = if welch.p < 0.001 { "< 0.001".into() } else { format!("{:.3}", welch.p) };
        let [low, high] = self.assessment.interval?;
        Some(format!(
            "Change {:+} points ({low:+} to {high:+}); e-value {e_value}; Welch's t {:.2} (df {:.0}, p {p}); Cohen's d {:.2}.",
            self.assessment.difference?, welch.t, welch.df, welch.cohens_d
        ))
    }
}
