//! Other tools' data in, and lessons out for other assistants. A file per tool; none writes to its source.

mod claude_skill_evo;
mod corrections;
mod events;
pub mod export;
mod flywheel;
mod learn_eval;
mod self_evolution;
mod self_evolver;

use std::path::{Path, PathBuf};

use evo_core::lessons::file;
use evo_core::model::{Happening, Lesson, LessonId, Time, When};
use evo_core::text::path::name_of;
use serde::{Deserialize, Serialize};

use crate::claude_code::paths::client_home;
use crate::user_home;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Tool {
    ClaudeSkillEvo,
    ClaudeSkillFlywheel,
    LearnEval,
    SelfEvolver,
    SkillSelfEvolution,
    /// Our own log of corrections, or the lines that the portable prompt asks for.
    Corrections,
}

/// What one file held.
#[derive(Default)]
pub struct ToolData {
    pub lessons: Vec<Lesson>,
    /// Each with the other tool's id for its session.
    pub events: Vec<(String, Time, Happening)>,
    pub broken: u32,
}

impl Tool {
    pub fn default_places(self, checkout: &Path) -> Vec<PathBuf> {
        let (client, home) = (client_home().unwrap_or_default(), user_home().unwrap_or_default());
        match self {
            Self::ClaudeSkillEvo => vec![checkout.join(".claude/evolution")],
            Self::ClaudeSkillFlywheel => vec![client.join(".flywheel"), client.join("skill-usage.log")],
            Self::LearnEval => vec![checkout.join(".claude/skills/learned"), client.join("skills/learned")],
            Self::SelfEvolver => vec![home.join("self-evolver")],
            Self::SkillSelfEvolution => ["self-evolution", "skill-self-evolution"]
                .map(|name| client.join("skills").join(name).join("data"))
                .into(),
            Self::Corrections => Vec::new(),
        }
    }

    /// `None` for a file that is not one of the tool's.
    pub fn reader(self, path: &str) -> Option<fn(&str, &str) -> ToolData> {
        match self {
            Self::ClaudeSkillEvo => claude_skill_evo::reader(path),
            Self::ClaudeSkillFlywheel => flywheel::reader(path),
            Self::LearnEval => learn_eval::reader(path),
            Self::SelfEvolver => self_evolver::reader(path),
            Self::SkillSelfEvolution => self_evolution::reader(path),
            Self::Corrections => Some(corrections::read),
        }
    }

    /// What the tool keeps that has no counterpart here.
    pub fn left_behind(self) -> Option<&'static str> {
        (self == Self::SkillSelfEvolution).then_some(
            "its scores, weights and patterns, which skill-evo works out from the sessions instead",
        )
    }

    /// The others keep their lessons for all projects.
    pub fn is_per_project(self) -> bool {
        matches!(self, Self::ClaudeSkillEvo | Self::LearnEval)
    }
}

fn lesson(text: &str, when: When) -> Lesson {
    let text = evo_core::privacy::redact::redact_known(text.trim());
    Lesson { id: LessonId { is_global: true, name: file::name_for(&text) }, text, when, ..Lesson::default() }
}

fn in_domain(domain: &str) -> When {
    let domain = domain.trim();
    When {
        domain: if ["", "general", "all", "any", "global"].contains(&domain.to_lowercase().as_str()) {
            Default::default()
        } else {
            domain.into()
        },
        ..When::default()
    }
}

/// The top-level bullets outside code, without the placeholders of an empty section.
fn bullets(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split("```").step_by(2).flat_map(str::lines);
    let items = lines.filter_map(|line| line.strip_prefix("- ").or(line.strip_prefix("* "))).map(str::trim);
    items.filter(|item| item.len() > 5 && !item.starts_with(['(', '（', '<']))
}

/// What stands under the level-two heading that starts so.
fn section<'t>(text: &'t str, heading: &str) -> &'t str {
    text.split("\n## ")
        .chain(text.strip_prefix("## "))
        .find(|section| section.starts_with(heading))
        .and_then(|it| it.split_once('\n'))
        .map_or("", |(_, body)| body.split("\n## ").next().unwrap_or(body))
}

fn time(written: &str) -> Option<Time> {
    let exact = written.parse::<jiff::Timestamp>().or_else(|_| format!("{written}Z").parse()).ok();
    exact.map(|at| Time(at.as_millisecond()))
}

fn stem(path: &str) -> &str {
    let name = name_of(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
