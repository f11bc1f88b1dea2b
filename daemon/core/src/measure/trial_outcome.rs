//! What a trial's figures lead to, and how long it would take to get them.

use super::sequential::Table;
use super::verdict::{Comparison, Conduct, Observation};
use crate::model::{Side, Time, TrialTerms, Verdict};

pub const LONGEST_TRIAL_DAYS: u32 = 60;
/// A forecast supposes that the change ends five breaches in six.
const BREACHES_LEFT: f64 = 1.0 / 6.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conclusion {
    Apply,
    Withdraw,
    /// It makes no difference that could be shown, so it is the user's choice again.
    Return,
}

pub fn conclude(comparison: Comparison, terms: TrialTerms, is_overdue: bool) -> Option<Conclusion> {
    let difference = comparison.difference().unwrap_or(0.0);
    match comparison.verdict(terms.significance) {
        Verdict::Helped if -difference > terms.apply_gain => Some(Conclusion::Apply),
        Verdict::Hurt if difference > terms.withdraw_loss => Some(Conclusion::Withdraw),
        Verdict::NoEffect => Some(Conclusion::Return),
        _ => is_overdue.then_some(Conclusion::Return),
    }
}

/// The days to a verdict at the recent pace and breach rate. Nothing, if that is past the longest trial.
pub fn forecast(recent: &[Observation], terms: TrialTerms, now: Time) -> Option<u32> {
    let days = now.days_since(recent.iter().map(|it| it.at).min()?).max(7.0);
    let sessions = recent.len() as f64;
    let rate = recent.iter().filter(|it| it.conduct == Conduct::Breached).count() as f64 / sessions;
    let side = |sessions: f64, rate: f64| Side {
        sessions: sessions as u32,
        breached: (sessions.floor() * rate).round() as u32,
    };
    (1..=LONGEST_TRIAL_DAYS).find(|length| {
        let total = f64::from(*length) * sessions / days;
        let table = Table {
            without: side(total * (1.0 - terms.split), rate),
            with: side(total * terms.split, rate * BREACHES_LEFT),
        };
        table.rules_out(0.0, terms.significance)
    })
}

#[cfg(test)]
mod tests {
    use super::super::simulation::observed;
    use super::*;

    #[test]
    fn a_rare_mistake_or_a_slow_pace_gets_no_trial() {
        let days = |sessions: u32, one_in: u32| {
            let conduct = |index| if index % one_in == 0 { Conduct::Breached } else { Conduct::Kept };
            let recent: Vec<_> = (0..sessions).map(|index| observed(conduct(index))).collect();
            forecast(&recent, TrialTerms::default(), Time(0).plus_days(28))
        };
        assert!(days(100, 2).is_some_and(|days| (7..21).contains(&days)), "{:?}", days(100, 2));
        assert_eq!([days(100, 50), days(8, 2), days(0, 2)], [None; 3]);
    }

    #[test]
    fn a_significant_gain_under_the_threshold_is_not_applied() {
        let mut comparison = Comparison::default();
        for index in 0..100 {
            comparison.without.add(if index < 50 { Conduct::Breached } else { Conduct::Kept });
            comparison.with.add(if index < 20 { Conduct::Breached } else { Conduct::Kept });
        }
        let under =
            |apply_gain| conclude(comparison, TrialTerms { apply_gain, ..TrialTerms::default() }, false);
        assert_eq!([under(0.1), under(0.4)], [Some(Conclusion::Apply), None]);
    }
}
