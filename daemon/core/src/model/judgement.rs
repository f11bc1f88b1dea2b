//! What Claude made of a statement about the project, and what that rests on.

use serde::{Deserialize, Serialize};

use super::Time;

/// A third of the statements that turn false show no change in their files, so each is read again now and then.
const GOOD_FOR_DAYS: u32 = 90;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub at: Time,
    pub truth: Truth,
    pub basis: Vec<Basis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Truth {
    /// It was written from its basis, and nobody else has read it yet.
    Cited,
    Confirmed,
    CannotTell,
    /// It says nothing that the code could bear out.
    Advice,
    Refuted(Refutation),
}

/// A file or a folder, as it was when the statement was judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub path: String,
    /// Of its contents. Without one, only its being there counts.
    pub digest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refutation {
    /// The false words, and those that would be right.
    pub old: String,
    pub new: String,
    pub why: String,
    pub proof: Proof,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Quote {
        file: String,
        text: String,
    },
    /// A name or a path that the project does not have.
    Absent(String),
}

impl Judgement {
    pub fn has_expired(&self, now: Time) -> bool {
        self.truth != Truth::Advice && self.at.plus_days(GOOD_FOR_DAYS) < now
    }
}

/// How a checkout's statements stand. Advice is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Tally {
    pub confirmed: usize,
    pub refuted: usize,
    pub cannot_tell: usize,
    pub due: usize,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let all = self.confirmed + self.refuted + self.cannot_tell + self.due;
        write!(out, "{} of {} confirmed", self.confirmed, crate::text::counted(all, "statement"))?;
        let others = [(self.refuted, "false"), (self.cannot_tell, "unclear"), (self.due, "due")];
        others
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, state)| write!(out, ", {count} {state}"))
    }
}
