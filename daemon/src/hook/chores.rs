//! Telling Claude a rule when it falls due: once a turn, and out of the user's sight.

use std::cmp::Reverse;

use anyhow::Result;
use evo_clients::capture::CapturedEvent;
use evo_clients::claude_code::answer::Answer;
use evo_core::lessons::matcher::{Act, Fit, Moment, Turns};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Enforcement, Happening};
use evo_core::privacy::redact::redact_known;
use evo_workspace::git::pushes;
use evo_workspace::project;

use super::{Request, history, lesson_wording};
use crate::engine::pending::Effect;
use crate::store::{events, links, watches};

/// More than this at once is a wall of text.
pub const MOST_ITEMS: usize = 5;

pub(super) fn answer(request: &mut Request, is_prompt: bool) -> Result<Answer> {
    // The main agent hears at its finish of what a subagent has made due.
    if !request.call.agent.is_empty() || request.call.is_planning || request.settings.paused {
        return Ok(Answer::default());
    }
    let push = if is_prompt { users_push(request)? } else { None };
    request.effects.extend(push.clone().map(Effect::Event));
    let cued = cued_by(request, request.call.events.iter().chain(&push));
    if cued.is_empty() {
        return Ok(Answer::default());
    }

    let mut events =
        request.history.turn(cued.iter().flat_map(|it| it.moments()).any(Moment::looks_at_earlier_turns))?;
    events.extend(push.iter().map(history::unstored));
    let checkout = request.project.checkout.to_string_lossy();
    let turns = Turns::new(&events, &checkout);
    let turn = turns.last();
    let new: Vec<&LoadedLesson> = cued.into_iter().filter(|it| !turn.has_raised(&it.id)).collect();
    let Some(first) = new.first() else { return Ok(Answer::default()) };
    let key = ["due", &request.call.origin.session, &request.now.0.to_string(), &first.id];
    let noted = request.event(&key, Happening::Due { lessons: new.iter().map(|it| it.id.clone()).collect() });
    request.effects.push(Effect::Event(noted));

    let is_open = |moment: &Moment| moment.due_in(&turn).is_some_and(|due| due.is_done != Fit::Yes);
    let mut told = new;
    told.retain(|it| it.enforcement() != Enforcement::Watch && it.moments().any(is_open));
    most_asked_first(request, &mut told, |it| it)?;
    told.truncate(MOST_ITEMS);
    told.iter().for_each(|it| request.note_used(it));
    Ok(Answer::context(lesson_wording::now_due(&told, push.is_some())))
}

fn cued_by<'a, 'e>(
    request: &Request<'a>,
    events: impl Iterator<Item = &'e CapturedEvent>,
) -> Vec<&'a LoadedLesson> {
    let in_force = request.snapshot.lessons.all.iter().filter(|it| it.yields_to.is_none());
    let mut timed: Vec<&LoadedLesson> = in_force.filter(|it| it.moments().next().is_some()).collect();
    if !timed.is_empty() {
        let checkout = request.project.checkout.to_string_lossy();
        let acts: Vec<Act> = events.flat_map(|event| Act::all_in(&event.what, &checkout)).collect();
        timed.retain(|it| it.moments().any(|moment| acts.iter().any(|act| moment.is_cue(act))));
    }
    timed
}

/// A push of this branch within the last day, of which Claude knows nothing.
fn users_push(request: &Request) -> Result<Option<CapturedEvent>> {
    let Some(branch) = project::branch(&request.project.checkout) else { return Ok(None) };
    let Some(at) = pushes::latest(request.project, &branch).filter(|at| at.plus_days(1) > request.now) else {
        return Ok(None);
    };
    let is_known = events::has_push_since(request.history.db, request.history.project()?, at)?;
    let pushed = Happening::Pushed { branch: redact_known(&branch) };
    Ok((!is_known).then(|| request.event(&["pushed", &branch, &at.0.to_string()], pushed)))
}

pub(super) fn most_asked_first<T>(
    request: &Request,
    items: &mut Vec<T>,
    lesson: impl Fn(&T) -> &LoadedLesson,
) -> Result<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let db = request.history.db;
    let rules = watches::rules_by_lesson(db, request.history.project()?)?;
    let mut counted = Vec::new();
    for item in items.drain(..) {
        let times = rules.get(&lesson(&item).id).map_or(Ok(0), |rule| links::times_asked(db, rule))?;
        counted.push((times, item));
    }
    counted.sort_by_key(|(times, _)| Reverse(*times));
    items.extend(counted.into_iter().map(|(_, item)| item));
    Ok(())
}
