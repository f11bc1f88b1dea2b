//! A checkout's skills, with what the record says of them, ready to be ranked against prompts.

use std::sync::Arc;

use anyhow::Result;
use evo_core::lessons::delivery::same_skill;
use evo_core::routing::{Router, Skill};
use evo_workspace::instructions;
use evo_workspace::project::Project;

use super::sharing::SharedParts;
use crate::store::{Db, events, insights, sessions};

const PAST_PROMPTS_A_SKILL: usize = 10;

/// Without a database it goes by the skills' own words.
pub fn router(db: Option<&Db>, project: &Project) -> Router {
    Router::new(skills(db, project))
}

pub(super) fn shared_router(db: &Db, project: &Project, shared: &SharedParts) -> Arc<Router> {
    shared.router(skills(Some(db), project))
}

fn skills(db: Option<&Db>, project: &Project) -> Vec<Skill> {
    let mut skills = instructions::skills::read(&project.checkout);
    if let Some(db) = db.filter(|_| !skills.is_empty()) {
        // Ranking works without the record, so one that cannot be read is no obstacle.
        let _ = add_experience(db, project, &mut skills);
    }
    skills
}

fn add_experience(db: &Db, project: &Project, skills: &mut [Skill]) -> Result<()> {
    let Some(project) = sessions::find_project(db, &project.identity)? else { return Ok(()) };
    for (name, prompt) in events::prompts_before_skills(db, project)? {
        let has_room = |skill: &Skill| skill.past_prompts.len() < PAST_PROMPTS_A_SKILL;
        if let Some(skill) = skills.iter_mut().find(|skill| same_skill(&skill.name, &name) && has_room(skill))
        {
            skill.past_prompts.push(prompt);
        }
    }
    let weights = insights::weights(db, project)?.skills;
    skills.iter_mut().for_each(|skill| skill.weight = weights.of(&skill.name));
    Ok(())
}
