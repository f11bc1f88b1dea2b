//! The quality of a run: how it was carried out, and what came of it.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::measure::{blend, mean};
use crate::model::{Dimensions, Ending, Run, Time};

pub const WEIGHTS: [f64; 5] = [0.25, 0.2, 0.25, 0.15, 0.15];
/// With fewer runs than this, nothing is usual for a skill yet.
const HISTORY: usize = 3;
const POOR: f64 = 0.6;

/// A run with its session and its marks, each from 0 to 1.
pub struct Graded<'a> {
    pub session: &'a str,
    pub run: &'a Run,
    pub dimensions: [Option<f64>; 5],
    pub quality: Option<f64>,
}

impl Graded<'_> {
    /// The user corrected it, stopped it or rewrote half of it, or else gave it a low mark.
    pub fn displeased(&self) -> bool {
        let run = self.run;
        let objected = run.corrected || run.ending == Some(Ending::Stopped) || run.rewritten >= Some(50);
        run.rating.map_or(objected, |stars| stars <= 2)
    }

    /// From 0 to 1. However smoothly a run went, it is worth little if it had to be done again.
    fn outcome(&self) -> f64 {
        match self.run.rating {
            Some(stars) => f64::from(stars) / 5.0,
            None if self.displeased() => 0.2,
            None if self.run.ending == Some(Ending::LeftFailing) => 0.6,
            None => 1.0,
        }
    }

    /// By what happened alone, whatever is usual for its skill.
    pub fn went_badly(&self) -> bool {
        self.displeased() || self.run.ending == Some(Ending::LeftFailing)
    }

    pub fn is_good(&self, min_quality: f64) -> bool {
        self.quality.is_some_and(|it| it >= min_quality) && !self.is_poor()
    }

    pub fn is_poor(&self) -> bool {
        self.went_badly() || self.quality.is_some_and(|it| it < POOR)
    }

    /// Quality and the user's feedback in one figure, for weights.
    pub fn merit(&self) -> Option<f64> {
        let stated = self.run.rating.map(|stars| f64::from(stars - 1) / 4.0);
        let feedback = stated.or(self.displeased().then_some(0.0)).or(self.run.praised.then_some(1.0));
        blend([(self.quality, 0.5), (feedback, 0.5)])
    }
}

/// Calls, kinds of step, the share of calls that worked, how it ended, and tokens.
fn raw(run: &Run) -> [Option<f64>; 5] {
    let calls = (run.calls > 0).then_some(f64::from(run.calls));
    let ending = run.ending.map(|ending| match ending {
        Ending::Finished => 1.0,
        Ending::LeftFailing => 0.5,
        Ending::Stopped => 0.0,
    });
    let kinds = calls.map(|_| run.steps.iter().collect::<HashSet<_>>().len().max(1) as f64);
    [
        calls,
        kinds,
        calls.map(|calls| 1.0 - f64::from(run.failures) / calls),
        ending,
        run.tokens.map(|it| f64::from(it.max(1))),
    ]
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    (values.len() >= HISTORY).then(|| (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0)
}

pub fn grade<'a>(runs: &'a [(String, Run)], weights: Dimensions<f64>) -> Vec<Graded<'a>> {
    let mut histories = HashMap::<&Option<String>, [Vec<f64>; 5]>::new();
    for (_, run) in runs {
        histories
            .entry(&run.skill)
            .or_default()
            .iter_mut()
            .zip(raw(run))
            .for_each(|(history, value)| history.extend(value));
    }
    let medians: HashMap<_, _> =
        histories.into_iter().map(|(skill, history)| (skill, history.map(median))).collect();
    let graded = |(session, run): &'a (String, Run)| {
        let (own, usual) = (raw(run), medians[&run.skill]);
        let less_is_better = |index: usize| Some(usual[index]? / own[index]?);

        // Failing is bad even where it is usual. How much work is much depends on the skill.
        let ratios =
            [less_is_better(0), less_is_better(1).map(f64::recip), own[2], own[3], less_is_better(4)];
        let dimensions = ratios.map(|ratio| ratio.map(|it| it.min(1.0)));
        let graded = Graded { session, run, dimensions, quality: None };
        let execution = blend(dimensions.into_iter().zip(weights.into_array()));
        Graded { quality: execution.map(|it| it * graded.outcome()), ..graded }
    };
    runs.iter().map(graded).collect()
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkillQuality {
    pub runs: usize,
    /// Those that the user corrected, stopped, rewrote or marked down, or that ended on a failure.
    #[serde(default)]
    pub went_badly: usize,
    pub quality: Option<f64>,
    pub dimensions: Dimensions<Option<f64>>,
    pub feedback: Feedback,
    /// The quality of its last 30 runs, the oldest first.
    pub trend: Vec<f64>,
}

/// Counts of runs, and means.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Feedback {
    pub corrected: usize,
    pub interrupted: usize,
    pub praised: usize,
    pub rewritten_percent: Option<f64>,
    pub rating: Option<f64>,
}

pub fn summarise(runs: &[&Graded]) -> SkillQuality {
    let count = |holds: fn(&Run) -> bool| runs.iter().filter(|it| holds(it.run)).count();
    let mut dated: Vec<(Time, f64)> =
        runs.iter().filter_map(|it| Some((it.run.at, crate::text::rounded(it.quality?)))).collect();
    dated.sort_by_key(|(at, _)| *at);
    SkillQuality {
        runs: runs.len(),
        went_badly: runs.iter().filter(|it| it.went_badly()).count(),
        quality: mean(runs.iter().filter_map(|it| it.quality)),
        dimensions: Dimensions::from_array(std::array::from_fn(|index| {
            mean(runs.iter().filter_map(|it| it.dimensions[index]))
        })),
        feedback: Feedback {
            corrected: count(|run| run.corrected),
            interrupted: count(|run| run.ending == Some(Ending::Stopped)),
            praised: count(|run| run.praised),
            rewritten_percent: mean(runs.iter().filter_map(|it| it.run.rewritten.map(f64::from))),
            rating: mean(runs.iter().filter_map(|it| it.run.rating.map(f64::from))),
        },
        trend: dated[dated.len().saturating_sub(30)..].iter().map(|(_, quality)| *quality).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(skill: &str, calls: u32, failures: u32) -> (String, Run) {
        (
            String::new(),
            Run {
                skill: Some(skill.into()),
                calls,
                failures,
                ending: Some(Ending::Finished),
                ..Run::default()
            },
        )
    }

    #[test]
    fn a_run_is_held_against_its_own_skill_and_lacks_what_was_not_seen() {
        let runs = [run("a", 8, 2), run("a", 4, 0), run("a", 4, 0), run("b", 100, 0)];
        let graded = grade(&runs, Dimensions::from_array(WEIGHTS));
        assert_eq!(graded[0].dimensions, [Some(0.5), Some(1.0), Some(0.75), Some(1.0), None]);
        assert_eq!(graded[0].quality.map(crate::text::rounded), Some(0.779));
        assert_eq!(graded[3].dimensions, [None, None, Some(1.0), Some(1.0), None]);
    }

    #[test]
    fn a_skill_that_always_fails_or_is_always_corrected_is_not_good_for_being_steady() {
        let corrected = (String::new(), Run { corrected: true, ..run("corrected", 4, 0).1 });
        let runs: Vec<_> =
            [run("sound", 4, 0), run("failing", 4, 3), corrected].iter().cycle().take(15).cloned().collect();
        let graded = grade(&runs, Dimensions::from_array(WEIGHTS));
        let qualities: Vec<_> = graded[..3].iter().map(|it| it.quality.map(crate::text::rounded)).collect();
        assert_eq!(qualities, [Some(1.0), Some(0.779), Some(0.2)]);
    }
}
