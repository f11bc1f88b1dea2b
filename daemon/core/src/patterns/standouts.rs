//! The steps after which the user objects more or less often than chance explains.
//!
//! A long run holds more steps and draws more objections, so runs are compared only with others of
//! about their length (the Cochran-Mantel-Haenszel test).

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc;

use crate::model::Step;
use crate::patterns::quality::Graded;
use crate::text::rounded;

const MIN_RUNS: usize = 10;
/// With fewer in all, finding nothing says nothing.
pub const TELLING_RUNS: usize = 5 * MIN_RUNS;
/// For all the steps of a project together. It is strict because the runs of a session are not independent.
const SIGNIFICANCE: f64 = 0.01;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Standout {
    pub step: Step,
    pub runs: usize,
    /// Those that the user corrected, stopped, rewrote or marked down.
    pub objections: usize,
    /// Among as many runs of the same lengths.
    pub expected: f64,
}

/// The most certain first.
pub fn find(all: &[Graded]) -> Vec<Standout> {
    let mut by_step = BTreeMap::<&Step, Vec<&Graded>>::new();
    for graded in all {
        for step in
            BTreeSet::from_iter(&graded.run.steps).into_iter().filter(|it| !matches!(it, Step::Tool(_)))
        {
            by_step.entry(step).or_default().push(graded);
        }
    }
    by_step.retain(|_, runs| {
        runs.len() >= MIN_RUNS
            && BTreeSet::from_iter(runs.iter().map(|it| it.session)).len() >= super::MIN_SESSIONS
    });
    let usual = by_length(all.iter());
    let mut tested: Vec<(f64, Standout)> =
        by_step.iter().map(|(step, runs)| test(step, runs, &usual)).collect();
    tested.retain(|(p, _)| *p < SIGNIFICANCE / by_step.len() as f64);
    tested.sort_by(|a, b| a.0.total_cmp(&b.0));
    tested.into_iter().map(|(_, standout)| standout).collect()
}

#[derive(Clone, Copy, Default)]
struct Count {
    runs: f64,
    objections: f64,
}

/// By the power of two of a run's calls.
fn by_length<'r>(runs: impl Iterator<Item = &'r Graded<'r>>) -> BTreeMap<u32, Count> {
    let mut counts = BTreeMap::<u32, Count>::new();
    for graded in runs {
        let count = counts.entry(graded.run.calls.max(1).ilog2()).or_default();
        count.runs += 1.0;
        count.objections += f64::from(graded.displeased());
    }
    counts
}

/// Gives the two-sided p-value.
fn test(step: &Step, runs: &[&Graded], usual: &BTreeMap<u32, Count>) -> (f64, Standout) {
    let (mut expected, mut variance) = (0.0, 0.0);
    for (length, own) in by_length(runs.iter().copied()) {
        let all = usual[&length];
        let rate = all.objections / all.runs;
        expected += own.runs * rate;
        variance += own.runs * rate * (1.0 - rate) * (all.runs - own.runs) / (all.runs - 1.0).max(1.0);
    }
    let objections = runs.iter().filter(|it| it.displeased()).count();
    let excess = (objections as f64 - expected).abs() - 0.5;
    let p = if excess > 0.0 && variance > 0.0 { erfc(excess / (2.0 * variance).sqrt()) } else { 1.0 };
    (p, Standout { step: step.clone(), runs: runs.len(), objections, expected: rounded(expected) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Run;

    /// Of 400 runs, each with one of ten commands. `make` gives a run's calls and whether it was corrected.
    fn found(make: impl Fn(usize, &mut fastrand::Rng) -> (u32, bool)) -> Vec<String> {
        let mut random = fastrand::Rng::with_seed(1);
        let run = |index: usize| {
            let (calls, corrected) = make(index % 10, &mut random);
            let steps = vec![Step::Command(format!("command {}", index % 10))];
            (format!("session {}", index / 8), Run { calls, corrected, steps, ..Run::default() })
        };
        let runs: Vec<_> = (0..400).map(run).collect();
        let graded: Vec<_> = runs
            .iter()
            .map(|(session, run)| Graded { session, run, dimensions: [None; 5], quality: None })
            .collect();
        find(&graded).iter().map(|it| it.step.name().into()).collect()
    }

    #[test]
    fn only_a_real_difference_stands_out() {
        assert!(found(|_, random| (5, random.f64() < 0.2)).is_empty());
        assert_eq!(
            found(|command, random| (5, random.f64() < if command == 3 { 0.7 } else { 0.2 })),
            ["command 3"]
        );
    }

    #[test]
    fn a_step_of_long_runs_is_not_blamed_for_their_length() {
        assert!(
            found(|command, random| if command < 2 {
                (50, random.f64() < 0.7)
            } else {
                (3, random.f64() < 0.1)
            })
            .is_empty()
        );
    }
}
