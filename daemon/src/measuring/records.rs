//! The one place where a rule's record is worked out.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::lessons::delivery::same_skill;
use evo_core::lessons::file;
use evo_core::lessons::set::LessonSet;
use evo_core::measure::occasions::Occasions;
use evo_core::measure::record::RuleRecord;
use evo_core::model::{Evidence, Loading, Rehearsal, Rule, Stamp, Time};
use evo_core::pass::topics::{Said, Saying, Topic};

use super::LessonResult;
use super::Measurer;
use super::linked::Linked;
use crate::engine::Scope;
use crate::store::{lessons, occasions, rehearsals, sessions};

/// All that is known of a checkout's rules. A command or a page reads it once.
pub struct Records {
    /// In the order of their files and lines.
    pub rules: Vec<RuleHistory>,
    /// Of lessons and trials.
    pub results: Vec<LessonResult>,
    pub topics: Vec<Topic>,
}

pub struct RuleHistory {
    pub rule: Rule,
    pub record: RuleRecord,
    pub sayings: Vec<Saying>,
    /// How its check fared in each session.
    pub occasions: Vec<Occasions>,
}

impl Records {
    pub fn of(scope: &Scope) -> Result<Self> {
        let mut measurer = Measurer::catch_up(scope)?;
        let mut results = measurer.results()?;
        let sources = Sources::read(&measurer, &results)?;
        let rules: Vec<_> = sources.linked.rules.all.iter().map(|rule| sources.history(rule)).collect();

        let by_lesson: HashMap<&String, &RuleRecord> =
            rules.iter().filter_map(|it| Some((it.rule.lesson.as_ref()?, &it.record))).collect();
        for result in results.iter_mut().filter(|it| it.is_in_force()) {
            result.record = by_lesson.get(&result.lesson).copied().cloned();
        }
        Ok(Self { rules, results, topics: measurer.linked.take().map(|it| it.topics).unwrap_or_default() })
    }

    /// By a rule's id, by its lesson's, or by FILE:LINE.
    pub fn find(&self, written: &str) -> Option<&RuleHistory> {
        self.rules.iter().find(|it| it.rule.answers_to(written))
    }
}

struct Sources<'a> {
    linked: &'a Linked,
    lesson_set: &'a LessonSet,
    /// By lesson.
    results: HashMap<&'a str, &'a LessonResult>,
    occasions: HashMap<String, Vec<Occasions>>,
    /// By the lesson's path.
    evidence: HashMap<String, Vec<Evidence>>,
    /// By wording.
    rehearsals: HashMap<String, Rehearsal>,
    /// When sessions loaded each file or skill.
    loads: HashMap<String, Vec<Time>>,
}

impl<'a> Sources<'a> {
    fn read(measurer: &'a Measurer, results: &'a [LessonResult]) -> Result<Self> {
        let (linked, project) = (measurer.linked()?, measurer.scope.id);
        measurer.scope.store().read(|db| {
            let mut loads = HashMap::<String, Vec<Time>>::new();
            for (name, at) in sessions::loads(db, project)? {
                loads.entry(name).or_default().push(at);
            }
            Ok(Self {
                linked,
                lesson_set: &measurer.lesson_set,
                results: results.iter().filter(|it| it.is_in_force()).map(|it| (&*it.lesson, it)).collect(),
                occasions: occasions::of_project(db, project)?,
                evidence: lessons::evidence(db, project)?,
                rehearsals: rehearsals::of_project(db, project)?,
                loads,
            })
        })
    }

    fn history(&self, rule: &Rule) -> RuleHistory {
        let loaded = rule.lesson.as_ref().and_then(|id| self.lesson_set.find(id));
        let result = rule.lesson.as_ref().and_then(|id| self.results.get(id.as_str()));
        let since = result.map_or(rule.written, |it| it.tracked_since);
        let evidence = loaded.and_then(|it| self.evidence.get(&file::path(&it.lesson.id)));
        let topic = self.linked.topic_of(rule);
        let sayings = self.linked.sayings(&rule.text, topic, evidence.map_or(&[], Vec::as_slice));
        let checked = loaded.filter(|it| it.breach.is_some());
        let occasions = checked.and_then(|it| self.occasions.get(&it.id)).cloned().unwrap_or_default();
        let sessions = || self.linked.conversations.since(since);
        let with_review = |state| sessions().filter(|it| it.is_reviewed == Some(state)).count() as u32;
        let wording = loaded.map_or_else(|| rule.id.0.clone(), |it| it.wording.clone());
        let record = RuleRecord {
            written: Stamp(rule.written.min(since)),
            since: Stamp(since),
            said_before: Said::of(sayings.iter().filter(|it| it.at <= since).cloned()),
            said_since: Said::of(sayings.iter().filter(|it| it.at > since).cloned()),
            taken_back: topic.and_then(Topic::reversal).map(|it| Stamp(it.remark.at)),
            reviewed_sessions: with_review(true),
            unreviewed_sessions: with_review(false),
            occasions: checked.map(|_| occasions.iter().copied().fold(Occasions::default(), Occasions::plus)),
            missing_from: rule.missing_from.clone(),
            can_load: rule.loads != Loading::Never,
            loaded_sessions: result
                .map(|it| it.tally.loaded)
                .or_else(|| self.sessions_that_loaded(rule, since)),
            rehearsal: self.rehearsals.get(&wording).copied(),
        };
        RuleHistory { rule: rule.clone(), record, sayings, occasions }
    }

    /// For a rule that no lesson tracks.
    fn sessions_that_loaded(&self, rule: &Rule, since: Time) -> Option<u32> {
        let count = |is_its: &dyn Fn(&str) -> bool| {
            let times = self.loads.iter().filter(|(name, _)| is_its(name)).flat_map(|(_, times)| times);
            times.filter(|at| **at >= since).count() as u32
        };
        match &rule.loads {
            Loading::Always => Some(self.linked.conversations.since(since).count() as u32),
            Loading::Skill { name } => Some(count(&|loaded| same_skill(name, loaded))),
            // Only hooks hear of such a load, so none on record is not none at all.
            Loading::Paths { .. } => Some(count(&|loaded| loaded == rule.file)).filter(|it| *it > 0),
            Loading::Occasion | Loading::Never => None,
        }
    }
}
