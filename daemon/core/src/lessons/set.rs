//! The lessons that hold in one checkout, ready for the hooks.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use globset::GlobSet;

use super::file::{self, Malformed};
use super::known_rules::KnownRule;
use super::matcher::{CompiledMatcher, globs};
use super::tier::{self, Tier, Uses};
use crate::model::{Enforcement, Lesson, Time, Trial};
use crate::text::hex_digest;
use crate::text::stance::Stance;
use crate::text::terms::{Terms, likeness, terms};

/// A lesson's file, and what the ledger knows of it.
pub struct Source {
    pub path: String,
    pub text: Result<String, String>,
    pub written: Time,
    /// When it was first accepted, and whether on the user's own words. `None` if it was written by hand.
    pub accepted: Option<(Time, bool)>,
    /// It was accepted in another worktree, and has not arrived here.
    pub is_carried: bool,
}

pub struct LoadedLesson {
    pub lesson: Lesson,
    /// `lesson.id` as text.
    pub id: String,
    pub born: Time,
    /// Whether `born` is the time of a yes, and not only that of its file.
    pub is_accepted: bool,
    pub wording: String,
    pub written: Time,
    pub is_stated: bool,
    pub is_carried: bool,
    /// This user has accepted its `ask` or `deny`, or it has neither.
    pub is_trusted: bool,
    /// The lesson that replaces it, or says the opposite and comes first.
    pub yields_to: Option<String>,
    pub is_retired: bool,
    pub terms: Terms,
    pub topics: Vec<Terms>,
    pub paths: GlobSet,
    pub breach: Option<CompiledMatcher>,
    pub instead: Option<CompiledMatcher>,
    /// From 0.1 to 10: how well it has been kept lately.
    pub weight: f64,
    uses: Mutex<Uses>,
}

#[derive(Default)]
pub struct LessonSet {
    /// In order of precedence: project, domain, global; then the newer.
    pub lessons: Vec<LoadedLesson>,
    pub malformed: Vec<(String, Malformed)>,
    /// The lessons, and the rules in the instruction files.
    pub rules: Vec<KnownRule>,
    /// The project's languages and libraries.
    pub domains: BTreeSet<String>,
    /// Those that are running.
    pub trials: Vec<Trial>,
}

/// What a yes to a lesson's `ask` or `deny` is a yes to. `project` is empty for a global one.
pub fn guard_hash(project: &str, lesson: &Lesson) -> Option<String> {
    let project = if lesson.id.is_global { "" } else { project };
    (lesson.enforce >= Enforcement::Ask).then(|| {
        hex_digest(&[project, &lesson.id.name, &file::flow(&lesson.breach), &lesson.enforce.to_string()])
    })
}

impl LessonSet {
    pub fn new(
        project: &str,
        sources: Vec<Source>,
        trusted: &HashSet<String>,
        mut uses: HashMap<String, Uses>,
    ) -> Self {
        let mut library = Self::default();
        for Source { path, text, written, accepted, is_carried } in sources {
            let Some(id) = file::id_at(&path) else { continue };
            match text.map_err(|reason| Malformed { line: 1, reason }).and_then(|text| file::parse(id, &text))
            {
                Err(malformed) => library.malformed.push((path, malformed)),
                Ok(lesson) => library.lessons.push(LoadedLesson {
                    id: lesson.id.to_string(),
                    born: accepted.map_or(written, |(at, _)| at),
                    written,
                    is_stated: accepted.is_none_or(|(_, is_stated)| is_stated),
                    is_carried,
                    is_trusted: guard_hash(project, &lesson).is_none_or(|hash| trusted.contains(&hash)),
                    yields_to: None,
                    is_retired: false,
                    weight: 1.0,
                    is_accepted: accepted.is_some(),
                    wording: lesson.wording(),
                    terms: terms(crate::text::head(&lesson.text, 400)),
                    topics: lesson
                        .when
                        .topic
                        .iter()
                        .chain(&*lesson.when.domain)
                        .map(|topic| terms(topic))
                        .filter(|it| !it.is_empty())
                        .collect(),
                    paths: globs(&lesson.when.paths).unwrap_or_default(),
                    breach: lesson.breach.as_ref().map(CompiledMatcher::new),
                    instead: lesson.instead.as_ref().map(CompiledMatcher::new),
                    uses: uses.remove(&lesson.id.to_string()).unwrap_or_default().into(),
                    lesson,
                }),
            }
        }
        library.lessons.sort_by_key(|it| {
            (
                it.lesson.id.is_global,
                it.lesson.id.is_global && it.lesson.when.domain.is_empty(),
                std::cmp::Reverse(it.born),
            )
        });
        library.settle_precedence();
        library
    }

    fn settle_precedence(&mut self) {
        let mut verdicts = Vec::new();
        for newer in self.lessons.iter().filter(|it| !it.lesson.supersedes.is_empty()) {
            let is_named = |old: &LoadedLesson| {
                old.id != newer.id
                    && newer.lesson.supersedes.iter().any(|name| old.lesson.id.answers_to(name))
            };
            // A project can say otherwise than a global lesson, but cannot switch its guard off.
            let named = self.lessons.iter().enumerate().filter(|(_, old)| is_named(old));
            verdicts.extend(named.map(|(index, old)| {
                (index, newer.id.clone(), newer.lesson.id.is_global || !old.lesson.id.is_global)
            }));
        }
        let stances: Vec<Stance> =
            self.lessons.iter().map(|it| Stance::of(crate::text::head(&it.lesson.text, 400))).collect();
        let mut by_term = HashMap::<&String, Vec<usize>>::new();
        let yielding: HashSet<usize> = verdicts.iter().map(|(index, ..)| *index).collect();
        for (index, held) in self.lessons.iter().enumerate().filter(|(index, _)| !yielding.contains(index)) {
            let earlier =
                held.terms.iter().filter_map(|term| by_term.get(term)).flat_map(|all| all.iter().take(8));
            let overrules = |other: &&usize| {
                let other_held = &self.lessons[**other];
                let is_same_occasion = other_held.lesson.when == held.lesson.when
                    || other_held.lesson.id.is_global != held.lesson.id.is_global
                    || !other_held.lesson.when.domain.is_empty();
                is_same_occasion
                    && stances[**other].conflicts_with(&stances[index])
                    && likeness(&other_held.terms, &held.terms) >= 0.5
            };
            match earlier.into_iter().find(overrules) {
                Some(winner) => verdicts.push((index, self.lessons[*winner].id.clone(), false)),
                None => held.terms.iter().for_each(|term| by_term.entry(term).or_default().push(index)),
            }
        }
        for (index, winner, is_retired) in verdicts {
            self.lessons[index].yields_to = Some(winner);
            self.lessons[index].is_retired |= is_retired;
        }
    }

    pub fn find(&self, written: &str) -> Option<&LoadedLesson> {
        self.lessons.iter().find(|held| held.lesson.id.answers_to(written))
    }
}

impl LoadedLesson {
    pub fn tier(&self, now: Time) -> Tier {
        match self.yields_to {
            Some(_) => Tier::Cold,
            None => tier::tier(
                &self.lesson,
                self.is_stated,
                self.born,
                &self.uses.lock().unwrap_or_else(PoisonError::into_inner),
                now,
            ),
        }
    }

    pub fn note_use(&self, at: Time) {
        self.uses.lock().unwrap_or_else(PoisonError::into_inner).add(at);
    }

    /// Until the user has accepted it, a guard only reminds.
    pub fn rung(&self) -> Enforcement {
        if self.is_trusted { self.lesson.enforce } else { Enforcement::Remind }
    }
}

impl LoadedLesson {
    /// A lesson that is in no library yet.
    pub fn proposed(lesson: &Lesson, born: Time) -> Option<Self> {
        let source = Source {
            path: file::path(&lesson.id),
            text: Ok(file::render(lesson)),
            written: born,
            accepted: None,
            is_carried: false,
        };
        LessonSet::new("", vec![source], &HashSet::new(), HashMap::new()).lessons.pop()
    }
}
