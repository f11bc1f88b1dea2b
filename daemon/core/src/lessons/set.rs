//! The lessons that hold in one checkout.

use std::collections::{BTreeSet, HashMap};
use std::ops::Deref;
use std::sync::Arc;

use super::parsed::ParsedLesson;
use super::precedence;
use super::tier::{self, Tier, Uses};
use crate::model::{Enforcement, Time, Trial};
use crate::text::yaml::Malformed;

/// A lesson, with what this checkout and this user's record say about it.
pub struct LoadedLesson {
    parsed: Arc<ParsedLesson>,
    /// When it was first accepted or, if it was written by hand, when its file was.
    pub created: Time,
    pub modified: Time,
    /// Its file is just as this user accepted it.
    pub is_as_accepted: bool,
    /// The user said or wrote it themselves.
    pub is_stated: bool,
    /// It was accepted in another worktree, and its file has not arrived here.
    pub is_carried: bool,
    /// This user has accepted its `ask` or `deny`, or it has neither.
    pub is_trusted: bool,
    /// The lesson that replaces it, or says the opposite and comes first.
    pub yields_to: Option<String>,
    /// It is replaced, and no longer checked either.
    pub is_retired: bool,
    /// From 0.1 to 10: how well it has been kept lately.
    pub weight: f64,
    pub uses: Uses,
}

impl Deref for LoadedLesson {
    type Target = ParsedLesson;

    fn deref(&self) -> &ParsedLesson {
        &self.parsed
    }
}

impl LoadedLesson {
    /// As if the user had written it by hand, with nothing on record about it.
    pub fn new(parsed: Arc<ParsedLesson>, modified: Time) -> Self {
        Self {
            is_trusted: !parsed.lesson.may_stop_calls(),
            parsed,
            created: modified,
            modified,
            is_as_accepted: false,
            is_stated: true,
            is_carried: false,
            yields_to: None,
            is_retired: false,
            weight: 1.0,
            uses: Uses::default(),
        }
    }

    pub fn tier(&self, now: Time) -> Tier {
        match self.yields_to {
            Some(_) => Tier::Cold,
            None => tier::tier(&self.lesson, self.is_stated, self.created, &self.uses, now),
        }
    }

    /// Until the user has accepted it, a guard only reminds.
    pub fn enforcement(&self) -> Enforcement {
        if self.is_trusted { self.lesson.enforce } else { Enforcement::Remind }
    }

    /// A project's lesson may have come with a clone. It displaces one of the user's own only with their yes.
    pub fn may_displace(&self, other: &Self) -> bool {
        self.lesson.id.is_global || !other.lesson.id.is_global || self.is_as_accepted
    }

    /// Whether it can stop a tool call.
    pub fn is_guard(&self) -> bool {
        !self.is_retired && self.is_trusted && self.lesson.may_stop_calls()
    }
}

#[derive(Default)]
pub struct LessonSet {
    /// In order of precedence: project, domain, global; then the newer.
    pub all: Vec<LoadedLesson>,
    /// Each with its file's path.
    pub malformed: Vec<(String, Malformed)>,
    /// The project's languages and libraries.
    pub domains: BTreeSet<String>,
    /// Those that are running.
    pub trials: Vec<Trial>,
}

impl LessonSet {
    pub fn of(mut lessons: Vec<LoadedLesson>) -> Self {
        precedence::resolve(&mut lessons);
        Self { all: lessons, ..Self::default() }
    }

    pub fn by_id(&self) -> HashMap<&str, &LoadedLesson> {
        self.all.iter().map(|loaded| (loaded.id.as_str(), loaded)).collect()
    }

    pub fn find(&self, written: &str) -> Option<&LoadedLesson> {
        self.all.iter().find(|loaded| loaded.lesson.id.answers_to(written))
    }
}
