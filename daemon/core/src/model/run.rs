//! One stretch of Claude's work: a turn, or the part of it under one skill.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub at: Time,
    pub skill: Option<String>,
    pub calls: u32,
    pub failures: u32,
    /// What was done, in order, without direct repeats.
    pub steps: Vec<Step>,
    pub ending: Option<Ending>,
    /// Without reads from the cache. Known only from a transcript.
    pub tokens: Option<u32>,
    pub made: Vec<Made>,
    pub corrected: bool,
    pub praised: bool,
    /// The most that the user changed of a file afterwards, in percent.
    pub rewritten: Option<u8>,
    /// From 1 to 5.
    pub rating: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Tool(String),
    /// A command's opening words.
    Command(String),
    Skill(String),
}

impl Step {
    pub fn name(&self) -> &str {
        let (Self::Tool(name) | Self::Command(name) | Self::Skill(name)) = self;
        name
    }

    pub fn command(&self) -> Option<&str> {
        matches!(self, Self::Command(_)).then(|| self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    /// Claude replied, but its last command had failed.
    LeftFailing,
    /// The user interrupted it, or turned down its last call.
    Stopped,
}

/// A new file, with `{{name}}` where its own name stood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Made {
    pub path: String,
    pub text: String,
}

/// A value for each of the five sides of a run's quality.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dimensions<T> {
    pub efficiency: T,
    pub tool_diversity: T,
    pub error_rate: T,
    pub completeness: T,
    pub token_efficiency: T,
}

impl<T> Dimensions<T> {
    pub fn from_array(
        [efficiency, tool_diversity, error_rate, completeness, token_efficiency]: [T; 5],
    ) -> Self {
        Self { efficiency, tool_diversity, error_rate, completeness, token_efficiency }
    }

    pub fn into_array(self) -> [T; 5] {
        [self.efficiency, self.tool_diversity, self.error_rate, self.completeness, self.token_efficiency]
    }
}
