//! How often skill-evo may speak unasked.

use serde::{Deserialize, Serialize};

use crate::model::Time;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum OfferKind {
    /// The line at a session's start.
    Trigger,
    /// Every other line that the user sees without having asked. They share one allowance.
    Offer,
    /// A proposal that Claude puts to the user.
    Proposal,
    /// The note to Claude after a likely correction, which the user does not see.
    Nudge,
    /// The weekly look at the lessons.
    Heartbeat,
    /// The note that has Claude read new prompts in the background, which the user has allowed.
    Reading,
}

impl OfferKind {
    pub const SEEN: [Self; 3] = [Self::Trigger, Self::Offer, Self::Proposal];
}

const LONGEST_BACK_OFF_DAYS: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Backoff {
    /// The start of the last day on which it was made.
    spoke_at: Time,
    times_that_day: u32,
    /// Days on which it has spoken since the user last took it up.
    ignored: u32,
    snoozed_until: Time,
}

impl Backoff {
    /// A day after it was last made, and twice as long each time that it is ignored again.
    pub fn until(&self) -> Time {
        let days = 2u32.saturating_pow(self.ignored.saturating_sub(1)).min(LONGEST_BACK_OFF_DAYS);
        self.spoke_at.plus_days(days).max(self.snoozed_until)
    }

    pub fn is_allowed(&self, now: Time) -> bool {
        now >= self.until()
    }

    pub fn times_today(&self, now: Time) -> u32 {
        if now < self.spoke_at.plus_days(1) { self.times_that_day } else { 0 }
    }

    pub fn note_made(&mut self, now: Time) {
        match self.times_today(now) {
            0 => *self = Self { spoke_at: now, times_that_day: 1, ignored: self.ignored + 1, ..*self },
            _ => self.times_that_day += 1,
        }
    }

    pub fn note_taken_up(&mut self) {
        self.ignored = 0;
    }

    pub fn snooze(&mut self, until: Time) {
        self.snoozed_until = until;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days_spoken(note_taken_up: bool) -> Vec<u32> {
        let mut quiet = Backoff::default();
        let speaks = |day: &u32| {
            let now = Time(0).plus_days(1000 + day);
            let may = quiet.is_allowed(now);
            if may {
                quiet.note_made(now);
                assert!(!quiet.is_allowed(Time(now.plus_days(1).0 - 1)));
            }
            if note_taken_up {
                quiet.note_taken_up();
            }
            may
        };
        (0..50).filter(speaks).collect()
    }

    #[test]
    fn it_backs_off_only_while_ignored() {
        assert_eq!(days_spoken(false), [0, 1, 3, 7, 15, 31, 47]);
        assert_eq!(days_spoken(true).len(), 50);
    }
}
