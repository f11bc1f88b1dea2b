//! The prompts of the jobs. Each is loaded only when it is asked for.

use evo_core::text::frontmatter::Frontmatter;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::agents::AGENTS;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Evolve,
    Learn,
    Review,
    Rules,
    Distill,
    Status,
    Doctor,
    Forge,
    Checks,
}

const PROPOSING: &str = include_str!("proposing.md");
const PLACING: &str = include_str!("placing.md");
const TIDYING: &str = include_str!("tidying.md");
const CHECKS: &str = include_str!("checks.md");

impl Job {
    pub fn guide(&self, has_plugin_agents: bool) -> String {
        let parts: &[&str] = match self {
            Self::Evolve => &[include_str!("evolve.md"), PLACING, TIDYING, CHECKS, PROPOSING],
            Self::Learn => &[include_str!("learn.md"), PLACING, PROPOSING],
            Self::Review => &[include_str!("review.md"), PROPOSING],
            Self::Rules => &[include_str!("rules.md"), CHECKS, PROPOSING],
            Self::Distill => &[include_str!("distill.md"), TIDYING, PROPOSING],
            Self::Status => &[include_str!("status.md")],
            Self::Doctor => &[include_str!("doctor.md"), PROPOSING],
            Self::Forge => &[include_str!("forge.md"), CHECKS, PROPOSING],
            Self::Checks => &[CHECKS],
        };
        let mut guide = parts.join("\n");
        for (name, text) in AGENTS.iter().filter(|_| !has_plugin_agents) {
            if guide.contains(&format!("`skill-evo:{name}`")) {
                let task = Frontmatter::of(text).map_or(*text, |it| it.body());
                guide += &format!(
                    "\n# The task of `skill-evo:{name}`\n\nThere is no such agent here. Give this to a subagent, or do it yourself.\n{task}"
                );
            }
        }
        guide
    }
}
