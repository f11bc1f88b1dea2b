//! What this user's earlier verdicts say about new words.

use super::cues::{Cues, FAMILIES, Prose};
use crate::text::terms::{Terms, likeness, terms};

/// All in log-odds, and set by judgement: no public data holds such verdicts.
const FAMILY_PULL: f64 = 0.6;
const SUBJECT_PULL: f64 = 1.5;
/// A family needs a few verdicts before they weigh much.
const DOUBT: f64 = 4.0;

#[derive(Default)]
pub struct UserBias {
    /// For each family of cues, how much more this user means by it than people do.
    offsets: Vec<f64>,
    subjects: Vec<(Terms, bool)>,
}

impl UserBias {
    /// From quotes, each with whether the user accepted the change that rested on it.
    pub fn learn(verdicts: &[(String, bool)]) -> Self {
        let mut tallies = vec![(0.0, DOUBT); FAMILIES.len()];
        for (quote, accepted) in verdicts {
            let cues = Cues::of(&Prose::of(quote), "");
            for ((balance, count), _) in tallies.iter_mut().zip(cues.0).filter(|(_, present)| *present) {
                *balance += if *accepted { 1.0 } else { -1.0 };
                *count += 1.0;
            }
        }
        Self {
            offsets: tallies.into_iter().map(|(balance, count)| FAMILY_PULL * balance / count).collect(),
            subjects: verdicts.iter().map(|(quote, accepted)| (terms(quote), *accepted)).collect(),
        }
    }

    pub(super) fn log_odds(&self, cues: &Cues, prose: &Prose) -> f64 {
        if self.subjects.is_empty() {
            return 0.0;
        }
        let said = terms(&prose.text);
        let latest = self.subjects.iter().find(|(subject, _)| likeness(subject, &said) >= 0.5);
        cues.log_odds(&self.offsets)
            + latest.map_or(0.0, |(_, accepted)| if *accepted { SUBJECT_PULL } else { -SUBJECT_PULL })
    }
}
