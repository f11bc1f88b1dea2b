//! The one record of a rule, and its words. Every command and page that speaks of a rule reads this.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chores::Chores;
use super::past::{Past, PastSession};
use crate::lessons::set::LoadedLesson;
use crate::model::{Fate, Loading, Occasion, Rehearsal, Rule, Stamp, Time};
use crate::pass::topics::Said;
use crate::text::{counted, times};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// What "before" and "since" refer to.
    pub written: Stamp,
    pub said_before: Said,
    /// The reviewed sessions before, from the first in which it was said.
    pub sessions_before: u32,
    pub said_since: Said,
    /// How often it was said since, while it was out of the files.
    pub said_without: usize,
    /// When the user took it back, if that is their last word on it.
    pub taken_back: Option<Stamp>,
    /// Of the sessions since, those in which a pass has read all that the user said, and the others.
    pub reviewed_sessions: u32,
    pub unreviewed_sessions: u32,
    /// Absent without a check.
    pub occasions: Option<Tally>,
    /// Absent without a moment.
    pub chores: Option<Chores>,
    /// The file that its words have gone from. Absent while it stands.
    pub missing_from: Option<String>,
    /// Whether the client or a hook can load it at all.
    pub can_load: bool,
    /// The sessions since that had it loaded, where the record can tell.
    pub loaded_sessions: Option<u32>,
    /// The latest, of this wording. It is no evidence of real use.
    pub rehearsal: Option<Rehearsal>,
}

/// How the calls that met a check have fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub kept: u32,
    pub broken: u32,
    pub stopped: u32,
    pub approved: u32,
    pub waived: u32,
    pub asked: u32,
    pub last_broken: Option<Stamp>,
    pub last_stopped: Option<Stamp>,
}

impl Tally {
    fn of(occasions: &[&Occasion]) -> Self {
        let with = |fate: Fate| occasions.iter().filter(move |it| it.fate == fate);
        let count = |fate| with(fate).count() as u32;
        let last = |fate| with(fate).map(|it| Stamp(it.at)).max();
        Self {
            kept: count(Fate::Kept),
            broken: count(Fate::Broken),
            stopped: count(Fate::Stopped),
            approved: count(Fate::Approved),
            waived: count(Fate::Waived),
            asked: count(Fate::Asked),
            last_broken: last(Fate::Broken),
            last_stopped: last(Fate::Stopped),
        }
    }
}

impl Record {
    /// All but what the user took back, and rehearsals.
    pub fn of(rule: &Rule, past: &Past, lesson: Option<&LoadedLesson>) -> Self {
        let said = || past.support.iter().copied().filter(|it| it.remark.is_users_words());
        let sessions = || {
            past.sessions
                .all
                .iter()
                .filter(|it| it.started >= rule.written && !past.was_absent(it.conversation, it.started))
        };
        let with_review = |state| sessions().filter(|it| it.is_reviewed == Some(state)).count() as u32;
        let loaded = sessions().filter(|it| past.loaded_at(it).is_some()).count() as u32;
        // Only hooks hear of a load by path, so none on record is not none at all.
        let is_load_known = loaded > 0 || !matches!(rule.loads, Loading::Paths { .. } | Loading::Never);
        let (without_it, with_it): (Vec<_>, Vec<_>) = said()
            .filter(|it| it.remark.at > rule.written)
            .partition(|it| past.was_absent(it.conversation, it.remark.at));
        let earlier = past.sessions.all.iter().filter(|it| it.started < rule.written);
        let was_said_in = |session: &PastSession| said().any(|it| it.conversation == session.conversation);
        let before = earlier
            .skip_while(|it| !was_said_in(it))
            .filter(|it| it.is_reviewed == Some(true) || was_said_in(it));
        Self {
            sessions_before: before.count() as u32,
            written: Stamp(rule.written),
            said_before: Said::of(said().filter(|it| it.remark.at <= rule.written)),
            said_since: Said::of(with_it.into_iter()),
            said_without: without_it.len(),
            reviewed_sessions: with_review(true),
            unreviewed_sessions: with_review(false),
            occasions: lesson.filter(|it| it.breach.is_some()).map(|_| Tally::of(&past.checked_occasions())),
            chores: lesson.filter(|it| it.moment.is_some()).map(|it| Chores::of(it, past)),
            missing_from: rule.missing_from.clone(),
            can_load: rule.loads != Loading::Never,
            loaded_sessions: is_load_known.then_some(loaded),
            taken_back: None,
            rehearsal: None,
        }
    }

    /// Whether it holds more than a date.
    pub fn has_news(&self) -> bool {
        self.said_before.times + self.said_since.times + self.said_without > 0
            || self.taken_back.is_some()
            || self.occasions.is_some()
            || self.chores.is_some()
            || self.missing_from.is_some()
            || self.rehearsal.is_some()
    }

    /// What the user most wants to know: have they had to say it again, and has its check held?
    pub fn summary(&self, now: Time) -> String {
        let sentences = [
            self.absence(),
            self.before(),
            self.afterwards(),
            (self.said_without > 0)
                .then(|| format!("You said it {} while it was out of the files.", times(self.said_without))),
            self.calls(now),
            self.chores.map(|it| it.in_words(now)),
            self.rehearsal.map(|it| it.sentence()),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub fn in_full(&self, now: Time) -> String {
        let sentences =
            [Some(format!("Written on {}.", self.written.date())), Some(self.summary(now)), self.loading()];
        sentences.into_iter().flatten().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn absence(&self) -> Option<String> {
        self.missing_from
            .as_ref()
            .map(|file| format!("It is no longer in {file}, so Claude does not read it."))
    }

    fn before(&self) -> Option<String> {
        let stretch = stretch(self.written.days_since(*self.said_before.first?));
        Some(format!("You said this {} in the {stretch} before.", times(self.said_before.times)))
    }

    fn afterwards(&self) -> Option<String> {
        let (reviewed, unreviewed) = (self.reviewed_sessions, self.unreviewed_sessions);
        let opening = if self.said_before.times > 0 { "Not once" } else { "You have not said this" };
        let said = match (self.taken_back, self.said_since.last) {
            (Some(at), _) => return Some(format!("You took it back on {}.", at.date())),
            (_, Some(last)) => format!(
                "You have said it {} since, {} {}.",
                times(self.said_since.times),
                if self.said_since.times == 1 { "on" } else { "last on" },
                last.date()
            ),
            _ if reviewed > 0 => format!("{opening} in the {} since.", counted(reviewed, "reviewed session")),
            _ if unreviewed > 0 => {
                return Some(format!("Not reviewed yet: the {} since.", counted(unreviewed, "session")));
            }
            // Sessions that ran from a script, or in which nothing was said, have no words to review.
            _ if self.said_before.times > 0
                && (self.loaded_sessions > Some(0)
                    || self.occasions.is_some_and(|it| it != Tally::default())) =>
            {
                return Some("You have typed nothing here since.".into());
            }
            _ => return (self.said_before.times > 0).then(|| "There has been no session since.".into()),
        };
        Some(if unreviewed == 0 {
            said
        } else {
            format!("{said} Not reviewed yet: {}.", counted(unreviewed, "other session"))
        })
    }

    fn calls(&self, now: Time) -> Option<String> {
        let all @ Tally { kept, broken, stopped, approved, waived, asked, last_broken, last_stopped } =
            self.occasions?;
        if all == Tally::default() {
            return Some("Its check has had no occasion yet.".into());
        }
        let dated = |verb: &str, count: u32, last: Option<Stamp>| {
            Some(format!(
                "{verb} {}; {}{}.",
                times(count),
                if count > 1 { "last " } else { "" },
                day(*last?, now)
            ))
        };
        let if_any = |count: u32, sentence: String| (count > 0).then_some(sentence);
        let judged = kept + broken + stopped;
        let sentences = [
            dated("Stopped", stopped, last_stopped),
            dated("Broken", broken, last_broken),
            if_any(approved, format!("You approved {} when asked.", counted(approved, "call"))),
            if_any(waived, format!("You waived it {}.", times(waived))),
            if_any(asked, format!("You were asked {}, with no answer on record.", times(asked))),
            if_any(judged, format!("Kept on {kept} of {}.", counted(judged, "occasion"))),
        ];
        Some(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    fn loading(&self) -> Option<String> {
        match self.loaded_sessions {
            _ if self.missing_from.is_some() => None,
            _ if !self.can_load => Some("Claude Code never loads its file.".into()),
            Some(0) => Some("No session has loaded it yet.".into()),
            sessions => Some(format!("Loaded in {}.", counted(sessions?, "session"))),
        }
    }
}

/// Rounded up, so that it holds all that it speaks of.
fn stretch(days: f64) -> String {
    match days.ceil() as u32 {
        0 | 1 => "day".into(),
        days @ 2..14 => format!("{days} days"),
        days @ 14..=84 => format!("{} weeks", days.div_ceil(7)),
        days => format!("{} months", days.div_ceil(30)),
    }
}

fn day(at: Time, now: Time) -> String {
    match at.date() {
        date if date == now.date() => "today".into(),
        date if date >= now.minus_days(6).date() => format!("on {}", date.strftime("%A")),
        date => format!("on {date}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Noon on Friday, 15 January 2027.
    const NOW: Time = Time(1_800_014_400_000);

    fn days_ago(days: u32) -> Option<Stamp> {
        Some(Stamp(NOW.minus_days(days)))
    }

    #[test]
    fn it_says_what_was_said_and_how_far_that_is_known() {
        let said_before = Said { times: 6, sessions: 4, first: days_ago(54), last: days_ago(21) };
        let written = Stamp(NOW.minus_days(20));
        let record = Record { written, said_before, ..Record::default() };
        let with = |reviewed_sessions, unreviewed_sessions| {
            let summary = Record { reviewed_sessions, unreviewed_sessions, ..record.clone() }.summary(NOW);
            summary.strip_prefix("You said this 6 times in the 5 weeks before. ").unwrap().to_owned()
        };
        let only_scripts = Record { loaded_sessions: Some(1), ..record.clone() };
        assert!(only_scripts.summary(NOW).ends_with("You have typed nothing here since."));
        assert_eq!(with(41, 0), "Not once in the 41 reviewed sessions since.");
        assert_eq!(
            with(1, 2),
            "Not once in the 1 reviewed session since. Not reviewed yet: 2 other sessions."
        );
        assert_eq!(with(0, 9), "Not reviewed yet: the 9 sessions since.");
        assert_eq!(with(0, 0), "There has been no session since.");
    }

    #[test]
    fn it_names_a_recent_day() {
        let occasions = Tally { kept: 9, stopped: 3, last_stopped: days_ago(3), ..Tally::default() };
        let record = Record { occasions: Some(occasions), ..Record::default() };
        assert_eq!(record.summary(NOW), "Stopped 3 times; last on Tuesday. Kept on 9 of 12 occasions.");
    }
}
