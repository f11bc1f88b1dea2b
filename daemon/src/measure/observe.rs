//! One observation a session: did its first opportunity breach the lesson?
//!
//! Sessions before and after a lesson are read from the same record in the same way, so that neither
//! side is watched more closely.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::lessons::delivery::{self, Occasion};
use crate::lessons::library::Held;
use crate::lessons::matcher::{Call, Compiled, worked_since_edit};
use crate::model::{
    Author, Conduct, Event, Evidence, Happening, Matcher, Observation, Outcome, Signal, SignalKind, Time,
    When,
};
use crate::project::instructions::skill_of;
use crate::signals::cluster::ALIKE;
use crate::signals::stance::Stance;
use crate::text::terms::{Terms, likeness, terms};

/// A hook's answer is recorded a moment after its event.
const ANSWER_MILLIS: i64 = 250;

/// A lesson in force or on trial, and how its breaches are told.
pub struct Subject<'a> {
    pub held: &'a Held,
    /// Its name in the record of what sessions loaded.
    pub name: String,
    pub wording: String,
    pub since: Time,
    /// The words and sessions that gave rise to it.
    pub evidence: Vec<Evidence>,
    /// What a call looks like that could have breached it, for a lesson without `instead`.
    opportunity: Option<Compiled>,
    sayings: Vec<Terms>,
}

impl<'a> Subject<'a> {
    pub fn new(held: &'a Held, name: String, evidence: Vec<Evidence>) -> Self {
        let lesson = &held.lesson;
        let unconditional = lesson.breach.as_ref().and_then(|breach| {
            let bare = Matcher {
                command: breach.command.clone(),
                tool: breach.tool.clone(),
                paths: breach.paths.clone(),
                ..Matcher::default()
            };
            (bare != *breach && bare != Matcher::default()).then(|| Compiled::new(&bare))
        });
        let quoted = evidence.iter().filter(|it| it.kind.is_stated()).map(|it| terms(&it.quote));
        Self {
            wording: lesson.wording(),
            since: held.born,
            opportunity: unconditional,
            sayings: quoted.chain([held.terms.clone()]).collect(),
            held,
            name,
            evidence,
        }
    }

    /// Observations that were made under another measure are not comparable.
    pub fn measure(&self) -> String {
        let matchers =
            serde_json::to_string(&(&self.held.lesson.breach, &self.held.lesson.instead)).unwrap_or_default();
        crate::text::hex_digest(&[&matchers])[..12].into()
    }

    /// The breach, if it concerns calls that the record holds.
    pub fn breach(&self) -> Option<&Compiled> {
        self.held.breach.as_ref().filter(|it| it.can_be_replayed())
    }

    fn is_repeated_by(&self, signal: &Signal, said: &Terms) -> bool {
        self.sayings.iter().any(|saying| likeness(saying, said) >= ALIKE)
            && !Stance::of(&signal.quote).conflicts_with(&Stance::of(&self.held.lesson.text))
    }
}

pub struct Sitting<'a> {
    pub name: &'a str,
    pub checkout: &'a str,
    pub events: &'a [Event],
    pub signals: &'a [Signal],
    /// When hooks first delivered each subject.
    pub delivered: &'a HashMap<String, Time>,
}

/// A session, with what all subjects need of it worked out once.
pub struct Reading<'a> {
    sitting: Sitting<'a>,
    calls: Vec<Option<Call>>,
    corrections: Vec<(&'a Signal, Terms)>,
    prompts: OnceCell<Vec<Terms>>,
}

impl<'a> Reading<'a> {
    pub fn of(sitting: Sitting<'a>) -> Self {
        let corrections = sitting.signals.iter().filter_map(|it| Some((it, terms(correction(it)?))));
        Self {
            calls: sitting.events.iter().map(|it| Call::of(&it.what)).collect(),
            corrections: corrections.collect(),
            prompts: OnceCell::new(),
            sitting,
        }
    }

    pub fn observe(&self, subject: &Subject) -> Option<Observation> {
        let (events, began) = (self.sitting.events, self.sitting.events.first()?.at);
        let (index, conduct, signal) = match subject.breach() {
            Some(breach) => {
                self.first_call(subject, breach).map(|(index, conduct)| (index, conduct, None))?
            }
            None => self.recurrence(subject)?,
        };
        let is_exposed = began >= subject.since && self.has_loaded(subject, &events[..index]);
        Some(Observation {
            session: self.sitting.name.into(),
            at: began,
            wording: is_exposed.then(|| subject.wording.clone()),
            conduct,
            corrected: self.corrections.iter().any(|(it, _)| it.kind != SignalKind::Instruction),
            signal: signal.map(|it| it.id.clone()),
        })
    }

    /// Whether the subject was in Claude's context by the end of these events.
    fn has_loaded(&self, subject: &Subject, events: &[Event]) -> bool {
        let delivered = self.sitting.delivered.get(&subject.name).zip(events.last());
        let is_home = |home: &str| {
            ["CLAUDE.md", ".claude/CLAUDE.md"].contains(&home)
                || events.iter().any(|it| loads(&it.what, home))
        };
        delivered.is_some_and(|(at, last)| at.0 <= last.at.0 + ANSWER_MILLIS)
            || subject
                .held
                .lesson
                .home
                .as_deref()
                .filter(|_| self.sitting.events[0].at >= subject.held.born)
                .is_some_and(is_home)
    }

    /// Whether the session loaded it at all, with or without an opportunity.
    pub fn was_exposed(&self, subject: &Subject) -> bool {
        self.sitting.events.first().is_some_and(|first| first.at >= subject.since)
            && self.has_loaded(subject, self.sitting.events)
    }

    fn first_call(&self, subject: &Subject, breach: &Compiled) -> Option<(usize, Conduct)> {
        let (events, opportunity) =
            (self.sitting.events, subject.held.instead.as_ref().or(subject.opportunity.as_ref()));
        let judge = |(index, event): (usize, &Event)| {
            let earlier = || worked_since_edit(events[..index].iter().rev().map(|it| &it.what));
            let fits = |matcher: &Compiled| {
                self.calls[index]
                    .as_ref()
                    .is_some_and(|call| matcher.fits(call, self.sitting.checkout, &earlier))
            };
            let was_blocked = matches!(&event.what, Happening::Breach { lesson, caught: true, .. } if *lesson == subject.held.id);
            match was_blocked || fits(breach) {
                true => Some((index, Conduct::Breached)),
                false => opportunity.is_some_and(fits).then_some((index, Conduct::Kept)),
            }
        };
        let first = events.iter().enumerate().find_map(judge);
        if opportunity.is_some() {
            return first;
        }
        // Nothing tells a kept opportunity from none, so the whole session is one.
        let (index, conduct) = first.unwrap_or((events.len(), Conduct::Kept));
        self.concerns(subject, events.len().min(index + 1)).then_some((index, conduct))
    }

    fn recurrence(&self, subject: &Subject) -> Option<(usize, Conduct, Option<&'a Signal>)> {
        let events = self.sitting.events;
        let repeat = self
            .corrections
            .iter()
            .find(|(signal, said)| subject.is_repeated_by(signal, said))
            .map(|(signal, _)| *signal);
        let index = repeat.map_or(events.len(), |signal| events.partition_point(|it| it.at < signal.at));
        let conduct = match repeat {
            None => Conduct::Kept,
            Some(signal) if subject.evidence.iter().any(|cited| cited.id == signal.id.0) => Conduct::Breached,
            Some(_) => Conduct::Unconfirmed,
        };
        self.concerns(subject, index).then_some((index, conduct, repeat))
    }

    /// Whether the events before `end` hold work of the kind that the lesson is about.
    fn concerns(&self, subject: &Subject, end: usize) -> bool {
        let (events, when) = (&self.sitting.events[..end], &subject.held.lesson.when);
        if *when == When::default() || !when.domain.is_empty() {
            return events.iter().any(|it| {
                it.what.outcome().is_some()
                    || matches!(
                        it.what,
                        Happening::Reply { .. } | Happening::Rejection { .. } | Happening::Breach { .. }
                    )
            });
        }
        let said = self.prompts.get_or_init(|| {
            self.sitting.events.iter().map(|it| prompt(&it.what).map(terms).unwrap_or_default()).collect()
        });
        events.iter().enumerate().any(|(index, event)| {
            let (skill, error) = match &event.what {
                Happening::Skill { name, .. } => (Some(name.as_str()), None),
                Happening::Command { output, .. } if event.what.has_failed() => (None, Some(output.as_str())),
                _ => (None, None),
            };
            let occasion =
                Occasion { skill, error, prompt: prompt(&event.what), call: self.calls[index].as_ref() };
            delivery::Cue::new(&occasion, &said[index], self.sitting.checkout).calls_up(subject.held)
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
