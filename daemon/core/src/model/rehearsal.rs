//! What came of replaying a rule's moments with and without it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Stamp;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rehearsal {
    pub at: Stamp,
    pub moments: u32,
    pub without: RehearsedSide,
    pub with: RehearsedSide,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RehearsedSide {
    pub runs: u32,
    /// Absent where the rule has no check to judge the runs.
    pub breaches: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RehearsalOutcome {
    Held,
    Failed,
    /// The mistake came back on neither side.
    NothingShown,
    Unjudged,
}

impl Rehearsal {
    pub fn outcome(&self) -> RehearsalOutcome {
        match self.without.breaches.zip(self.with.breaches) {
            None => RehearsalOutcome::Unjudged,
            Some((0, 0)) => RehearsalOutcome::NothingShown,
            Some((_, 0)) => RehearsalOutcome::Held,
            Some(_) => RehearsalOutcome::Failed,
        }
    }

    pub fn sentence(&self) -> String {
        let (day, Self { without, with, .. }) = (self.at.date(), self);
        let Some((before, after)) = without.breaches.zip(with.breaches) else {
            return format!(
                "Rehearsed on {day}, {} a side, with no check to judge by.",
                crate::text::counted(with.runs, "run")
            );
        };
        let caveat =
            if self.outcome() == RehearsalOutcome::NothingShown { ", which shows nothing" } else { "" };
        format!(
            "Rehearsed on {day}: broken in {before} of {} runs without it and {after} of {} with it{caveat}.",
            without.runs, with.runs
        )
    }
}
