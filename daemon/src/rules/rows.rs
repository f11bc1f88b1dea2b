//! The one list of rules with their records. `rules`, `lessons`, `trials`, `why`, the report and the pages are views of it.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use evo_core::instructions::skill_of;
use evo_core::lessons::delivery::same_skill;
use evo_core::lessons::file;
use evo_core::lessons::parsed::ParsedLesson;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::lessons::tier::Tier;
use evo_core::measure::evaluation::{Evaluation, OverTime};
use evo_core::measure::past::{Past, PastSessions, Yardstick};
use evo_core::measure::record::Record;
use evo_core::measure::repetition::Repetition;
use evo_core::measure::trial_outcome::{Conclusion, conclude};
use evo_core::measure::verdict::{Comparison, shared_alpha};
use evo_core::measure::{trial_overlap, trial_wording};
use evo_core::model::{
    Edit, Enforcement, Lesson, Loading, Occasion, ProposalId, ProposalState, Rehearsal, Rule, RuleId, Stamp,
    Time, Trial, Verdict,
};
use evo_core::pass::topics::Topic;
use evo_core::rules::RuleSet;
use evo_core::rules::loaded::LoadedText;
use evo_workspace::clock;
use evo_workspace::project::branch;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::topics;
use crate::engine::Scope;
use crate::store::lessons::{self, AcceptedFile};
use crate::store::{occasions, past, proposals, rehearsals, sessions, trials};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct RuleRow {
    #[serde(flatten)]
    pub rule: Rule,
    pub standing: Standing,
    /// The level of its lesson that is in force.
    pub enforce: Option<Enforcement>,
    pub tier: Option<Tier>,
    pub principle: bool,
    /// The agents in use here that neither load it nor are given it.
    #[serde(default)]
    pub unseen_by: Vec<String>,
    /// It has won its trial, and is applied once this branch is checked out.
    #[serde(default)]
    pub awaited_branch: Option<String>,
    pub record: Record,
    /// Only a rule with a lesson, or on trial, gets a verdict.
    #[serde(flatten)]
    pub evaluation: Option<Evaluation>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    InForce,
    /// Another lesson has taken the place of its own, and it is measured no further.
    Replaced,
    /// It is or was on trial, and stands in no file. Its line is 0.
    Tried,
}

impl RuleRow {
    fn without_lesson(rule: Rule, standing: Standing, record: Record) -> Self {
        Self {
            rule,
            standing,
            enforce: None,
            tier: None,
            principle: false,
            unseen_by: Vec::new(),
            awaited_branch: None,
            record,
            evaluation: None,
        }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.evaluation.as_ref().map(|it| it.assessment.verdict)
    }

    /// The change that gave it these words, or the proposal on trial.
    pub fn change(&self) -> Option<&ProposalId> {
        self.evaluation.as_ref()?.change.as_ref()
    }

    pub fn is_in_force(&self) -> bool {
        self.standing == Standing::InForce
    }
}

/// All that is on record of a checkout's rules. A command or a page reads it once.
pub struct Records {
    pub rules: RuleSet,
    pub topics: Vec<Topic>,
    pub lessons: Arc<LessonSet>,
    /// Places in `topics`.
    places: HashMap<RuleId, usize>,
    sessions: PastSessions,
    occasions: HashMap<RuleId, Vec<Occasion>>,
}

impl Records {
    pub fn of(scope: &Scope) -> Result<Self> {
        let rules = super::read(scope)?;
        let topics = topics::all(scope, &rules)?;
        Ok(Self {
            places: topics.iter().enumerate().map(|(place, topic)| (topic.id.clone(), place)).collect(),
            lessons: scope.lessons()?,
            sessions: scope.store().read(|db| past::sessions(db, scope.id))?,
            occasions: scope.store().read(|db| occasions::of_project(db, scope.id))?,
            rules,
            topics,
        })
    }

    pub fn first_session(&self) -> Option<Time> {
        self.sessions.all.first().map(|it| it.started)
    }

    pub fn topic(&self, rule: &RuleId) -> Option<&Topic> {
        self.places.get(rule).map(|place| &self.topics[*place])
    }

    pub fn past(&self, rule: &RuleId) -> Past<'_> {
        let support = self.topic(rule).map(Topic::support).unwrap_or_default();
        let occasions = self.occasions.get(rule).map_or(&[][..], Vec::as_slice);
        Past::new(&self.sessions, self.rules.phases.of(rule), support, occasions)
    }

    pub fn compare_trial(&self, trial: &Trial) -> Comparison {
        Comparison::of_trial(&self.past(&trial.rule).sides(trial, &yardstick_of(trial)))
    }

    pub fn evaluate_trial(&self, trial: &Trial, state: ProposalState) -> Evaluation {
        Evaluation::of_trial(trial, state, &self.past(&trial.rule), &yardstick_of(trial))
    }

    /// Trials come first. The others are in the order of their files and lines.
    pub fn rows(&self, scope: &Scope) -> Result<Vec<RuleRow>> {
        let mut trials = self.trial_rows(scope)?;
        let mut rows = self.written_rows(scope)?;
        // A rule that came out of a trial keeps that trial's verdict.
        for evaluation in rows.iter_mut().filter_map(|row| row.evaluation.as_mut()) {
            let won = |trial: &RuleRow| {
                trial.evaluation.as_ref().is_some_and(|it| {
                    it.trial == Some(ProposalState::Accepted) && it.change == evaluation.change
                })
            };
            let trial = trials.iter().position(won).and_then(|place| trials.remove(place).evaluation);
            if let Some(trial) =
                trial.filter(|it| [Verdict::Helped, Verdict::Hurt].contains(&it.assessment.verdict))
            {
                *evaluation = Evaluation {
                    score: evaluation.score.take(),
                    exposed: std::mem::take(&mut evaluation.exposed),
                    ..trial
                };
            }
        }
        Ok(trials.into_iter().chain(rows).chain(self.procedure_rows(scope)?).collect())
    }

    /// The skills and commands that were made from what the user spelled out. No one line of them is the rule.
    fn procedure_rows(&self, scope: &Scope) -> Result<Vec<RuleRow>> {
        let mut rows = Vec::new();
        for topic in self.topics.iter().filter(|it| it.rule.is_none()) {
            let Some(filing) = topic.filing.as_ref().filter(|it| it.state == ProposalState::Accepted) else {
                continue;
            };
            let made = filing.proposal.edits.iter().find_map(|edit| match edit {
                Edit::Create { path, .. } => Some((
                    path,
                    skill_of(path)
                        .or(path.split_once("/commands/").and_then(|(_, file)| file.strip_suffix(".md")))?,
                )),
                _ => None,
            });
            let Some((file, name)) =
                made.filter(|(file, _)| scope.checkout().open(file).is_ok_and(|it| it.before.is_some()))
            else {
                continue;
            };
            let entry = scope.store().read(|db| proposals::find(db, scope.id, &filing.proposal.id))?;
            let written = entry.and_then(|it| it.decided_at).unwrap_or(filing.proposal.created_at);
            let rule = Rule::new(
                topic.id.clone(),
                topic.text.clone(),
                file,
                1,
                Loading::Skill { name: name.into() },
                written,
            );
            let since = self
                .sessions
                .all
                .iter()
                .flat_map(|it| it.loads.skills.iter().find(|(skill, _)| same_skill(name, skill)));
            let record = Record {
                loaded_sessions: Some(since.filter(|(_, at)| **at >= written).count() as u32),
                taken_back: topic.reversal().map(|it| Stamp(it.remark.at)),
                ..Record::of(&rule, &self.past(&rule.id), None)
            };
            rows.push(RuleRow::without_lesson(rule, Standing::InForce, record));
        }
        Ok(rows)
    }

    fn written_rows(&self, scope: &Scope) -> Result<Vec<RuleRow>> {
        let now = clock::now();
        let rehearsals = scope.store().read(|db| rehearsals::of_project(db, scope.id))?;
        let accepted = scope.store().read(|db| lessons::accepted_files(db, scope.id))?;
        let lessons = self.lessons.by_id();
        let plain: HashMap<&RuleId, ParsedLesson> = self
            .rules
            .all
            .iter()
            .filter_map(|it| Some((&it.id, ParsedLesson::of(self.rules.plain_lesson(it)?))))
            .collect();
        let agents = scope.store().read(|db| sessions::agents_in(db, scope.id))?.into_iter();
        let others: Vec<_> = agents
            .filter_map(|it| Some((it.title, LoadedText::of(&it.instructions?(&scope.project.checkout)))))
            .collect();
        let unseen_by = |rule: &Rule| {
            let is_given =
                rule.lesson.is_some() && !matches!(rule.loads, Loading::Skill { .. } | Loading::Never);
            others
                .iter()
                .filter(|(_, loaded)| !is_given && !loaded.holds(&rule.text))
                .map(|(title, _)| (*title).into())
                .collect()
        };
        let (mut rows, mut measured) = (Vec::new(), Vec::new());
        for rule in self.rules.all.iter().chain(&self.rules.replaced) {
            let loaded = rule.lesson.as_deref().and_then(|id| lessons.get(id)).copied();
            let past = self.past(&rule.id);
            if let Some(loaded) = loaded.map(|it| &**it).or(plain.get(&rule.id)) {
                let yardstick = Yardstick::of(loaded, self.rules.client_loading(&rule.id));
                let wording = self.rules.state_of(&rule.id).and_then(|state| state.wording.as_deref());
                measured.push((
                    rows.len(),
                    loaded,
                    OverTime::new(&past, &yardstick, wording.unwrap_or_default(), rule.written),
                ));
            }
            rows.push(RuleRow {
                rule: rule.clone(),
                standing: if rule.yields_to.is_some() { Standing::Replaced } else { Standing::InForce },
                enforce: loaded.map(LoadedLesson::enforcement),
                tier: loaded.map(|it| it.tier(now)),
                unseen_by: unseen_by(rule),
                awaited_branch: None,
                principle: loaded.is_some_and(|it| it.lesson.principle),
                record: Record {
                    taken_back: self.topic(&rule.id).and_then(Topic::reversal).map(|it| Stamp(it.remark.at)),
                    rehearsal: rehearsal_of(
                        rule,
                        loaded.map(|it| &it.lesson).or(self.rules.plain_origin(rule).map(|it| &it.lesson)),
                        &rehearsals,
                    ),
                    ..Record::of(rule, &past, loaded)
                },
                evaluation: None,
            });
        }

        let significance = scope.engine.config.current().config.trial_terms().significance;
        let alpha = shared_alpha(significance, measured.iter().map(|(.., over_time)| over_time.comparison()));
        let mut by_path = HashMap::<&str, Vec<&AcceptedFile>>::new();
        accepted.iter().for_each(|file| by_path.entry(&file.path).or_default().push(file));
        for (place, loaded, over_time) in measured {
            let change =
                by_path.get(&*file::path(&loaded.lesson.id)).and_then(|files| change_of(loaded, files));
            let change = change.or_else(|| Some(self.rules.plain_origin(&rows[place].rule)?.change.clone()));
            rows[place].evaluation =
                Some(Evaluation { change, ..over_time.evaluate(&loaded.lesson, alpha, now) });
        }
        Ok(rows)
    }

    fn trial_rows(&self, scope: &Scope) -> Result<Vec<RuleRow>> {
        let row = |(trial, state): (Trial, ProposalState)| {
            let mut evaluation = self.evaluate_trial(&trial, state);
            let has_won = state == ProposalState::Trying
                && conclude(self.compare_trial(&trial), trial.terms, false) == Some(Conclusion::Apply);
            let awaited_branch =
                trial.branch.clone().filter(|_| has_won && trial.branch != branch(&scope.project.checkout));
            if let Some(name) = &awaited_branch {
                evaluation.explanation = vec![trial_wording::waiting_for(&trial, name)];
            } else if state == ProposalState::Trying {
                let entry = scope.store().read(|db| proposals::find(db, scope.id, &trial.proposal))?;
                let days = entry.and_then(|it| it.proposal.trial_days);
                let warning = trial_overlap::duplicate(&trial, &self.rules)
                    .map(|rule| trial_wording::spoiled_by(&trial, rule));
                let progress = trial_wording::progress(&trial, &evaluation.assessment, days, clock::now());
                evaluation.explanation = warning.into_iter().chain(progress).collect();
            }
            let Trial { rule: id, lesson, started, .. } = trial;
            let rule = Rule {
                lesson: Some(lesson.id.to_string()),
                ..Rule::new(id, lesson.text, &file::path(&lesson.id), 0, Loading::Never, started)
            };
            let record = Record { written: Stamp(started), ..Record::default() };
            Ok(RuleRow {
                evaluation: Some(evaluation),
                awaited_branch,
                ..RuleRow::without_lesson(rule, Standing::Tried, record)
            })
        };
        scope.store().read(|db| trials::of_project(db, scope.id))?.into_iter().map(row).collect()
    }
}

pub fn all(scope: &Scope) -> Result<Vec<RuleRow>> {
    Records::of(scope)?.rows(scope)
}

pub fn repetition(rows: &[RuleRow]) -> Option<Repetition> {
    Repetition::of(rows.iter().filter(|row| row.is_in_force()).map(|row| &row.record))
}

fn yardstick_of(trial: &Trial) -> Yardstick {
    Yardstick::of(&ParsedLesson::of(trial.lesson.clone()), None)
}

/// A rehearsal is kept under the wording of the rule's lesson, or else under its id.
fn rehearsal_of(rule: &Rule, lesson: Option<&Lesson>, all: &HashMap<String, Rehearsal>) -> Option<Rehearsal> {
    let lesson = lesson.filter(|_| !all.is_empty());
    lesson.and_then(|it| all.get(&it.wording())).or_else(|| all.get(&rule.id.0)).copied()
}

/// The first of the changes to the lesson's file that gave it its present words.
fn change_of(loaded: &ParsedLesson, changes: &[&AcceptedFile]) -> Option<ProposalId> {
    let wording = loaded.lesson.wording();
    let has_these_words =
        |text: &String| file::parse(loaded.lesson.id.clone(), text).is_ok_and(|it| it.wording() == wording);
    changes.iter().find(|it| it.text.as_ref().is_some_and(has_these_words)).map(|it| it.change.clone())
}
