//! One line when a skill fits a prompt, and the session has neither loaded it nor been told of it.

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_core::model::Happening;
use evo_core::privacy::redact::redact_known;
use evo_core::routing::is_go_ahead;

use super::{Request, lesson_wording};
use crate::config::SkillCheck;
use crate::engine::pending::Effect;
use crate::store::events;
use crate::store::milestones::Milestone;

const MOST_PASSED_OVER: u32 = 3;

pub(super) fn answer(request: &mut Request, prompt: &str) -> Result<Answer> {
    let setting = request.settings.skill_check;
    if setting == SkillCheck::Off || (setting == SkillCheck::Matching && is_go_ahead(prompt)) {
        return Ok(Answer::default());
    }
    let name = match request.snapshot.router.rank(prompt).hint {
        Some(skill) if is_worth_a_hint(request, &skill.name)? => &skill.name,
        _ if setting == SkillCheck::Always => return Ok(Answer::context(lesson_wording::skill_check(None))),
        _ => return Ok(Answer::default()),
    };
    let hint = request
        .event(&["hint", &request.call.origin.session, name], Happening::Hint { skill: redact_known(name) });
    request.effects.push(Effect::Event(hint));

    let mut answer = Answer::context(lesson_wording::skill_check(Some(name)));
    let may_explain = request.is_attended && setting == SkillCheck::Matching;
    if may_explain && !request.history.has_reached(Milestone::SkillCheckOffered)? {
        request.effects.push(Effect::Milestone(Milestone::SkillCheckOffered));
        answer.message = Some(lesson_wording::skill_check_offer(name));
    }
    Ok(answer)
}

/// A skill whose hints keep being passed over gets none until it is used again.
fn is_worth_a_hint(request: &Request, skill: &str) -> Result<bool> {
    let history = &request.history;
    Ok(!history.knows_skill(skill)?
        && events::hints_passed_over(history.db, history.project()?, skill)? < MOST_PASSED_OVER)
}
