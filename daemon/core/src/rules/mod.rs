//! The rules of a checkout: the statements of its instruction files, and its lessons.

mod collect;
mod identity;
pub mod loaded;
mod lookup;
pub mod phases;
pub mod statements;
mod wording;
pub mod writings;

use crate::lessons::set::LessonSet;
use crate::model::{Lesson, Loading, Rule, RuleId, RuleState, Time};
use collect::Found;
pub use collect::{holds_words, own_words};
pub use identity::{Known, Merge, PlainRule};
use lookup::TermIndex;
use phases::{Phases, Sighting};

/// An instruction file, as it was read.
pub struct RuleFile {
    pub path: String,
    pub text: String,
    pub loads: Loading,
    pub modified: Time,
}

/// The rules as the files have them, with their ids. What else tells when they were written can still be added.
pub struct Collected {
    found: Vec<Found>,
    replaced: Vec<Rule>,
    twins: Vec<(String, String)>,
    pub merges: Vec<Merge>,
}

#[derive(Default)]
pub struct RuleSet {
    /// In the order of their files and lines. Lessons that stand in no such file come last.
    pub all: Vec<Rule>,
    /// Those whose lessons have given way to others.
    pub replaced: Vec<Rule>,
    /// Each lesson that tracks a rule which has one already, and that one.
    pub twins: Vec<(String, String)>,
    pub phases: Phases,
    pub plain: Vec<PlainRule>,
    /// Stored ids that have turned out to be those of one rule.
    pub merges: Vec<Merge>,
    checkout: String,
    index: TermIndex,
}

impl Collected {
    pub fn new(files: &[RuleFile], lessons: &LessonSet, known: &Known) -> Self {
        collect::all(files, lessons, known)
    }

    /// Until this is settled, `written` is the earliest time at which their present words are known to have stood.
    pub fn rules_mut(&mut self) -> impl Iterator<Item = &mut Rule> {
        self.found.iter_mut().map(|found| &mut found.rule)
    }

    pub fn has_new_words(&self) -> bool {
        self.found.iter().any(|found| !found.has_known_words)
    }

    /// Holds the rules against the phases on record, which gain whatever has changed in this checkout.
    pub fn settle(mut self, known: Known, files: &[RuleFile], checkout: &str, now: Time) -> RuleSet {
        let mut phases = Phases::new(known.phases, &self.merges);
        let sighting = Sighting { checkout, files, now };
        self.found.iter_mut().for_each(|found| phases.note_present(found, &sighting));
        let all: Vec<Rule> = self.found.into_iter().map(|found| found.rule).collect();
        phases.note_absent(&all, &sighting);
        for rule in &mut self.replaced {
            rule.written = phases.of(&rule.id).first().map_or(rule.written, |first| first.since);
        }
        let index = TermIndex::of(all.iter().map(|rule| rule.text.as_str()));
        RuleSet {
            all,
            replaced: self.replaced,
            twins: self.twins,
            phases,
            plain: known.plain,
            merges: self.merges,
            checkout: checkout.into(),
            index,
        }
    }
}

impl RuleSet {
    pub fn get(&self, id: &RuleId) -> Option<&Rule> {
        self.all.iter().find(|rule| rule.id == *id)
    }

    /// The last change that wrote the rule, if that gave it no lesson file.
    pub fn plain_origin(&self, rule: &Rule) -> Option<&PlainRule> {
        self.plain
            .iter()
            .rfind(|it| it.rule == rule.id)
            .filter(|_| self.state_of(&rule.id).is_some_and(|it| it.lesson.is_none()))
    }

    /// What a lesson for a learned rule would say, if the rule has none.
    pub fn plain_lesson(&self, rule: &Rule) -> Option<Lesson> {
        let origin = self.plain_origin(rule)?.lesson.clone();
        Some(Lesson { text: rule.text.clone(), home: Some(rule.file.clone()), ..origin })
    }

    /// How the client loads the rule, unless hooks deliver it.
    pub fn client_loading(&self, rule: &RuleId) -> Option<&Loading> {
        let state = self.state_of(rule)?;
        state.read_from.as_ref().and(state.loads.as_ref())
    }

    /// How it stands in this checkout, or last stood.
    pub fn state_of(&self, rule: &RuleId) -> Option<&RuleState> {
        let own = self.phases.of(rule).iter().filter(|it| it.is_shared || it.checkout == self.checkout);
        own.rev().find_map(|phase| phase.state.as_ref())
    }

    /// By what a person may call it: its id, its lesson's id or name, or FILE:LINE.
    pub fn find(&self, written: &str) -> Option<&Rule> {
        let is_of_global_lesson =
            |rule: &&Rule| rule.lesson.as_ref().is_some_and(|id| id.starts_with("global/"));
        self.all.iter().filter(|rule| rule.answers_to(written)).min_by_key(is_of_global_lesson)
    }
}
