//! A lesson in force or on trial, with how its breaches and its occasions are told.

use crate::lessons::matcher::{CompiledMatcher, Fit, Surroundings, globs};
use crate::lessons::set::LoadedLesson;
use crate::model::{Call, Evidence, Happening, Loading, Matcher, Outcome, Signal, Time, Words};
use crate::text::path::relative;
use crate::text::pattern;
use crate::text::shell::arguments::Arguments;
use crate::text::shell::{SimpleCommand, simple_commands};
use crate::text::stance::Stance;
use crate::text::terms::{Terms, likeness, terms};
use crate::text::words_of;

use super::observe::correction;
use crate::lessons::delivery::same_skill;
use crate::signals::cluster::ALIKE;

pub struct Subject<'a> {
    pub loaded: &'a LoadedLesson,
    /// Its name in the record of what sessions loaded.
    pub name: String,
    /// When it got this wording.
    pub since: Time,
    /// When it got its first.
    pub tracked_since: Time,
    /// The words and sessions that gave rise to it.
    pub evidence: Vec<Evidence>,
    /// Its `home`, if that file still holds the rule.
    pub home: Option<Home>,
    /// Its `breach` without the conditions.
    unconditional: Option<CompiledMatcher>,
    /// The commands that it is about: those of its `breach` without their options, and those in its words.
    commands: Option<CompiledMatcher>,
    /// Its words, any of which may name the program to use in place of a forbidden one.
    programs: Vec<String>,
    sayings: Vec<Terms>,
}

pub struct Home {
    path: String,
    loads: Loading,
    paths: globset::GlobSet,
    /// The versions of the file from before the lesson, which an older branch still loads.
    pub outdated: Vec<String>,
}

impl Home {
    pub fn new(path: &str, loads: &Loading, outdated: Vec<String>) -> Self {
        let paths = match loads {
            Loading::Paths { paths } => globs(paths).unwrap_or_default(),
            _ => Default::default(),
        };
        Self { path: path.into(), loads: loads.clone(), paths, outdated }
    }

    pub fn is_always_loaded(&self) -> bool {
        self.loads == Loading::Always
    }

    pub fn is_loaded_by(&self, what: &Happening, checkout: &str) -> bool {
        match (what, &self.loads) {
            (Happening::Loaded { path }, _) => {
                path.ends_with(&format!("/{}", self.path.trim_start_matches("~/")))
            }
            _ => self.is_called_up_by(what, checkout),
        }
    }

    /// Unlike a report of its loading, this also happened before the file was there.
    pub fn is_called_up_by(&self, what: &Happening, checkout: &str) -> bool {
        match (what, &self.loads) {
            (Happening::Skill { name, outcome: Outcome::Ok, .. }, Loading::Skill { name: own }) => {
                same_skill(own, name)
            }
            (Happening::Read { path, outcome: Outcome::Ok }, _) => {
                self.paths.is_match(relative(path, checkout))
            }
            _ => false,
        }
    }

    pub fn loads_on_occasion(&self) -> bool {
        matches!(self.loads, Loading::Paths { .. } | Loading::Skill { .. })
    }
}

impl<'a> Subject<'a> {
    pub fn new(loaded: &'a LoadedLesson, name: String, evidence: Vec<Evidence>) -> Self {
        let lesson = &loaded.lesson;
        let quoted = evidence.iter().filter(|it| it.kind.is_stated()).map(|it| terms(&it.quote));
        let alternatives = lesson.breach.iter().flat_map(Matcher::alternatives);
        let forbidden: Vec<String> =
            alternatives.flat_map(|it| it.command.iter()).flat_map(|it| openings(it)).collect();
        let spans = pattern!("`([^`]+)`").captures_iter(&lesson.text);
        let commands: Vec<String> =
            spans.flat_map(|span| openings(&span[1])).chain(forbidden.iter().cloned()).collect();
        let is_other_program = |word: &String| {
            !forbidden.is_empty() && forbidden.iter().all(|it| it.split(' ').all(|own| own != word))
        };
        Self {
            home: None,
            since: loaded.created,
            tracked_since: loaded.created,
            unconditional: lesson
                .breach
                .as_ref()
                .and_then(Matcher::occasion)
                .map(|it| CompiledMatcher::new(&it)),
            commands: (!commands.is_empty())
                .then(|| CompiledMatcher::new(&Matcher { command: Words(commands), ..Matcher::default() })),
            programs: words_of(&lesson.text)
                .into_iter()
                .filter(|it| !terms(it).is_empty())
                .filter(is_other_program)
                .collect(),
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

    /// The calls that could have breached it, where its check says which those are.
    pub fn opportunity(&self) -> Option<&CompiledMatcher> {
        self.loaded.instead.as_ref().or(self.unconditional.as_ref())
    }

    /// Whether the call is evidence that the lesson's subject came up.
    pub fn comes_up_in(&self, call: &Call, around: &dyn Surroundings) -> bool {
        let fits = |matcher: &CompiledMatcher| matcher.fit(call, around) == Fit::Yes;
        let is_named =
            |it: &SimpleCommand| !it.is_routine() && self.programs.iter().any(|word| word == it.program());
        match self.opportunity() {
            Some(opportunity) => fits(opportunity),
            None => {
                self.commands.as_ref().is_some_and(fits)
                    || (!self.programs.is_empty() && call.commands().iter().any(is_named))
            }
        }
    }

    /// Whether the signal is a correction that, by its words, asks for this lesson again.
    pub fn is_asked_for_by(&self, signal: &Signal) -> bool {
        correction(signal).is_some_and(|words| self.is_repeated_by(signal, &terms(words)))
    }

    pub(super) fn is_repeated_by(&self, signal: &Signal, said: &Terms) -> bool {
        self.sayings.iter().any(|saying| likeness(saying, said) >= ALIKE)
            && !Stance::of(&signal.quote).conflicts_with(&Stance::of(&self.loaded.lesson.text))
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
