//! From observations to a verdict, reading each doubt against the verdict that it would favour.

use super::sequential::Table;
use super::welch;
use crate::model::{Assessment, Fate, Side, Time, Verdict};
use crate::text::rounded;

pub const BASELINE_DAYS: u32 = 60;
/// A difference within this is no effect.
const NEGLIGIBLE: f64 = 0.15;
/// So many breaches in a row, just before a lesson, are taken to be its cause even if it cites none.
const FOUNDING_RUN: usize = 3;

/// How one session went for one rule.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// When the session began.
    pub at: Time,
    /// The wording that it had loaded in time.
    pub wording: Option<String>,
    pub conduct: Conduct,
    /// Whether the user corrected Claude on anything in it.
    pub was_corrected: bool,
    /// Something in it is linked to the rule, so the rule may have come from it.
    pub is_linked: bool,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conduct {
    /// No call was about the rule.
    Quiet,
    #[default]
    Kept,
    /// A call fitted the check, and the user let it through. That is no breach, and no proof of help either.
    Excused,
    Breached,
}

impl Conduct {
    pub fn of(fate: Fate) -> Self {
        match fate {
            Fate::Cued | Fate::Done | Fate::Prompted | Fate::Declined | Fate::Missed | Fate::Raised => {
                Self::Quiet
            }
            Fate::Kept => Self::Kept,
            Fate::Approved | Fate::Waived | Fate::Asked => Self::Excused,
            Fate::Broken | Fate::Stopped => Self::Breached,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// The sessions in which the subject came up.
    side: Side,
    quiet: u32,
    excused: u32,
    /// The breaches that the rule was born from.
    founding: u32,
}

impl Counts {
    pub fn add(&mut self, conduct: Conduct) {
        self.quiet += u32::from(conduct == Conduct::Quiet);
        self.side.sessions += u32::from(conduct != Conduct::Quiet);
        self.side.breached += u32::from(conduct == Conduct::Breached);
        self.excused += u32::from(conduct == Conduct::Excused);
    }

    fn of(observations: &[&Observation], is_founding: impl Fn(usize) -> bool) -> Self {
        let mut counts = Self::default();
        for (place, it) in observations.iter().enumerate() {
            counts.add(it.conduct);
            counts.founding += u32::from(it.conduct == Conduct::Breached && is_founding(place));
        }
        counts
    }

    fn at_worst(self) -> Side {
        Side { breached: self.side.breached + self.excused, ..self.side }
    }

    fn at_best(self) -> Side {
        Side { sessions: self.side.sessions - self.founding, breached: self.side.breached - self.founding }
    }

    fn with_quiet_sessions(self) -> Self {
        Self { side: Side { sessions: self.side.sessions + self.quiet, ..self.side }, ..self }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Comparison {
    pub without: Counts,
    pub with: Counts,
    /// The sides are before and after. Otherwise chance chose them.
    is_over_time: bool,
}

impl Comparison {
    pub fn of_trial(sides: &[Vec<Observation>; 2]) -> Self {
        let [without, with] = sides.each_ref().map(|side| Counts::of(&Vec::from_iter(side), |_| false));
        Self { without, with, is_over_time: false }
    }

    /// `before` is in order of time.
    pub fn over_time(before: &[&Observation], after: &[&Observation]) -> Self {
        let occasions = before.iter().enumerate().rev().filter(|(_, it)| it.conduct != Conduct::Quiet);
        let run = occasions.take(FOUNDING_RUN).take_while(|(_, it)| it.conduct == Conduct::Breached);
        let run_start = run.last().map_or(before.len(), |(place, _)| place);
        let is_founding = |place: usize| place >= run_start || before[place].is_linked;
        Self {
            without: Counts::of(before, is_founding),
            with: Counts::of(after, |_| false),
            is_over_time: true,
        }
    }

    /// Whether both sides have had an occasion.
    pub fn can_be_judged(self) -> bool {
        self.without.side.sessions > 0 && self.with.side.sessions > 0
    }

    fn by_session(self) -> Self {
        Self { without: self.without.with_quiet_sessions(), with: self.with.with_quiet_sessions(), ..self }
    }

    /// Chance gives both sides of a trial the same work, and the rule may itself change what comes up.
    fn as_judged(self) -> Self {
        if self.is_over_time { self } else { self.by_session() }
    }

    /// The reading that is kindest to the change, and the harshest.
    fn readings(self) -> [Table; 2] {
        [
            Table { without: self.without.at_worst(), with: self.with.at_best() },
            Table { without: self.without.at_best(), with: self.with.at_worst() },
        ]
    }

    fn as_counted(self) -> Table {
        let Self { without, with, .. } = self.as_judged();
        Table { without: without.side, with: with.side }
    }

    pub fn difference(self) -> Option<f64> {
        self.as_counted().difference()
    }

    /// Over time the work changes too, so a verdict must hold both for each occasion and for each session.
    pub fn verdict(self, alpha: f64) -> Verdict {
        let verdict = self.as_judged().test(alpha);
        let has_other_reading = self.is_over_time && self.without.quiet + self.with.quiet > 0;
        match verdict != Verdict::NotEnoughEvidence
            && has_other_reading
            && self.by_session().test(alpha) != verdict
        {
            true => Verdict::NotEnoughEvidence,
            false => verdict,
        }
    }

    fn test(self, alpha: f64) -> Verdict {
        let [kindest, harshest] = self.readings();
        let is_below =
            |limit| harshest.difference().is_some_and(|it| it < limit) && harshest.rules_out(limit, alpha);
        let is_above =
            |limit| kindest.difference().is_some_and(|it| it > limit) && kindest.rules_out(limit, alpha);
        // A rare mistake cannot fall by many points, however well the rule works.
        let worthwhile_fall = NEGLIGIBLE.min(harshest.without.rate().unwrap_or(0.0) / 2.0);
        match () {
            _ if is_below(0.0) => Verdict::Helped,
            _ if is_above(0.0) => Verdict::Hurt,
            _ if worthwhile_fall > 0.0 && is_below(NEGLIGIBLE) && is_above(-worthwhile_fall) => {
                Verdict::NoEffect
            }
            _ => Verdict::NotEnoughEvidence,
        }
    }

    /// `was_loaded` also counts sessions that had no opportunity.
    pub fn assess(self, alpha: f64, was_loaded: bool) -> Assessment {
        let [kindest, harshest] = self.as_judged().readings();
        let Table { without, with } = self.as_counted();
        let sample =
            |side: Side| (0..side.sessions).map(|index| f64::from(index < side.breached)).collect::<Vec<_>>();
        let interval = self.difference().map(|_| {
            [
                kindest.interval(alpha).map_or(-100, |[low, _]| low),
                harshest.interval(alpha).map_or(100, |[_, high]| high),
            ]
        });
        let deciding = if self.difference().is_some_and(|it| it > 0.0) { kindest } else { harshest };
        let is_exposed = was_loaded || with.sessions + self.with.quiet > 0;
        Assessment {
            verdict: if is_exposed { self.verdict(alpha) } else { Verdict::NeverExposed },
            controlled: !self.is_over_time,
            without,
            with,
            quiet: self.with.quiet,
            difference: self.difference().map(|it| (it * 100.0).round() as i32),
            interval,
            e_value: deciding.difference().map_or(1.0, |_| rounded(deciding.e_value())),
            welch: welch::test(&sample(with), &sample(without)),
        }
    }
}

/// The level for each of several lessons, so that the chance of any false verdict among them stays `alpha`.
pub fn shared_alpha(alpha: f64, comparisons: impl Iterator<Item = Comparison>) -> f64 {
    alpha / comparisons.filter(|it| it.can_be_judged()).count().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::super::simulation::observed;
    use super::*;

    /// `x` is a breach, `?` is excused, and a space is a session in which the subject did not come up.
    fn verdict(before: &str, after: &str, cited: &[usize]) -> Verdict {
        let read = |marks: &str| -> Vec<Observation> {
            let conduct = |mark| match mark {
                'x' => Conduct::Breached,
                '?' => Conduct::Excused,
                ' ' => Conduct::Quiet,
                _ => Conduct::Kept,
            };
            marks
                .chars()
                .enumerate()
                .map(|(index, mark)| Observation {
                    is_linked: cited.contains(&index),
                    ..observed(conduct(mark))
                })
                .collect()
        };
        let (before, after) = (read(before), read(after));
        Comparison::over_time(&Vec::from_iter(&before), &Vec::from_iter(&after)).verdict(0.05)
    }

    #[test]
    fn the_sessions_that_justified_a_lesson_are_never_its_proof() {
        let clean = ".".repeat(40);
        assert_eq!(verdict("xxxxx.", &clean, &[]), Verdict::Helped);
        assert_eq!(verdict("xxxxx.", &clean, &[0, 1, 2, 3, 4]), Verdict::NotEnoughEvidence);
        assert_eq!(verdict("xxx", &clean, &[]), Verdict::NotEnoughEvidence);
    }

    #[test]
    fn an_excused_call_supports_no_verdict() {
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
    fn no_effect_needs_a_mistake_that_was_common_enough_to_fall_and_did_not() {
        let same = |pattern: &str, times| verdict(&pattern.repeat(times), &pattern.repeat(times), &[]);
        assert_eq!([same("x.", 6), same("x.", 200)], [Verdict::NotEnoughEvidence, Verdict::NoEffect]);
        let once = format!("x{}", ".".repeat(119));
        assert_eq!(verdict(&once, &".".repeat(170), &[]), Verdict::NotEnoughEvidence);
    }

    #[test]
    fn a_rare_mistake_is_never_called_no_effect() {
        for rest in [".", " "] {
            assert_eq!(
                verdict(&format!("x{}", rest.repeat(119)), &rest.repeat(170), &[]),
                Verdict::NotEnoughEvidence
            );
        }
    }

    #[test]
    fn a_subject_that_stops_coming_up_proves_nothing() {
        let before = "x.".repeat(20);
        assert_eq!(verdict(&before, &" ".repeat(100), &[]), Verdict::NotEnoughEvidence);
        assert_eq!(verdict(&before, &"x.        ".repeat(10), &[]), Verdict::NotEnoughEvidence);
        assert_eq!(verdict(&before, &". ".repeat(40), &[]), Verdict::Helped);
    }
}
