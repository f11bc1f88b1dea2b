//! Steps that go together in a run, in any order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fp_growth::{self, Items, each};
use super::{MIN_CONFIDENCE, Pattern, REPORTED};
use crate::model::Step;
use crate::patterns::quality::Graded;
use crate::text::rounded;

const COMMONEST_STEPS: usize = 24;
const LONGEST: u32 = 5;

/// Runs with `given` mostly have `then` too.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub given: Vec<Step>,
    pub then: Step,
    pub runs: usize,
    pub confidence: f64,
}

pub fn mine(side: &[&Graded], all: &[Graded], min_runs: usize) -> (Vec<Pattern>, Vec<Rule>) {
    let mut counts = BTreeMap::<&Step, usize>::new();
    side.iter()
        .flat_map(|it| BTreeSet::from_iter(&it.run.steps))
        .for_each(|step| *counts.entry(step).or_default() += 1);
    let mut common: Vec<&Step> = counts.keys().copied().collect();
    common.sort_by_key(|step| Reverse(counts[step]));
    common.truncate(COMMONEST_STEPS);

    let bits = |run: &&Graded| {
        common
            .iter()
            .enumerate()
            .filter(|(_, step)| run.run.steps.contains(step))
            .map(|(place, _)| 1 << place)
            .sum()
    };
    let steps =
        |set: Items| each(set).map(|item| common[item.trailing_zeros() as usize].clone()).collect::<Vec<_>>();
    let frequent = fp_growth::frequent(&side.iter().map(bits).collect::<Vec<_>>(), min_runs, LONGEST);
    // A set says nothing of its own if a larger one is in just the same runs.
    let is_closed = |set: Items| each(!set).all(|item| frequent.get(&(set | item)) != frequent.get(&set));
    let mut sets: Vec<Items> =
        frequent.keys().copied().filter(|set| set.count_ones() > 1 && is_closed(*set)).collect();
    sets.sort_by_key(|set| Reverse(frequent[set] * set.count_ones() as usize));

    let holds = |done: &[Step], wanted: &[Step]| wanted.iter().all(|step| done.contains(step));
    let counted = |set: Items| Some((set, Pattern::counted(steps(set), side, all, holds)?));
    let (sets, itemsets): (Vec<Items>, Vec<Pattern>) =
        sets.into_iter().take(10 * REPORTED).filter_map(counted).take(REPORTED).unzip();
    let rule = |(set, item): (Items, Items)| {
        let confidence = frequent[&set] as f64 / frequent[&(set & !item)] as f64;
        (confidence >= MIN_CONFIDENCE).then(|| Rule {
            given: steps(set & !item),
            then: steps(item).remove(0),
            runs: frequent[&set],
            confidence: rounded(confidence),
        })
    };
    let mut rules: Vec<Rule> =
        sets.into_iter().flat_map(|set| each(set).map(move |item| (set, item))).filter_map(rule).collect();
    rules.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    rules.truncate(REPORTED);
    (itemsets, rules)
}
