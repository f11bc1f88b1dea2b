//! Giving Claude the lessons that apply: when a context opens, and when a cue comes.

use anyhow::Result;
use evo_clients::hook::Answer;
use evo_core::lessons::delivery::{self, CUE_TOKENS, Cue, Delivery, OPENING_TOKENS, same_skill};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::SessionSource;

use super::Request;
use crate::engine::pending::Effect;

/// More lessons than this on one cue say nothing about any one of them.
const USES_A_CUE: usize = 20;

/// `source` is `None` for a subagent, which starts with nothing, as does a compacted session.
pub(super) fn opening(request: &mut Request, source: Option<SessionSource>) -> Result<Answer> {
    let lessons = &request.snapshot.lessons;
    let (mut due, given) = (delivery::opening(lessons, request.now), request.history.given_to("")?);
    let mut notes = Vec::new();
    if matches!(source, Some(SessionSource::Resume | SessionSource::Fork)) {
        due.retain(|loaded| !given.contains(&loaded.id));
    } else {
        notes = request.history.notes()?;
        // What was given for the work at hand matters more now than most of the standing ones.
        let was_given_for_work = |loaded: &&LoadedLesson| {
            given.contains(&loaded.id)
                && loaded.yields_to.is_none()
                && due.iter().all(|it| it.id != loaded.id)
        };
        let for_work: Vec<&LoadedLesson> = lessons.all.iter().filter(was_given_for_work).collect();
        let principles = due.partition_point(|loaded| loaded.lesson.principle);
        due.splice(principles..principles, for_work);
    }
    let answer = give(request, delivery::pack(due.into_iter(), &notes, OPENING_TOKENS));
    let answer = if source == Some(SessionSource::Resume) {
        answer
    } else {
        answer.and(super::unloaded::learned_rules(request)?)
    };
    Ok(match source {
        // A fork has its parent's context under a new id.
        Some(SessionSource::Fork) => Answer::default(),
        Some(SessionSource::Resume) => answer,
        _ => answer.and(enrol_in_trials(request, None)?),
    })
}

pub(super) fn for_cue(request: &mut Request, cue: &Cue) -> Result<Answer> {
    let checkout = request.project.checkout.to_string_lossy();
    let due = delivery::called_up(&request.snapshot.lessons, cue, &checkout, request.now);
    if due.is_empty() {
        return Ok(Answer::default());
    }
    due.iter().take(USES_A_CUE).for_each(|loaded| request.note_used(loaded));
    let given = request.history.given_to(&request.call.subagent)?;
    let new = due.into_iter().filter(|loaded| delivery::has_words(loaded) && !given.contains(&loaded.id));
    Ok(give(request, delivery::pack(new, &[], CUE_TOKENS)))
}

/// Enters the session in the trials that begin with this skill, or with a fresh context. Both sides
/// are recorded alike, and only one is told anything.
pub(super) fn enrol_in_trials(request: &mut Request, skill: Option<&str>) -> Result<Answer> {
    let mut told = String::new();
    for trial in &request.snapshot.lessons.trials {
        let trial_name = trial.name();
        let own_skills = &trial.lesson.when.skill;
        let is_due = match skill {
            Some(name) => {
                own_skills.iter().any(|own| same_skill(own, name))
                    && !request.history.given_to(&request.call.subagent)?.contains(&trial_name)
            }
            None => own_skills.is_empty() || request.history.given_to("")?.contains(&trial_name),
        };
        if is_due {
            note_given(request, trial_name);
            told.extend(trial.chooses(&request.call.origin.session).then_some(&*trial.variant));
        }
    }
    Ok(Answer::context(told))
}

fn give(request: &mut Request, delivery: Delivery) -> Answer {
    delivery.lessons.into_iter().for_each(|loaded| note_given(request, loaded.id.clone()));
    Answer::context(delivery.text)
}

fn note_given(request: &mut Request, lesson: String) {
    request.effects.push(Effect::Delivered { lesson, agent: request.call.subagent.clone() });
}
