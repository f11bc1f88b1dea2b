//! The installed skills: their use, their cost, and the prompts that they missed.

use anyhow::Result;
use evo_core::lessons::delivery::same_skill;
use evo_core::model::SignalId;
use evo_core::patterns::quality::SkillQuality;
use evo_core::routing::{Owner, Skill};
use evo_core::text::{counted, tokens};
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::{events, insights, sessions, signals};

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct SkillRow {
    pub name: String,
    pub owner: Owner,
    pub uses: u32,
    pub missed_triggers: usize,
    /// The latest of those, which a better description can cite.
    pub missed: Vec<(SignalId, String)>,
    /// What its description costs in every session, and its text on each use.
    pub listing_tokens: usize,
    pub use_tokens: usize,
    /// The sessions that these figures cover.
    pub sessions: u32,
    /// From the latest analysis.
    pub quality: Option<SkillQuality>,
    pub weight: f64,
}

#[derive(Serialize, Deserialize)]
pub struct ListSkills;

impl Operation for ListSkills {
    const NAME: &str = "skills";
    type Output = Vec<SkillRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        scope.store().read(|db| {
            let (uses, missed) = (events::skill_uses(db, scope.id)?, signals::missed_triggers(db, scope.id)?);
            let (sessions, insights) =
                (sessions::count_in(db, scope.id)?, insights::latest(db, scope.id)?.unwrap_or_default());
            let skills = evo_workspace::instructions::skills::read(&scope.project.checkout);
            // A bare name is the project's or the user's own skill, if there is one.
            let means = |name: &str, skill: &Skill| {
                name == skill.name
                    || (same_skill(name, &skill.name) && skills.iter().all(|it| it.name != name))
            };
            let row = |skill: &Skill| {
                let missed: Vec<_> = missed.iter().filter(|it| it.context == skill.name).collect();
                SkillRow {
                    name: skill.name.clone(),
                    owner: skill.owner,
                    uses: uses.iter().filter(|(name, _)| means(name, skill)).map(|(_, count)| count).sum(),
                    missed_triggers: missed.len(),
                    missed: missed.iter().take(3).map(|it| (it.id.clone(), it.quote.clone())).collect(),
                    listing_tokens: if skill.is_listed {
                        tokens(&skill.name) + tokens(&skill.description)
                    } else {
                        0
                    },
                    use_tokens: skill.body_tokens,
                    quality: insights
                        .skills
                        .iter()
                        .find(|(name, _)| means(name, skill))
                        .map(|(_, it)| it.clone()),
                    weight: insights.weights.skills.of(&skill.name),
                    sessions,
                }
            };
            let mut rows: Vec<SkillRow> = skills.iter().map(row).collect();
            rows.sort_by_key(|row| std::cmp::Reverse((row.uses, row.missed_triggers)));
            Ok(rows)
        })
    }
}

pub fn describe(rows: &[SkillRow]) -> String {
    let Some(first) = rows.first() else {
        return "No skills are installed. `/skill-evo` makes some for this project.".into();
    };
    let line = |it: &SkillRow| {
        format!(
            "{:<36}{:<9}{:>5}{:>8}{:>9}{:>8}\n",
            it.name,
            it.owner.to_string(),
            it.uses,
            it.missed_triggers,
            it.listing_tokens,
            it.use_tokens
        )
    };
    let missed: String = rows
        .iter()
        .flat_map(|row| &row.missed)
        .take(15)
        .map(|(id, quote)| format!("{id}  {quote}\n"))
        .collect();
    format!(
        "{:<36}{:<9} Uses  Missed  Listing   A use\n{}\n{} of {} never fired in the {} on record here. All the descriptions cost about {} tokens a session; the last two columns are tokens too.\n{missed}",
        "Skill",
        "Owner",
        rows.iter().map(line).collect::<String>(),
        rows.iter().filter(|row| row.uses == 0).count(),
        rows.len(),
        counted(first.sessions, "session"),
        rows.iter().map(|row| row.listing_tokens).sum::<usize>()
    )
}
