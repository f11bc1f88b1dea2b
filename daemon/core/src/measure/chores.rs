//! What became of a rule's moments, and when it should leave Claude alone for a while.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::past::Past;
use crate::lessons::matcher::{Fit, Moment, Turn};
use crate::lessons::set::LoadedLesson;
use crate::model::{Call, Enforcement, Event, Fate, Happening, Stamp, Time};
use crate::text::{counted, head, times, tokens};

/// More rules than this at once are a wall of text.
pub const MOST_ITEMS: usize = 5;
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
    // An answer in the very words of the first reply is no new event.
    let is_answer = |it: &Event| matches!(it.what, Happening::Reply { .. } | Happening::SessionEnd { .. });
    let has_answered = !turn.was_interrupted() && (!turn.is_last() || afterwards.iter().any(is_answer));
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
pub fn rests_until(declines: &[Time]) -> Option<Time> {
    let further = declines.len().checked_sub(DECLINES)?;
    Some(declines[0].plus_days(2u32.saturating_pow(further as u32).min(LONGEST_REST_DAYS)))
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
    /// After several declines in a row, Claude is not sent back for it until then.
    pub rests_until: Option<Stamp>,
}

impl Chores {
    pub fn of(loaded: &LoadedLesson, past: &Past) -> Self {
        let lesson = &loaded.lesson;
        let mut turns = past.moments();
        turns.sort_by_key(|it| std::cmp::Reverse(it.at));
        let answers: Vec<(Fate, Time)> = turns
            .iter()
            .filter(|it| matches!(it.fate, Fate::Prompted | Fate::Declined))
            .map(|it| (it.fate, it.at))
            .collect();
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
            rests_until: rests_until(&declines(&answers, loaded.modified)).map(Stamp),
            takes_judgement: lesson.done.is_empty(),
        }
    }

    /// Such as "Claude did it unasked 9 times".
    pub fn achievement(&self) -> Option<String> {
        let did = if self.takes_judgement { "went over its work for it" } else { "did it" };
        (self.unasked > 0).then(|| format!("Claude {did} unasked {}", times(self.unasked)))
    }

    pub fn in_words(&self, now: Time) -> String {
        if self.due == 0 {
            return "Its moment has not come yet.".into();
        }
        let if_any = |count: u32, sentence: String| (count > 0).then_some(sentence);
        let turns = if_any(self.sent_back, format!(", and Claude was sent back {}", times(self.sent_back)));
        let sentences = [
            Some(format!("It fell due in {}.", counted(self.due, "turn"))),
            self.achievement().map(|it| it + "."),
            if_any(self.declined, format!("Sent back for it, Claude saw no need {}.", times(self.declined))),
            self.rests_until
                .filter(|end| **end > now)
                .map(|end| format!("So it stays off the list until {}.", end.minute())),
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
            rests_until(&vec![last; count]).map_or(0, |end| end.days_since(last).round() as u32)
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
