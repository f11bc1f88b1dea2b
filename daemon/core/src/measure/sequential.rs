//! A test of two breach rates that stays valid however often it is read.
//!
//! For any true pair of rates, the ratio of a fixed mixture's likelihood to theirs is a martingale, so it
//! ever reaches 1/α with a chance of at most α (Ville's inequality). A difference is ruled out once every
//! pair with that difference has reached it. What is left is a confidence sequence.

use statrs::function::beta::ln_beta;

use crate::model::Side;

/// The mixture's share that knows nothing of the rates. It finds any effect in the end.
const FLAT_SHARE: f64 = 0.2;
/// The rest bets on large effects, which are all that one person's sessions can show soon.
const SHIFTS: [f64; 6] = [-0.7, -0.5, -0.3, 0.3, 0.5, 0.7];
const GRID: u32 = 200;

#[derive(Clone, Copy)]
pub struct Table {
    pub without: Side,
    pub with: Side,
}

fn log_likelihood(side: Side, rate: f64) -> f64 {
    f64::from(side.breached) * rate.ln() + f64::from(side.kept()) * (1.0 - rate).ln()
}

impl Table {
    /// The rate with the change, less the rate without it.
    pub fn difference(self) -> Option<f64> {
        Some(self.with.rate()? - self.without.rate()?)
    }

    pub fn rules_out(self, difference: f64, alpha: f64) -> bool {
        self.difference().is_some() && self.e_values(difference).all(|e_value| e_value >= 1.0 / alpha)
    }

    /// The evidence against no difference.
    pub fn e_value(self) -> f64 {
        self.e_values(0.0).fold(1e12, f64::min)
    }

    /// One for each pair of rates that differ so. The likeliest pair comes first, as it mostly settles it.
    fn e_values(self, difference: f64) -> impl Iterator<Item = f64> {
        let Self { without, with } = self;
        let flat: f64 = [without, with]
            .iter()
            .map(|it| ln_beta(f64::from(it.breached + 1), f64::from(it.kept() + 1)))
            .sum();
        let (lowest, highest) = ((-difference).max(0.0) + 1e-9, (1.0 - difference).min(1.0) - 1e-9);
        let pooled = (f64::from(without.breached + with.breached) - difference * f64::from(with.sessions))
            / f64::from((without.sessions + with.sessions).max(1));
        let grid =
            (0..=GRID).map(move |step| lowest + (highest - lowest) * f64::from(step) / f64::from(GRID));
        [pooled.max(lowest).min(highest)].into_iter().chain(grid).map(move |rate| {
            let other = rate + difference;
            let at = |shift: f64| log_likelihood(without, rate - shift) + log_likelihood(with, other + shift);
            let (null, room) = (at(0.0), rate.min(1.0 - rate).min(other).min(1.0 - other));
            let shifted: f64 = SHIFTS.iter().map(|shift| (at(shift * room) - null).exp()).sum();
            FLAT_SHARE * (flat - null).exp() + (1.0 - FLAT_SHARE) * shifted / SHIFTS.len() as f64
        })
    }

    /// The lowest and the highest difference, in points, that is not ruled out.
    pub fn interval(self, alpha: f64) -> Option<[i32; 2]> {
        let estimate = (self.difference()? * 100.0).round() as i32;
        Some([-100, 100].map(|limit: i32| {
            let is_out = |points: i32| self.rules_out(f64::from(points.clamp(-99, 99)) / 100.0, alpha);
            let (mut inside, mut outside) = (estimate, limit + limit.signum());
            while (outside - inside).abs() > 1 {
                let middle = (inside + outside) / 2;
                *(if is_out(middle) { &mut outside } else { &mut inside }) = middle;
            }
            inside
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(without: (u32, u32), with: (u32, u32)) -> Table {
        let side = |(breached, sessions)| Side { breached, sessions };
        Table { without: side(without), with: side(with) }
    }

    /// The defining property, summed exactly over every outcome of 12 sessions a side.
    #[test]
    fn with_no_effect_the_e_value_averages_at_most_one() {
        use statrs::distribution::{Binomial, Discrete};
        for rate in [0.03, 0.31, 0.5, 0.87] {
            let chance = |breached: u32| Binomial::new(rate, 12).unwrap().pmf(breached.into());
            let outcomes = (0..=12).flat_map(|a| (0..=12).map(move |b| (a, b)));
            let mean: f64 =
                outcomes.map(|(a, b)| chance(a) * chance(b) * table((a, 12), (b, 12)).e_value()).sum();
            assert!(mean <= 1.0, "{rate}: {mean}");
        }
    }

    #[test]
    fn the_interval_holds_the_estimate_and_narrows_with_more_sessions() {
        let [few, many] = [1, 10]
            .map(|times| table((18 * times, 30 * times), (3 * times, 30 * times)).interval(0.05).unwrap());
        assert!(
            few[0] < many[0] && many[0] < -50 && -50 < many[1] && many[1] < few[1] && few[1] < 0,
            "{few:?} {many:?}"
        );
        assert_eq!(table((1, 1), (0, 1)).interval(0.05).map(|it| it[0]), Some(-100));
        assert_eq!(table((3, 5), (0, 0)).interval(0.05), None);
    }
}
