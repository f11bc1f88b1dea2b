//! What is seen of a rule, and what follows from it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Conversation, Lesson, ProposalId, RuleId, Time};

/// One rule met one call, or one finish.
#[derive(Clone, Debug, PartialEq)]
pub struct Occasion {
    pub conversation: Conversation,
    /// The id of the call's event. For a moment, this and `at` are those of the turn's first event.
    pub call: String,
    pub at: Time,
    pub fate: Fate,
    /// The hash of the check that judged it. Absent where only a hook could see the breach, since no
    /// session from before the check could have shown such a one.
    pub check: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Fate {
    Kept,
    Broken,
    /// The check denied it, or the user said no when asked.
    Stopped,
    /// The user said yes when asked.
    Approved,
    Waived,
    /// The user was asked, and their answer is not on record.
    Asked,
    /// The session's first cue for a rule that is not always loaded: its skill, a path or a topic.
    Cued,
    /// Its moment came, and Claude did it before it finished.
    Done,
    /// Claude was sent back, and then did it or, for a rule that takes judgement, did more work.
    Prompted,
    /// Claude was sent back, and did not do it.
    Declined,
    /// Claude finished without it, and was not sent back.
    Missed,
    /// Its moment came, and it was for Claude to judge or to offer.
    Raised,
}

impl Fate {
    /// Whether it is the end of a moment, and not of a check.
    pub fn is_of_moment(self) -> bool {
        matches!(self, Self::Done | Self::Prompted | Self::Declined | Self::Missed | Self::Raised)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Side {
    pub sessions: u32,
    pub breached: u32,
}

impl Side {
    pub fn kept(self) -> u32 {
        self.sessions - self.breached
    }

    pub fn rate(self) -> Option<f64> {
        (self.sessions > 0).then(|| f64::from(self.breached) / f64::from(self.sessions))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Helped,
    Hurt,
    #[serde(rename = "no effect")]
    #[strum(serialize = "no effect")]
    NoEffect,
    #[serde(rename = "not enough evidence")]
    #[strum(serialize = "not enough evidence")]
    NotEnoughEvidence,
    #[serde(rename = "never exposed")]
    #[strum(serialize = "never exposed")]
    NeverExposed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Welch {
    pub t: f64,
    pub df: f64,
    /// Two-sided.
    pub p: f64,
    pub cohens_d: f64,
}

/// A verdict, with the figures behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assessment {
    pub verdict: Verdict,
    /// Whether chance chose the sides. Otherwise they are before and after.
    pub controlled: bool,
    pub without: Side,
    pub with: Side,
    /// The sessions with it in which its subject did not come up. Only a trial counts them above.
    pub quiet: u32,
    /// The change in the breach rate, in points. Below 0 is better.
    pub difference: Option<i32>,
    pub interval: Option<[i32; 2]>,
    pub e_value: f64,
    pub welch: Option<Welch>,
}

/// The terms of a trial. They are fixed when it starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialTerms {
    /// The share of sessions that get the change.
    pub split: f64,
    pub significance: f64,
    pub apply_gain: f64,
    pub withdraw_loss: f64,
}

impl Default for TrialTerms {
    fn default() -> Self {
        Self { split: 0.5, significance: 0.05, apply_gain: 0.1, withdraw_loss: 0.05 }
    }
}

/// A proposal that hooks deliver to some sessions and not to others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub proposal: ProposalId,
    pub rule: RuleId,
    pub checkout: PathBuf,
    /// The branch on which it began, and where it lands if it wins.
    #[serde(default)]
    pub branch: Option<String>,
    pub started: Time,
    pub terms: TrialTerms,
    /// The lesson as it would be, which says how a breach is recognised.
    pub lesson: Lesson,
    /// What the chosen sessions are told.
    pub variant: String,
}

impl Trial {
    /// Its name among lessons. A second trial of one proposal starts afresh.
    pub fn name(&self) -> String {
        format!("trial/{}/{}", self.proposal, self.started.0)
    }

    /// A hash stands in for a coin, so that a session keeps its side through restarts.
    pub fn chooses(&self, session: &str) -> bool {
        let [a, b, ..] = crate::text::digest(&[&self.name(), session]);
        f64::from(u16::from_be_bytes([a, b])) / 65_536.0 < self.terms.split
    }
}
