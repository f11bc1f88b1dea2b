//! A project's analysis: run quality, patterns, weights, templates and transfer.
//!
//! This is a leaf. It reads the record of rules, which knows nothing of it.

pub mod runs;
mod suggestions;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use evo_core::measure::verdict::Conduct;
use evo_core::model::{ProposalId, Run, Stamp, Step, Time, Verdict};
use evo_core::patterns::quality::{self, Graded};
use evo_core::patterns::transfer::Profile;
use evo_core::patterns::weights::Weights;
use evo_core::patterns::{self, Insights, templates};
use evo_workspace::tree::Tree;
use evo_workspace::{clock, scan};
use serde::{Deserialize, Serialize};

use crate::engine::Scope;
use crate::rules::rows::{Records, RuleRow};
use crate::snapshot::Urgency;
use crate::store::{self, ProjectId, insights};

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
        runs::catch_up(scope.engine)?;
        let _alone = scope.engine.concluding.lock();
        let store = scope.store();
        let config = scope.engine.config.current().config;
        let now = clock::now();
        let from = now.minus_days(self.window_days);
        let records = Records::of(scope)?;
        let rows = records.rows(scope)?;
        let runs = store
            .read(|db| store::runs::since(db, scope.id, from.min(now.minus_days(WEIGHED_DAYS)), RUN_LIMIT))?;
        let mut graded = quality::grade(&runs, config.quality_weights());
        graded.retain(|it| it.run.skill.as_ref().is_none_or(|skill| config.monitors(skill)));
        let weights =
            weigh(store.read(|db| insights::latest(db, scope.id))?.unwrap_or_default(), &graded, &rows, now);
        graded.retain(|it| it.run.at >= from);

        let insights = Insights { at: Stamp(now), weights, ..self.look_at(&graded) };
        let score =
            |row: &RuleRow| Some((row.rule.lesson.clone()?, row.evaluation.as_ref()?.score.as_ref()?.total));
        let scores: BTreeMap<String, u8> = rows.iter().filter_map(score).collect();
        if self.dry_run || scope.id == ProjectId::UNSEEN || scope.settings().excluded {
            return Ok(Analysed { insights, scores, proposals: Vec::new() });
        }
        let others = store.read(|db| insights::profiles(db, scope.id))?;
        let profile = profile(scope, &records, &runs, &rows, &others);
        store.write(|db| insights::save(db, scope.id, &insights, &profile))?;
        let proposals = suggestions::file(scope, &records, &insights, &profile, others, &rows, &graded)?;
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

fn weigh(earlier: Insights, graded: &[Graded], rows: &[RuleRow], now: Time) -> Weights {
    let is_new_day = earlier.at.date() != now.date();
    let merits = || graded.iter().filter_map(|it| Some((it.run, it.merit()?)));
    let skills = merits().filter_map(|(run, merit)| Some((run.skill.as_deref()?, run.at, merit)));
    let tools = merits().flat_map(|(run, merit)| {
        let used: HashSet<&Step> = run.steps.iter().filter(|step| !matches!(step, Step::Skill(_))).collect();
        used.into_iter().map(move |step| (step.name(), run.at, merit))
    });
    let evaluated =
        rows.iter().filter_map(|row| Some((row.rule.lesson.as_deref()?, row.evaluation.as_ref()?)));
    let lessons = evaluated.flat_map(|(lesson, evaluation)| {
        evaluation
            .exposed
            .iter()
            .map(move |seen| (lesson, seen.at, f64::from(seen.conduct != Conduct::Breached)))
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
    scope: &Scope,
    records: &Records,
    runs: &[(String, Run)],
    rows: &[RuleRow],
    others: &[(PathBuf, Profile)],
) -> Profile {
    let project = &scope.project;
    let mut work = BTreeMap::new();
    // The subcommand is the work; the program in front of it is the stack.
    for step in runs.iter().flat_map(|(_, run)| &run.steps) {
        *work.entry(step.name().rsplit(' ').next().unwrap_or_default().to_owned()).or_default() += 1;
    }
    work.retain(|_, count| *count >= 3);
    let with_lesson = |row: &RuleRow| {
        let in_file = records.lessons.find(row.rule.lesson.as_ref()?).map(|it| it.lesson.clone());
        let lesson = in_file.or_else(|| records.rules.plain_lesson(&row.rule))?;
        Some((lesson.clone(), row.evaluation.as_ref()?.assessment.clone())).filter(|_| !lesson.id.is_global)
    };
    let helped = rows.iter().filter(|row| row.is_in_force() && row.verdict() == Some(Verdict::Helped));
    let helped: Vec<_> = helped.filter_map(with_lesson).collect();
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
