//! How well each skill, tool and lesson has served lately. 1 is no opinion.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Time;
use crate::text::rounded;

const HALF_LIFE_DAYS: f64 = 60.0;
/// The share that the earlier weight keeps.
const SMOOTHING: f64 = 0.3;
const BOUNDS: (f64, f64) = (0.1, 10.0);

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Weights {
    pub skills: WeightTable,
    pub tools: WeightTable,
    pub lessons: WeightTable,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct WeightTable(pub BTreeMap<String, Weight>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Weight {
    pub weight: f64,
    /// What it was at the end of the last day with an analysis.
    pub previous: f64,
    pub uses: usize,
}

impl WeightTable {
    pub fn of(&self, name: &str) -> f64 {
        self.0.get(name).map_or(1.0, |it| it.weight)
    }

    /// Each use has a merit from 0 to 1. The weight moves once a day, however often this is called.
    pub fn updated<'a>(
        &self,
        uses: impl Iterator<Item = (&'a str, Time, f64)>,
        now: Time,
        is_new_day: bool,
    ) -> Self {
        let mut sums = BTreeMap::<&str, (f64, f64, usize)>::new();
        for (name, at, merit) in uses {
            let recency = 0.5_f64.powf(now.days_since(at).max(0.0) / HALF_LIFE_DAYS);
            let (good, bad, count) = sums.entry(name).or_default();
            (*good, *bad, *count) = (*good + recency * merit, *bad + recency * (1.0 - merit), *count + 1);
        }
        let weight = |(name, (good, bad, uses)): (&str, (f64, f64, usize))| {
            let previous =
                self.0.get(name).map_or(1.0, |it| if is_new_day { it.weight } else { it.previous });
            let odds = ((1.0 + good) / (1.0 + bad)).clamp(BOUNDS.0, BOUNDS.1);
            (
                name.to_owned(),
                Weight { weight: rounded((1.0 - SMOOTHING) * odds + SMOOTHING * previous), previous, uses },
            )
        };
        Self(sums.into_iter().map(weight).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_decays_is_smoothed_once_a_day_and_stays_in_bounds() {
        let now = Time(0).plus_days(60);
        let uses = || {
            [("new", now, 1.0), ("old", Time(0), 1.0)]
                .into_iter()
                .chain([("best", now, 1.0), ("worst", now, 0.0)].repeat(500))
        };
        let first = WeightTable::default().updated(uses(), now, true);
        assert_eq!(["new", "old", "unused"].map(|name| first.of(name)), [1.7, 1.35, 1.0]);
        assert_eq!(
            [false, true].map(|is_new_day| first.updated(uses(), now, is_new_day).of("new")),
            [1.7, 1.91]
        );
        let settled = (0..20).fold(first, |table, _| table.updated(uses(), now, true));
        assert_eq!(["best", "worst"].map(|name| settled.of(name)), [10.0, 0.1]);
    }
}
