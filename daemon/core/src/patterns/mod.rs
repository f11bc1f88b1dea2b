//! What recurs in runs, and what it is worth. This is a leaf: nothing else in the crate uses it.

mod fp_growth;
pub mod itemsets;
pub mod quality;
pub mod runs;
pub mod sequences;
pub mod standouts;
pub mod templates;
pub mod transfer;
pub mod weights;

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Stamp, Step};
use crate::patterns::quality::{Graded, SkillQuality};

const MIN_SUPPORT: f64 = 0.05;
const MIN_SESSIONS: usize = 3;
pub const MIN_CONFIDENCE: f64 = 0.6;
/// Of each kind of pattern, on each side.
const REPORTED: usize = 10;

/// The result of a project's analysis.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Insights {
    pub at: Stamp,
    pub window_days: u32,
    pub min_quality: f64,
    pub sessions: usize,
    pub runs: usize,
    pub skills: BTreeMap<String, SkillQuality>,
    /// The runs under no skill, to hold the skills against.
    pub without_skill: Option<SkillQuality>,
    pub good: Patterns,
    pub poor: Patterns,
    pub standouts: Vec<standouts::Standout>,
    pub templates: Vec<templates::Template>,
    pub weights: weights::Weights,
}

/// Those of the good runs, or of the poor ones.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Patterns {
    pub runs: usize,
    pub itemsets: Vec<Pattern>,
    pub rules: Vec<itemsets::Rule>,
    pub sequences: Vec<Pattern>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pattern {
    pub steps: Vec<Step>,
    pub runs: usize,
    pub sessions: usize,
    /// The share of all runs with these steps that are on this side.
    pub confidence: f64,
}

impl Pattern {
    /// Counts the runs that `holds`. Nothing, if too few sessions have them, or most are not on this side.
    fn counted(
        steps: Vec<Step>,
        side: &[&Graded],
        all: &[Graded],
        holds: fn(&[Step], &[Step]) -> bool,
    ) -> Option<Self> {
        let own: Vec<&str> =
            side.iter().filter(|it| holds(&it.run.steps, &steps)).map(|it| it.session).collect();
        let (sessions, anywhere) = (
            own.iter().collect::<HashSet<_>>().len(),
            all.iter().filter(|it| holds(&it.run.steps, &steps)).count(),
        );
        (sessions >= MIN_SESSIONS && 2 * own.len() >= anywhere).then(|| Self {
            runs: own.len(),
            sessions,
            confidence: crate::text::rounded(own.len() as f64 / anywhere as f64),
            steps,
        })
    }
}

pub fn names(steps: &[Step], between: &str) -> String {
    steps.iter().map(Step::name).collect::<Vec<_>>().join(between)
}

pub fn mine(side: &[&Graded], all: &[Graded]) -> Patterns {
    let min_runs = ((side.len() as f64 * MIN_SUPPORT).ceil() as usize).max(MIN_SESSIONS);
    let (itemsets, rules) = itemsets::mine(side, all, min_runs);
    Patterns { runs: side.len(), itemsets, rules, sequences: sequences::mine(side, all, min_runs) }
}
