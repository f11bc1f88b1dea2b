//! What became of a rule's moments, and when it should leave Claude alone for a while.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::past::Past;
use crate::lessons::matcher::{Fit, Moment, Turn};
use crate::model::{Call, Enforcement, Fate, Happening, Lesson, Time};
use crate::text::{counted, head, times, tokens};

/// After so many sendings back in a row that led to nothing, a rule backs off.
pub const DECLINES: usize = 3;
const LONGEST_REST_DAYS: u32 = 16;
/// Of a rule's words, so many are said at its moment.
pub const SAID_CHARS: usize = 600;

/// `names` are those of the rule's lessons. Only a turn in which a hook has seen the moment come counts.
pub fn fate(moment: &Moment, level: Enforcement, names: &[String], turn: &Turn) -> Option<Fate> {
    let sent_back = turn
        .sending_back()
        .filter(|(items, _)| items.iter().any(|it| it.cue.is_some() && names.contains(&it.lesson)));
    if sent_back.is_none() && !names.iter().any(|name| turn.has_raised(name)) {
        return None;
    }
    let due = moment.due_in(turn)?;
    let is_offer = level == Enforcement::Ask;
    let Some((_, afterwards)) = sent_back else {
        let is_missed = turn.reply().is_some_and(|reply| due.is_left_undone(turn, reply) == Fit::Yes);
        return Some(match due.is_done {
            Fit::Yes => Fate::Done,
            _ if is_missed && !is_offer && !moment.takes_judgement() => Fate::Missed,
            _ => Fate::Raised,
        });
    };
    let has_worked = afterwards.iter().any(|it| Call::of(&it.what).is_some());
    let has_answered = afterwards.iter().any(|it| matches!(it.what, Happening::Reply { .. }));
    // A fix that the chore led to makes it due again, but it was done all the same.
    let has_done_it = if moment.takes_judgement() {
        has_worked
    } else {
        moment.is_done_in(&turn.only_last(afterwards.len()))
    };
    Some(match has_done_it {
        true => Fate::Prompted,
        false if has_answered && !is_offer => Fate::Declined,
        false => Fate::Raised,
    })
}

/// The times of the declines in a row with which `sendings_back` begin. They are given the latest first.
/// Those from before the lesson last changed do not count.
pub fn declines(sendings_back: &[(Fate, Time)], changed: Time) -> Vec<Time> {
    sendings_back
        .iter()
        .take_while(|(fate, at)| *fate == Fate::Declined && *at >= changed)
        .map(|(_, at)| *at)
        .collect()
}

/// It stays off the list for a day, and twice as long after each further decline.
pub fn is_resting(declines: &[Time], now: Time) -> bool {
    let Some(further) = declines.len().checked_sub(DECLINES) else { return false };
    now < declines[0].plus_days(2u32.saturating_pow(further as u32).min(LONGEST_REST_DAYS))
}

/// How the turns in which a rule fell due have ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Chores {
    pub due: u32,
    /// Claude did it, in a turn whose prompt is not linked to the rule.
    pub unasked: u32,
    pub sent_back: u32,
    /// Sent back, Claude did not do it.
    pub declined: u32,
    pub missed: u32,
    /// What saying the rule has added to Claude's context, by estimate.
    pub tokens: u32,
    pub takes_judgement: bool,
}

impl Chores {
    pub fn of(lesson: &Lesson, past: &Past) -> Self {
        let turns = past.moments();
        let count = |fates: &[Fate]| turns.iter().filter(|it| fates.contains(&it.fate)).count() as u32;
        let was_asked = |at: Time| past.support.iter().any(|it| it.remark.at == at);
        let done = turns.iter().filter(|it| matches!(it.fate, Fate::Done | Fate::Prompted));
        let sent_back = count(&[Fate::Prompted, Fate::Declined]);
        let times_said =
            if lesson.enforce == Enforcement::Watch { 0 } else { turns.len() as u32 } + sent_back;
        Self {
            due: turns.len() as u32,
            unasked: done.filter(|it| !was_asked(it.at)).count() as u32,
            sent_back,
            declined: count(&[Fate::Declined]),
            missed: count(&[Fate::Missed]),
            tokens: times_said * tokens(head(&lesson.text, SAID_CHARS)) as u32,
            takes_judgement: lesson.done.is_empty(),
        }
    }

    /// Such as "Claude did it unasked 9 times".
    pub fn achievement(&self) -> Option<String> {
        let did = if self.takes_judgement { "went over its work for it" } else { "did it" };
        (self.unasked > 0).then(|| format!("Claude {did} unasked {}", times(self.unasked)))
    }

    pub fn in_words(&self) -> String {
        if self.due == 0 {
            return "Its moment has not come yet.".into();
        }
        let if_any = |count: u32, sentence: String| (count > 0).then_some(sentence);
        let turns =
            if_any(self.sent_back, format!(", and {} of Claude's", counted(self.sent_back, "extra turn")));
        let sentences = [
            Some(format!("It fell due in {}.", counted(self.due, "turn"))),
            self.achievement().map(|it| it + "."),
            if_any(self.declined, format!("Sent back for it, Claude saw no need {}.", times(self.declined))),
            if_any(self.missed, format!("It was left undone {}.", times(self.missed))),
            if_any(
                self.tokens,
                format!(
                    "That has cost about {}{}.",
                    counted(self.tokens, "token"),
                    turns.unwrap_or_default()
                ),
            ),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rest_begins_at_three_declines_and_doubles() {
        let last = Time(0).plus_days(100);
        let days = |count: usize| {
            (0..40).take_while(|day| is_resting(&vec![last; count], last.plus_days(*day))).count()
        };
        assert_eq!([0, 2, 3, 4, 5, 99].map(days), [0, 0, 1, 2, 4, 16]);
    }

    #[test]
    fn work_or_a_change_of_the_rule_ends_a_run_of_declines() {
        let answers = [
            (Fate::Declined, Time(9)),
            (Fate::Declined, Time(8)),
            (Fate::Prompted, Time(7)),
            (Fate::Declined, Time(6)),
        ];
        assert_eq!(declines(&answers, Time(0)), [Time(9), Time(8)]);
        assert_eq!(declines(&answers, Time(9)), [Time(9)]);
    }
}
