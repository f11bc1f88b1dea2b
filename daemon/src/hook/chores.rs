//! Telling Claude a rule when it falls due: once a turn, and out of the user's sight.

use anyhow::Result;
use evo_clients::capture::CapturedEvent;
use evo_clients::hook::Answer;
use evo_core::lessons::matcher::{Act, Fit, Moment, Turns};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::Happening;
use evo_core::privacy::redact::redact_known;
use evo_workspace::git::pushes;
use evo_workspace::project;

use super::items::{self, Item, Purpose};
use super::{Request, history, lesson_wording};
use crate::engine::pending::Effect;
use crate::store::events;

pub(super) fn answer(request: &mut Request, is_prompt: bool) -> Result<Answer> {
    // The main agent hears at its finish of what a subagent has made due.
    if !request.call.subagent.is_empty() || request.call.is_planning || request.settings.paused {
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

    let open = new.into_iter().filter_map(|loaded| {
        let due = loaded.moments().filter_map(|it| it.due_in(&turn)).find(|due| due.is_done != Fit::Yes)?;
        Some(Item::new(loaded, Some(due.cue)))
    });
    let told = items::choose(request, open.collect(), Purpose::Telling)?;
    told.iter().for_each(|it| request.note_used(it.loaded));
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
