//! One observation a session: did its first opportunity breach the lesson?
//!
//! Sessions before and after a lesson are read from the same record in the same way, so that neither
//! side is watched more closely.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::instructions::skill_of;
use crate::lessons::delivery::{self, Occasion};
use crate::lessons::matcher::{CompiledMatcher, Fit, Recorded};
use crate::lessons::set::LoadedLesson;
use crate::model::{
    Author, Call, Conduct, Event, Evidence, Happening, Matcher, Observation, Outcome, Signal, SignalKind,
    Time, When,
};
use crate::signals::cluster::ALIKE;
use crate::text::stance::Stance;
use crate::text::terms::{Terms, likeness, terms};

/// A hook's answer is recorded a moment after its event.
const ANSWER_MILLIS: i64 = 250;

/// A lesson in force or on trial, and how its breaches are told.
pub struct Subject<'a> {
    pub loaded: &'a LoadedLesson,
    /// Its name in the record of what sessions loaded.
    pub name: String,
    pub since: Time,
    /// The words and sessions that gave rise to it.
    pub evidence: Vec<Evidence>,
    /// Its `home`, if that file still holds the rule.
    pub home: Option<Home<'a>>,
    /// What a call looks like that could have breached it, for a lesson without `instead`.
    opportunity: Option<CompiledMatcher>,
    sayings: Vec<Terms>,
}

pub struct Home<'a> {
    pub path: &'a str,
    /// The versions of the file from before the lesson, which an older branch still loads.
    pub outdated: Vec<String>,
}

impl<'a> Subject<'a> {
    pub fn new(loaded: &'a LoadedLesson, name: String, evidence: Vec<Evidence>) -> Self {
        let lesson = &loaded.lesson;
        let unconditional =
            lesson.breach.as_ref().and_then(Matcher::occasion).map(|it| CompiledMatcher::new(&it));
        let quoted = evidence.iter().filter(|it| it.kind.is_stated()).map(|it| terms(&it.quote));
        Self {
            home: None,
            since: loaded.created,
            opportunity: unconditional,
            sayings: quoted.chain([loaded.terms.clone()]).collect(),
            loaded,
            name,
            evidence,
        }
    }

    /// Observations that were made under another measure are not comparable.
    pub fn measure(&self) -> String {
        let matchers = serde_json::to_string(&(&self.loaded.lesson.breach, &self.loaded.lesson.instead))
            .unwrap_or_default();
        crate::text::hex_digest(&[&matchers])[..12].into()
    }

    /// The breach, if it concerns calls that the record holds.
    pub fn breach(&self) -> Option<&CompiledMatcher> {
        self.loaded.breach.as_ref().filter(|it| it.can_be_measured())
    }

    /// Whether the signal is a correction that, by its words, asks for this lesson again.
    pub fn is_asked_for_by(&self, signal: &Signal) -> bool {
        correction(signal).is_some_and(|words| self.is_repeated_by(signal, &terms(words)))
    }

    fn is_repeated_by(&self, signal: &Signal, said: &Terms) -> bool {
        self.sayings.iter().any(|saying| likeness(saying, said) >= ALIKE)
            && !Stance::of(&signal.quote).conflicts_with(&Stance::of(&self.loaded.lesson.text))
    }
}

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
    record: &'a Record,
    calls: Vec<Option<Call>>,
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
        let opportunity = subject.loaded.instead.as_ref().or(subject.opportunity.as_ref());
        let (index, conduct, signal) = match (subject.breach(), opportunity) {
            (Some(breach), Some(_)) => self
                .first_call(subject, breach, opportunity, 0)
                .map(|(index, conduct)| (index, conduct, None))?,
            // Nothing tells a kept opportunity from none, so the rest of the session is one. Exposure is
            // judged where that begins, whatever follows: else only kept sessions could be exposed late.
            (breach, _) => {
                let start = self.start_of_work(subject)?;
                let (conduct, signal) = match breach {
                    Some(breach) => (self.conduct_from(start, subject, breach)?, None),
                    None => self.recurrence(subject, events[start].at),
                };
                (start, conduct, signal)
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
        })
    }

    /// Whether the subject was in Claude's context by the end of these events.
    fn has_loaded(&self, subject: &Subject, events: &[Event]) -> bool {
        let Record { delivered, versions, .. } = self.record;
        let is_delivered = |((wording, at), last): (&(String, Time), &Event)| {
            *wording == subject.loaded.wording && at.0 <= last.at.0 + ANSWER_MILLIS
        };
        let is_read = |home: &Home| {
            let is_loaded = ["CLAUDE.md", ".claude/CLAUDE.md"].contains(&home.path)
                || events.iter().any(|it| loads(&it.what, home.path));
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
        let around = Recorded { checkout: &self.record.checkout, earlier: &self.record.events[..index] };
        self.calls[index].as_ref().map_or(Fit::No, |call| matcher.fit(call, &around))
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
        let after_cue = if *when == When::default() || !when.domain.is_empty() {
            0
        } else {
            self.first_cue(subject)? + 1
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

fn loads(what: &Happening, home: &str) -> bool {
    match what {
        Happening::Loaded { path } => path.ends_with(&format!("/{}", home.trim_start_matches("~/"))),
        Happening::Skill { name, outcome: Outcome::Ok, .. } => {
            skill_of(home).is_some_and(|skill| delivery::same_skill(skill, name))
                || home.ends_with(&format!("commands/{}.md", name.replace(':', "/")))
        }
        _ => false,
    }
}
