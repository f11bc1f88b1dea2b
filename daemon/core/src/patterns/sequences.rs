//! Steps that follow one another.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{Pattern, REPORTED};
use crate::model::Step;
use crate::patterns::quality::Graded;

const LONGEST: usize = 8;

pub fn is_within(done: &[Step], wanted: &[Step]) -> bool {
    done.windows(wanted.len()).any(|window| window == wanted)
}

pub fn mine(side: &[&Graded], all: &[Graded], min_runs: usize) -> Vec<Pattern> {
    let mut frequent = HashMap::<&[Step], usize>::new();
    for length in 1..=LONGEST {
        let mut counts = HashMap::<&[Step], usize>::new();
        for run in side {
            // Only what begins with a frequent sequence can be one.
            let windows = run
                .run
                .steps
                .windows(length)
                .filter(|window| length == 1 || frequent.contains_key(&window[..length - 1]));
            windows
                .collect::<HashSet<_>>()
                .into_iter()
                .for_each(|window| *counts.entry(window).or_default() += 1);
        }
        frequent.extend(counts.into_iter().filter(|(_, count)| *count >= min_runs));
    }
    let parts = frequent
        .iter()
        .flat_map(|(whole, count)| [(&whole[1..], *count), (&whole[..whole.len() - 1], *count)]);
    let absorbed: HashSet<(&[Step], usize)> = parts.collect();
    let mut closed: Vec<(&[Step], usize)> =
        frequent.into_iter().filter(|found| found.0.len() > 1 && !absorbed.contains(found)).collect();
    // Reading and editing are in every run; commands and skills are what tells runs apart.
    let telling = |steps: &[Step]| {
        steps.iter().filter(|step| !matches!(step, Step::Tool(_))).collect::<HashSet<_>>().len()
    };
    closed.sort_by_key(|(steps, count)| (Reverse(count * telling(steps)), Reverse(*count), *steps));
    closed
        .into_iter()
        .take(10 * REPORTED)
        .filter_map(|(steps, _)| Pattern::counted(steps.to_vec(), side, all, is_within))
        .take(REPORTED)
        .collect()
}
