//! From a session's events to a rule's occasions, one for each call.
//!
//! A hook sees the whole of a call, so where it has noted a breach, its word stands. Every other call is
//! judged from the record, in sessions before and after the rule alike.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::chores;
use crate::lessons::delivery::{Cue, PreparedCue};
use crate::lessons::matcher::{CompiledMatcher, Fit, Recorded, Turns};
use crate::lessons::parsed::ParsedLesson;
use crate::model::{
    Call, Conversation, Event, Fate, Happening, Lesson, Loading, Matcher, Occasion, Outcome, When, Words,
};
use crate::text::shell::arguments::Arguments;
use crate::text::shell::{SimpleCommand, simple_commands};
use crate::text::terms::{Terms, terms};
use crate::text::{pattern, words_of};

/// What sessions are searched for on behalf of one rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    /// Its words and its check. `when` is its cue, also where it is the client that loads it.
    lesson: Lesson,
    /// The lessons in whose names hooks note or have noted its breaches. Its own is the first.
    pub noted_as: Vec<String>,
}

impl Watch {
    /// `loads` is how the client loads the rule, if it stands in a file.
    pub fn new(lesson: &Lesson, loads: Option<&Loading>) -> Self {
        let when = match loads {
            None if lesson.when.domain.is_empty() => lesson.when.clone(),
            Some(Loading::Skill { name }) => When { skill: name.as_str().into(), ..When::default() },
            Some(Loading::Paths { paths }) => When { paths: Words(paths.clone()), ..When::default() },
            _ => When::default(),
        };
        let Lesson { text, breach, instead, after, done, .. } = lesson.clone();
        let enforce = if lesson.has_moment() { lesson.enforce } else { Default::default() };
        Self {
            lesson: Lesson { text, when, breach, instead, after, done, enforce, ..Lesson::default() },
            noted_as: vec![lesson.id.to_string()],
        }
    }

    pub fn has_cue(&self) -> bool {
        self.lesson.when != When::default()
    }

    /// Whether any call could be an occasion.
    pub fn is_needed(&self) -> bool {
        self.lesson.breach.is_some() || self.lesson.has_moment() || self.has_cue()
    }

    /// Whether its check says which calls could have broken it. Otherwise its words have to tell.
    pub fn knows_its_calls(&self) -> bool {
        self.lesson.instead.is_some()
            || self.lesson.breach.as_ref().and_then(Matcher::unconditional).is_some()
    }
}

/// A session, with what all rules need of it worked out once.
pub struct SessionCalls<'a> {
    conversation: Conversation,
    checkout: &'a str,
    events: &'a [Event],
    calls: Vec<Option<Call>>,
    turns: Turns<'a>,
    prompts: OnceCell<Vec<Terms>>,
}

impl<'a> SessionCalls<'a> {
    /// `events` are in the order of time.
    pub fn new(conversation: Conversation, checkout: &'a str, events: &'a [Event]) -> Self {
        let calls = events.iter().map(|it| Call::or_finishing(&it.what)).collect();
        Self {
            conversation,
            checkout,
            events,
            calls,
            turns: Turns::new(events, checkout),
            prompts: OnceCell::new(),
        }
    }

    fn around(&self, index: usize) -> Recorded<'_> {
        Recorded { checkout: self.checkout, earlier: &self.events[..index] }
    }

    fn first_cue(&self, lesson: &ParsedLesson) -> Option<&Event> {
        let terms_of = |event: &Event| event.what.typed_prompt().map(terms).unwrap_or_default();
        let said = self.prompts.get_or_init(|| self.events.iter().map(terms_of).collect());
        let is_cue = |(index, event): &(usize, &Event)| {
            let mut cue = Cue {
                prompt: event.what.typed_prompt(),
                call: self.calls[*index].as_ref(),
                ..Cue::default()
            };
            match &event.what {
                Happening::Skill { name, outcome: Outcome::Ok, .. } => cue.skill = Some(name),
                Happening::Command { output, .. } if event.what.has_failed() => cue.error = Some(output),
                _ => {}
            }
            PreparedCue::new(&cue, &said[*index], self.checkout).calls_up(lesson)
        };
        self.events.iter().enumerate().find(is_cue).map(|(_, event)| event)
    }
}

/// A watch, compiled.
pub struct Judge {
    lesson: ParsedLesson,
    noted_as: Vec<String>,
    check: Option<String>,
    /// Its `breach` without the conditions.
    unconditional: Option<CompiledMatcher>,
    /// The commands that it is about: those of its `breach` without their options, and those in its words.
    commands: Option<CompiledMatcher>,
    /// Its words, any of which may name the program to use in place of a forbidden one.
    programs: Vec<String>,
}

impl Judge {
    pub fn new(Watch { lesson, noted_as }: Watch) -> Self {
        let alternatives = lesson.breach.iter().flat_map(Matcher::alternatives);
        let forbidden: Vec<String> =
            alternatives.flat_map(|it| it.command.iter()).flat_map(|it| openings(it)).collect();
        let span_pattern = pattern!("`([^`]+)`");
        let spans = span_pattern.captures_iter(&lesson.text);
        let commands: Vec<String> =
            spans.flat_map(|span| openings(&span[1])).chain(forbidden.iter().cloned()).collect();
        let is_other_program = |word: &String| {
            let is_forbidden = forbidden.iter().any(|it| it.split(' ').any(|own| own == word));
            !forbidden.is_empty() && !is_forbidden && !terms(word).is_empty()
        };
        Self {
            unconditional: lesson
                .breach
                .as_ref()
                .and_then(Matcher::unconditional)
                .map(|it| CompiledMatcher::new(&it)),
            commands: (!commands.is_empty())
                .then(|| CompiledMatcher::new(&Matcher { command: Words(commands), ..Matcher::default() })),
            programs: words_of(&lesson.text).into_iter().filter(is_other_program).collect(),
            check: lesson.check(),
            lesson: ParsedLesson::of(lesson),
            noted_as,
        }
    }

    pub fn occasions(&self, session: &SessionCalls) -> Vec<Occasion> {
        let mut noted = self.noted_by_hooks(session);
        let mut occasions = Vec::new();
        // Claude is sent back once a turn, so what follows a bad finish is a part of it.
        let mut has_finished_badly = false;
        for (index, event) in session.events.iter().enumerate() {
            has_finished_badly &= !matches!(event.what, Happening::Prompt { .. });
            let is_finishing = matches!(event.what, Happening::Reply { .. });
            let note = (!noted.is_empty()).then(|| noted.remove(&event.id.to_string())).flatten();
            let occasion = match note {
                Some(note) => Some(Occasion { fate: ending(note.fate, &event.what), at: event.at, ..note }),
                None if is_finishing && has_finished_badly => None,
                None => self.fate_on_record(session, index).map(|fate| self.occasion(session, event, fate)),
            };
            has_finished_badly |= is_finishing && occasion.as_ref().is_some_and(|it| it.fate != Fate::Kept);
            occasions.extend(occasion);
        }
        occasions.extend(noted.into_values());
        occasions.extend(session.turns.all().filter_map(|turn| {
            let fate = chores::fate(
                self.lesson.moment.as_ref()?,
                self.lesson.lesson.enforce,
                &self.noted_as,
                &turn,
            )?;
            Some(Occasion { check: None, ..self.occasion(session, turn.events().first()?, fate) })
        }));
        let cue =
            (self.lesson.lesson.when != When::default()).then(|| session.first_cue(&self.lesson)).flatten();
        occasions.extend(
            cue.map(|cue| Occasion { call: "cue".into(), ..self.occasion(session, cue, Fate::Cued) }),
        );
        occasions.sort_by(|a, b| (a.at, &a.call).cmp(&(b.at, &b.call)));
        occasions
    }

    fn occasion(&self, session: &SessionCalls, event: &Event, fate: Fate) -> Occasion {
        Occasion {
            conversation: session.conversation,
            call: event.id.to_string(),
            at: event.at,
            fate,
            check: self.check.clone(),
        }
    }

    /// By the id of the call.
    fn noted_by_hooks(&self, session: &SessionCalls) -> HashMap<String, Occasion> {
        let mut noted = HashMap::new();
        for event in session.events {
            let (lesson, call, fate) = match &event.what {
                Happening::Waived { lesson, call, .. } => (lesson, call, Fate::Waived),
                Happening::Breach { lesson, call, asked: true, .. } => (lesson, call, Fate::Asked),
                Happening::Breach { lesson, call, caught: true, .. } => (lesson, call, Fate::Stopped),
                Happening::Breach { lesson, call, .. } => (lesson, call, Fate::Broken),
                _ => continue,
            };
            if self.noted_as.contains(lesson) {
                let mut occasion = self.occasion(session, event, fate);
                occasion.call = call.clone().unwrap_or(occasion.call);
                occasion
                    .check
                    .take_if(|_| matches!(event.what, Happening::Breach { is_past_preview: true, .. }));
                // Of two lessons for one rule, the stricter has answered.
                let first = noted.entry(occasion.call.clone()).or_insert(occasion.clone());
                if first.fate == Fate::Broken {
                    *first = occasion;
                }
            }
        }
        noted
    }

    /// Nothing, if the call is not about the rule, or the record has too little of it.
    fn fate_on_record(&self, session: &SessionCalls, index: usize) -> Option<Fate> {
        let call = session.calls[index].as_ref()?;
        let around = session.around(index);
        match self.lesson.breach.as_ref()?.fit(call, &around) {
            Fit::Yes => Some(Fate::Broken),
            Fit::No => self.comes_up_in(call, &around).then_some(Fate::Kept),
            Fit::Unknown => None,
        }
    }

    fn comes_up_in(&self, call: &Call, around: &Recorded) -> bool {
        let fits = |matcher: &CompiledMatcher| matcher.fit(call, around) == Fit::Yes;
        if let Some(own_calls) = self.lesson.instead.as_ref().or(self.unconditional.as_ref()) {
            return fits(own_calls);
        }
        let is_named =
            |it: &SimpleCommand| !it.is_routine() && self.programs.iter().any(|word| word == it.program());
        self.commands.as_ref().is_some_and(fits)
            || (!self.programs.is_empty() && call.commands().iter().any(is_named))
    }
}

/// What became of a call that a hook objected to, given the call's own event.
fn ending(noted: Fate, call: &Happening) -> Fate {
    match (noted, call) {
        // A reply is on record whatever the user then answers.
        (Fate::Asked, Happening::Reply { .. }) => Fate::Asked,
        (Fate::Asked, Happening::Rejection { .. }) => Fate::Stopped,
        (Fate::Asked, _) => Fate::Approved,
        _ => noted,
    }
}

/// The program and the first subcommand of each command in the text. Looking at files is no rule's subject.
fn openings(text: &str) -> Vec<String> {
    let opening = |command: &SimpleCommand| {
        let operands = Arguments::of(command.words()).operands;
        let subcommand = operands.first().filter(|word| pattern!(r"\A[a-z][a-z0-9:_-]*\z").is_match(word));
        [command.program()].into_iter().chain(subcommand.copied()).collect::<Vec<_>>().join(" ")
    };
    simple_commands(text).iter().filter(|it| !it.is_routine() || it.program() == "git").map(opening).collect()
}
