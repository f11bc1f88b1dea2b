//! From observations to a verdict, reading each doubt against the verdict that it would favour.

use super::sequential::Table;
use super::welch;
use crate::model::{Assessment, Conduct, Observation, Side, Verdict};
use crate::text::{counted, rounded};

pub const BASELINE_DAYS: u32 = 60;
/// A difference within this is no effect.
const NEGLIGIBLE: f64 = 0.15;
/// So many breaches in a row, just before a lesson, are taken to be its cause even if it cites none.
const FOUNDING_RUN: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    side: Side,
    unconfirmed: u32,
}

impl Counts {
    pub fn add(&mut self, conduct: Conduct) {
        self.side.sessions += 1;
        self.side.breached += u32::from(conduct == Conduct::Breached);
        self.unconfirmed += u32::from(conduct == Conduct::Unconfirmed);
    }

    fn of(observations: &[&Observation]) -> Self {
        let mut counts = Self::default();
        observations.iter().for_each(|it| counts.add(it.conduct));
        counts
    }

    fn at_worst(self) -> Side {
        Side { breached: self.side.breached + self.unconfirmed, ..self.side }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Comparison {
    pub without: Counts,
    pub with: Counts,
    /// The breaches that the lesson was born from. Nothing, in a trial.
    founding: Option<u32>,
}

impl Comparison {
    pub fn of_trial(without: &[&Observation], with: &[&Observation]) -> Self {
        Self { without: Counts::of(without), with: Counts::of(with), founding: None }
    }

    /// `before` is in order of time, and `cited` names the sessions of the lesson's evidence.
    pub fn over_time(before: &[&Observation], after: &[&Observation], cited: &[&str]) -> Self {
        let is_breach = |it: &&&Observation| it.conduct == Conduct::Breached;
        let run = before.iter().rev().take(FOUNDING_RUN).take_while(is_breach).count();
        let earlier = before[..before.len() - run]
            .iter()
            .filter(is_breach)
            .filter(|it| cited.contains(&it.session.as_str()));
        Self { founding: Some((run + earlier.count()) as u32), ..Self::of_trial(before, after) }
    }

    /// The reading that is kindest to the change, and the harshest.
    fn readings(self) -> [Table; 2] {
        let (Side { sessions, breached }, founding) = (self.without.side, self.founding.unwrap_or(0));
        let unflattering = Side { sessions: sessions - founding, breached: breached - founding };
        [
            Table { without: self.without.at_worst(), with: self.with.side },
            Table { without: unflattering, with: self.with.at_worst() },
        ]
    }

    fn as_counted(self) -> Table {
        Table { without: self.without.side, with: self.with.side }
    }

    pub fn difference(self) -> Option<f64> {
        self.as_counted().difference()
    }

    pub fn verdict(self, alpha: f64) -> Verdict {
        let [kindest, harshest] = self.readings();
        let is_below =
            |limit| harshest.difference().is_some_and(|it| it < limit) && harshest.rules_out(limit, alpha);
        let is_above =
            |limit| kindest.difference().is_some_and(|it| it > limit) && kindest.rules_out(limit, alpha);
        match () {
            _ if is_below(0.0) => Verdict::Helped,
            _ if is_above(0.0) => Verdict::Hurt,
            _ if is_below(NEGLIGIBLE) && is_above(-NEGLIGIBLE) => Verdict::NoEffect,
            _ => Verdict::NotEnoughEvidence,
        }
    }

    /// `was_loaded` also counts sessions that had no opportunity.
    pub fn assess(self, alpha: f64, was_loaded: bool) -> Assessment {
        let ([kindest, harshest], Table { without, with }) = (self.readings(), self.as_counted());
        let sample =
            |side: Side| (0..side.sessions).map(|index| f64::from(index < side.breached)).collect::<Vec<_>>();
        let interval = kindest
            .interval(alpha)
            .map(|[low, _]| [low, harshest.interval(alpha).map_or(100, |[_, high]| high)]);
        let deciding = if self.difference().is_some_and(|it| it > 0.0) { kindest } else { harshest };
        Assessment {
            verdict: if was_loaded || with.sessions > 0 {
                self.verdict(alpha)
            } else {
                Verdict::NeverExposed
            },
            controlled: self.founding.is_none(),
            without,
            with,
            unconfirmed: self.without.unconfirmed + self.with.unconfirmed,
            difference: self.difference().map(|it| (it * 100.0).round() as i32),
            interval,
            e_value: deciding.difference().map_or(1.0, |_| rounded(deciding.e_value())),
            welch: welch::test(&sample(with), &sample(without)),
        }
    }
}

/// The counts and the interval, in one sentence.
pub fn figures(assessment: &Assessment) -> String {
    let Assessment { without, with, controlled, .. } = assessment;
    if without.sessions + with.sessions == 0 {
        return "No session has had the opportunity to break it.".into();
    }
    let [first, second] = if *controlled { ["without it", "with it"] } else { ["before", "since"] };
    let change = assessment
        .difference
        .zip(assessment.interval)
        .map_or(String::new(), |(points, [low, high])| format!(": {points:+} points ({low:+} to {high:+})"));
    format!(
        "Broken in {} of {} {first} and {} of {} {second}{change}.",
        without.breached,
        counted(without.sessions, "session"),
        with.breached,
        with.sessions
    )
}

#[cfg(test)]
mod tests {
    use super::super::simulation::observed;
    use super::*;

    /// `x` is a breach, `?` is unconfirmed.
    fn verdict(before: &str, after: &str, cited: &[&str]) -> Verdict {
        let read = |marks: &str| -> Vec<Observation> {
            let conduct = |mark| match mark {
                'x' => Conduct::Breached,
                '?' => Conduct::Unconfirmed,
                _ => Conduct::Kept,
            };
            marks
                .chars()
                .enumerate()
                .map(|(index, mark)| Observation { session: index.to_string(), ..observed(conduct(mark)) })
                .collect()
        };
        let (before, after) = (read(before), read(after));
        Comparison::over_time(&Vec::from_iter(&before), &Vec::from_iter(&after), cited).verdict(0.05)
    }

    #[test]
    fn the_sessions_that_justified_a_lesson_are_never_its_proof() {
        let clean = ".".repeat(40);
        assert_eq!(verdict("xxxxx.", &clean, &[]), Verdict::Helped);
        assert_eq!(verdict("xxxxx.", &clean, &["0", "1", "2", "3", "4"]), Verdict::NotEnoughEvidence);
        assert_eq!(verdict("xxx", &clean, &[]), Verdict::NotEnoughEvidence);
    }

    #[test]
    fn an_unconfirmed_match_supports_no_verdict() {
        let [sure, unsure, clean] = ["x.x", "?.?", "..."].map(|marks| marks.repeat(10));
        assert_eq!(
            [verdict(&sure, &clean, &[]), verdict(&clean, &sure, &[])],
            [Verdict::Helped, Verdict::Hurt]
        );
        for (before, after) in [(&unsure, &clean), (&clean, &unsure), (&sure, &unsure)] {
            assert_eq!(verdict(before, after, &[]), Verdict::NotEnoughEvidence);
        }
    }

    #[test]
    fn no_effect_needs_an_interval_within_fifteen_points() {
        let same = |times| verdict(&"x....".repeat(times), &"x....".repeat(times), &[]);
        assert_eq!([same(6), same(60)], [Verdict::NotEnoughEvidence, Verdict::NoEffect]);
    }
}
