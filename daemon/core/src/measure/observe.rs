//! One observation a session: did its first opportunity breach the lesson?
//!
//! Sessions before and after a lesson are read from the same record in the same way, so that neither
//! side is watched more closely.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::subject::{Home, Subject};
use crate::lessons::delivery::{self, Occasion};
use crate::lessons::matcher::{CompiledMatcher, Fit, Recorded};
use crate::model::{Author, Call, Conduct, Event, Happening, Observation, Signal, SignalKind, Time, When};
use crate::text::terms::{Terms, terms};

/// A hook's answer is recorded a moment after its event.
const ANSWER_MILLIS: i64 = 250;

/// All that is on record of one session.
pub struct Record {
    pub name: String,
    pub checkout: String,
    pub events: Vec<Event>,
    pub signals: Vec<Signal>,
    /// In which words and when hooks first delivered each subject.
    pub delivered: HashMap<String, (String, Time)>,
    /// Those of the files that it loaded.
    pub versions: Vec<String>,
}

/// A session, with what all subjects need of it worked out once.
pub struct Reading<'a> {
    pub(super) record: &'a Record,
    pub(super) calls: Vec<Option<Call>>,
    corrections: Vec<(&'a Signal, Terms)>,
    prompts: OnceCell<Vec<Terms>>,
}

impl<'a> Reading<'a> {
    pub fn of(record: &'a Record) -> Self {
        let corrections = record.signals.iter().filter_map(|it| Some((it, terms(correction(it)?))));
        Self {
            calls: record.events.iter().map(|it| Call::or_finishing(&it.what)).collect(),
            corrections: corrections.collect(),
            prompts: OnceCell::new(),
            record,
        }
    }

    pub fn observe(&self, subject: &Subject) -> Option<Observation> {
        let (events, began) = (&self.record.events, self.record.events.first()?.at);
        let (index, conduct, signal) = match (subject.breach(), subject.opportunity()) {
            (Some(breach), Some(opportunity)) => self
                .first_call(subject, breach, Some(opportunity), 0)
                .map(|(index, conduct)| (index, conduct, None))?,
            // No one call is the opportunity, so the rest of the session is. Exposure is judged where that
            // begins, whatever follows: else only kept sessions could be exposed late.
            (breach, _) => {
                let start = self.start_of_work(subject)?;
                let (conduct, signal) = match breach {
                    Some(breach) => (self.conduct_from(start, subject, breach)?, None),
                    None => self.recurrence(subject, events[start].at),
                };
                let is_quiet = conduct == Conduct::Kept && !self.came_up(subject, start);
                (start, if is_quiet { Conduct::Quiet } else { conduct }, signal)
            }
        };
        let is_exposed = began >= subject.since && self.has_loaded(subject, &events[..index]);
        Some(Observation {
            session: self.record.name.clone(),
            at: began,
            wording: is_exposed.then(|| subject.loaded.wording.clone()),
            conduct,
            corrected: self.corrections.iter().any(|(it, _)| it.kind != SignalKind::Instruction),
            signal: signal.map(|it| it.id.clone()),
            is_singled_out: false,
        })
    }

    /// Whether a call, or the cue that the lesson names, shows that its subject came up.
    fn came_up(&self, subject: &Subject, start: usize) -> bool {
        let is_in_call = |index: usize| {
            self.calls[index].as_ref().is_some_and(|it| subject.comes_up_in(it, &self.around(index)))
        };
        // A check is about calls, so talk of its subject is no occasion.
        let heeds_cue = subject.breach().is_none() || subject.loaded.lesson.when != When::default();
        (start..self.calls.len()).any(is_in_call) || (heeds_cue && self.first_cue(subject).is_some())
    }

    pub(super) fn around(&self, index: usize) -> Recorded<'_> {
        Recorded { checkout: &self.record.checkout, earlier: &self.record.events[..index] }
    }

    /// Whether the subject was in Claude's context by the end of these events.
    fn has_loaded(&self, subject: &Subject, events: &[Event]) -> bool {
        let Record { delivered, versions, checkout, .. } = self.record;
        let is_delivered = |((wording, at), last): (&(String, Time), &Event)| {
            *wording == subject.loaded.wording && at.0 <= last.at.0 + ANSWER_MILLIS
        };
        let is_read = |home: &Home| {
            let is_loaded =
                home.is_always_loaded() || events.iter().any(|it| home.is_loaded_by(&it.what, checkout));
            // A lesson that was undone and accepted again was absent in between.
            let is_in_time =
                !subject.loaded.is_accepted || self.record.events[0].at >= subject.loaded.created;
            is_loaded && is_in_time && !home.outdated.iter().any(|it| versions.contains(it))
        };
        delivered.get(&subject.name).zip(events.last()).is_some_and(is_delivered)
            || subject.home.as_ref().is_some_and(is_read)
    }

    /// Whether the session loaded it at all, with or without an opportunity.
    pub fn was_exposed(&self, subject: &Subject) -> bool {
        self.record.events.first().is_some_and(|first| first.at >= subject.since)
            && self.has_loaded(subject, &self.record.events)
    }

    fn first_call(
        &self,
        subject: &Subject,
        breach: &CompiledMatcher,
        opportunity: Option<&CompiledMatcher>,
        start: usize,
    ) -> Option<(usize, Conduct)> {
        let events = &self.record.events;
        events.iter().enumerate().skip(start).find_map(|(index, event)| {
                        let was_blocked = matches!(&event.what, Happening::Breach { lesson, caught: true, is_past_preview: false, .. } if *lesson == subject.loaded.id);
            match if was_blocked { Fit::Yes } else { self.fit(breach, index) } {
                Fit::Yes => Some((index, Conduct::Breached)),
                Fit::No => opportunity.is_some_and(|it| self.fit(it, index) == Fit::Yes).then_some((index, Conduct::Kept)),
                Fit::Unknown => None,
            }
        })
    }

    /// Nothing, if a call that the record has cut may have been a breach.
    fn conduct_from(&self, start: usize, subject: &Subject, breach: &CompiledMatcher) -> Option<Conduct> {
        let is_whole = || (start..self.calls.len()).all(|index| self.fit(breach, index) != Fit::Unknown);
        self.first_call(subject, breach, None, start)
            .map(|(_, conduct)| conduct)
            .or_else(|| is_whole().then_some(Conduct::Kept))
    }

    fn fit(&self, matcher: &CompiledMatcher, index: usize) -> Fit {
        self.calls[index].as_ref().map_or(Fit::No, |call| matcher.fit(call, &self.around(index)))
    }

    fn recurrence(&self, subject: &Subject, from: Time) -> (Conduct, Option<&'a Signal>) {
        let repeat = self
            .corrections
            .iter()
            .find(|(signal, said)| signal.at >= from && subject.is_repeated_by(signal, said))
            .map(|(signal, _)| *signal);
        let conduct = match repeat {
            None => Conduct::Kept,
            Some(signal) if subject.evidence.iter().any(|cited| cited.id == signal.id.0) => Conduct::Breached,
            Some(_) => Conduct::Unconfirmed,
        };
        (conduct, repeat)
    }

    /// Claude's first deed after the lesson's occasion has come.
    fn start_of_work(&self, subject: &Subject) -> Option<usize> {
        let when = &subject.loaded.lesson.when;
        let after_cue = match subject.home.as_ref().filter(|home| home.loads_on_occasion()) {
            Some(home) => {
                self.record
                    .events
                    .iter()
                    .position(|it| home.is_called_up_by(&it.what, &self.record.checkout))?
                    + 1
            }
            None if *when == When::default() || !when.domain.is_empty() => 0,
            None => self.first_cue(subject)? + 1,
        };
        let is_deed = |what: &Happening| {
            what.outcome().is_some()
                || matches!(
                    what,
                    Happening::Reply { .. } | Happening::Rejection { .. } | Happening::Breach { .. }
                )
        };
        (after_cue..self.record.events.len()).find(|index| is_deed(&self.record.events[*index].what))
    }

    fn first_cue(&self, subject: &Subject) -> Option<usize> {
        let events = &self.record.events;
        let said = self.prompts.get_or_init(|| {
            self.record.events.iter().map(|it| prompt(&it.what).map(terms).unwrap_or_default()).collect()
        });
        events.iter().enumerate().position(|(index, event)| {
            let (skill, error) = match &event.what {
                Happening::Skill { name, .. } => (Some(name.as_str()), None),
                Happening::Command { output, .. } if event.what.has_failed() => (None, Some(output.as_str())),
                _ => (None, None),
            };
            let occasion =
                Occasion { skill, error, prompt: prompt(&event.what), call: self.calls[index].as_ref() };
            delivery::Cue::new(&occasion, &said[index], &self.record.checkout).calls_up(subject.loaded)
        })
    }
}

pub fn prompt(what: &Happening) -> Option<&str> {
    match what {
        Happening::Prompt { text, author: Author::User, .. } => Some(text),
        _ => None,
    }
}

/// The user's words, if the signal is one in which they set Claude right or gave it a rule.
pub fn correction(signal: &Signal) -> Option<&str> {
    match signal.kind {
        SignalKind::Correction | SignalKind::Instruction => Some(&signal.quote),
        SignalKind::Lapse => signal.quote.strip_prefix(crate::signals::words::SAID_AGAIN),
        _ => None,
    }
}
