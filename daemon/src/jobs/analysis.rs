//! A project's analysis: scores, patterns, weights, templates and transfer.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use evo_core::measure::quality::{self, Graded};
use evo_core::model::{Conduct, ProposalId, Run, Stamp, Step, Time, Verdict};
use evo_core::patterns::transfer::Profile;
use evo_core::patterns::weights::Weights;
use evo_core::patterns::{self, Insights, templates};
use evo_workspace::tree::Tree;
use evo_workspace::{clock, scan};
use serde::{Deserialize, Serialize};

use super::suggestions;
use crate::engine::Scope;
use crate::measuring::LessonResult;
use crate::measuring::Measurer;
use crate::snapshot::Urgency;
use crate::store::{ProjectId, insights, observations, runs};

/// The latest so many runs are analysed, which bounds the memory.
const RUN_LIMIT: u32 = 10_000;
/// Older runs have less than a third of a new one's say in a weight.
const WEIGHED_DAYS: u32 = 120;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Analyze {
    pub window_days: u32,
    pub min_quality: f64,
    /// Stores and proposes nothing.
    pub dry_run: bool,
}

impl Analyze {
    pub const DAILY: Self = Self { window_days: 30, min_quality: 0.75, dry_run: false };
}

#[derive(Default, Serialize, Deserialize)]
pub struct Analysed {
    #[serde(flatten)]
    pub insights: Insights,
    pub scores: BTreeMap<String, u8>,
    /// The new ones, with their titles.
    pub proposals: Vec<(ProposalId, String)>,
}

impl Analyze {
    pub fn run_in(self, scope: &Scope) -> Result<Analysed> {
        let (now, store, config) = (clock::now(), scope.store(), scope.engine.config.current().config);
        let (measurer, from) = (Measurer::catch_up(scope)?, now.minus_days(self.window_days));
        let results = measurer.results()?;
        let runs =
            store.read(|db| runs::since(db, scope.id, from.min(now.minus_days(WEIGHED_DAYS)), RUN_LIMIT))?;
        let mut graded = quality::grade(&runs, config.quality_weights());
        graded.retain(|it| it.run.skill.as_ref().is_none_or(|skill| config.monitors(skill)));
        let weights = weigh(
            store.read(|db| insights::latest(db, scope.id))?.unwrap_or_default(),
            &graded,
            &results,
            now,
        );
        graded.retain(|it| it.run.at >= from);

        let insights = Insights { at: Stamp(now), weights, ..self.look_at(&graded) };
        let scores: BTreeMap<String, u8> =
            results.iter().filter_map(|it| Some((it.lesson.clone(), it.score.as_ref()?.total))).collect();
        if self.dry_run || scope.id == ProjectId::UNSEEN || scope.settings().excluded {
            return Ok(Analysed { insights, scores, proposals: Vec::new() });
        }
        let others = store.read(|db| insights::profiles(db, scope.id))?;
        let (profile, day) = (profile(&measurer, &runs, &results, &others), now.date().to_string());
        store.write(|db| insights::save(db, scope.id, &insights, &profile))?;
        for slice in Vec::from_iter(&scores).chunks(100) {
            store.write(|db| {
                slice.iter().try_for_each(|(lesson, score)| {
                    observations::save_score(db, scope.id, lesson, &day, **score)
                })
            })?;
        }
        let proposals = suggestions::file(&measurer, &insights, &profile, others, &results, &graded)?;
        scope.engine.snapshots.invalidate(Some(&scope.project.identity), Urgency::Later);
        Ok(Analysed { insights, scores, proposals })
    }

    fn look_at(self, graded: &[Graded]) -> Insights {
        let mut by_skill = BTreeMap::<String, Vec<&Graded>>::new();
        for (skill, run) in graded.iter().filter_map(|it| Some((it.run.skill.clone()?, it))) {
            by_skill.entry(skill).or_default().push(run);
        }
        let good: Vec<&Graded> = graded.iter().filter(|it| it.is_good(self.min_quality)).collect();
        let poor: Vec<&Graded> = graded.iter().filter(|it| it.is_poor()).collect();
        let others: Vec<&Graded> = graded.iter().filter(|it| it.run.skill.is_none()).collect();
        Insights {
            without_skill: (!others.is_empty()).then(|| quality::summarise(&others)),
            window_days: self.window_days,
            min_quality: self.min_quality,
            sessions: graded.iter().map(|it| it.session).collect::<HashSet<_>>().len(),
            runs: graded.len(),
            skills: by_skill.into_iter().map(|(skill, runs)| (skill, quality::summarise(&runs))).collect(),
            good: patterns::mine(&good, graded),
            poor: patterns::mine(&poor, graded),
            standouts: patterns::standouts::find(graded),
            templates: templates::find(&good),
            ..Insights::default()
        }
    }
}

fn weigh(earlier: Insights, graded: &[Graded], results: &[LessonResult], now: Time) -> Weights {
    let is_new_day = earlier.at.date() != now.date();
    let merits = || graded.iter().filter_map(|it| Some((it.run, it.merit()?)));
    let skills = merits().filter_map(|(run, merit)| Some((run.skill.as_deref()?, run.at, merit)));
    let tools = merits().flat_map(|(run, merit)| {
        let used: HashSet<&Step> = run.steps.iter().filter(|step| !matches!(step, Step::Skill(_))).collect();
        used.into_iter().map(move |step| (step.name(), run.at, merit))
    });
    let lessons = results.iter().flat_map(|it| {
        it.exposed.iter().map(|seen| (it.lesson.as_str(), seen.at, f64::from(seen.conduct == Conduct::Kept)))
    });
    let Weights { skills: old_skills, tools: old_tools, lessons: old_lessons } = earlier.weights;
    let mut tools = old_tools.updated(tools, now, is_new_day);
    tools.0.retain(|_, weight| weight.uses >= 3);
    Weights {
        skills: old_skills.updated(skills, now, is_new_day),
        tools,
        lessons: old_lessons.updated(lessons, now, is_new_day),
    }
}

fn profile(
    measurer: &Measurer,
    runs: &[(String, Run)],
    results: &[LessonResult],
    others: &[(PathBuf, Profile)],
) -> Profile {
    let (project, mut work) = (&measurer.scope.project, BTreeMap::new());
    // The subcommand is the work; the program in front of it is the stack.
    for step in runs.iter().flat_map(|(_, run)| &run.steps) {
        *work.entry(step.name().rsplit(' ').next().unwrap_or_default().to_owned()).or_default() += 1;
    }
    work.retain(|_, count| *count >= 3);
    let has_helped = |it: &&LessonResult| it.is_in_force() && it.assessment.verdict == Verdict::Helped;
    let helped =
        results.iter().filter(has_helped).filter_map(|it| Some((measurer.lesson_set.find(&it.lesson)?, it)));
    let helped = helped.filter(|(loaded, _)| !loaded.lesson.id.is_global && loaded.yields_to.is_none());
    let helped: Vec<_> = helped.map(|(loaded, it)| (loaded.lesson.clone(), it.assessment.clone())).collect();
    // Scanning a large tree is not worth it while there is nothing to transfer.
    if helped.is_empty() && others.iter().all(|(_, other)| other.helped.is_empty()) {
        return Profile::default();
    }
    let scan = scan::scan(&Tree::read(&project.checkout));
    Profile {
        identity: project.identity.to_string_lossy().into(),
        name: project.main_folder().to_string_lossy().into(),
        stack: [scan.languages, scan.frameworks, scan.databases].concat().into_iter().collect(),
        work,
        commands: [scan.commands.test, scan.commands.build, scan.commands.lint, scan.package_manager],
        helped,
    }
}
