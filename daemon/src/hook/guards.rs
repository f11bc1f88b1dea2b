//! Holding a call against each lesson's `breach`: counting it, and reminding, asking or denying.

use anyhow::Result;
use evo_clients::capture::preview;
use evo_clients::capture::tool_call::clean_command;
use evo_clients::hook::{Answer, Permission};
use evo_clients::hook::{HookEvent, ToolUse};
use evo_core::lessons::matcher::{CompiledMatcher, Fit};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Author, Call, Enforcement, Event, Happening};
use evo_core::text::one_line;

use super::surroundings::Live;
use super::{Request, lesson_wording, neighbours};
use crate::engine::pending::Effect;
use crate::store::sessions;

/// Before the call has run, the strictest lesson that it breaks answers. Afterwards it is only counted.
pub(super) fn check(request: &mut Request, used: &ToolUse) -> Result<Answer> {
    let strictest = [note_breaches(request, used)?, neighbours::broken_guards(request, used)]
        .concat()
        .into_iter()
        .rev()
        .max_by_key(|it| it.enforcement());
    let can_ask = request.call.agent_can(|it| it.can_ask);
    Ok(strictest
        .filter(|_| request.call.event == HookEvent::PreToolUse)
        .map(|it| objection(it, can_ask))
        .unwrap_or_default())
}

/// Where a hook cannot ask, the model has put the question, and the user's last prompt was their answer.
fn was_put_to_the_user(request: &Request, loaded: &LoadedLesson, call: &str) -> Result<bool> {
    if loaded.enforcement() != Enforcement::Ask || request.call.agent_can(|it| it.can_ask) {
        return Ok(false);
    }
    let events = request.history.turn(true)?;
    let mut turns = events.rsplit(|it| matches!(it.what, Happening::Prompt { author: Author::User, .. }));
    let is_it = |it: &Event| matches!(&it.what, Happening::Breach { lesson, target, asked: true, .. } if *lesson == loaded.id && target == call);
    Ok(turns.nth(1).is_some_and(|before| before.iter().any(is_it)))
}

/// Returns the lessons that the call breaks, without those that the user has waived.
pub(super) fn note_breaches<'a>(request: &mut Request<'a>, used: &ToolUse) -> Result<Vec<&'a LoadedLesson>> {
    let Matches { broken, kept } = matching_lessons(request, &used.call);
    kept.into_iter().for_each(|loaded| request.note_used(loaded));
    if broken.is_empty() {
        return Ok(Vec::new());
    }

    let is_to_come = matches!(request.call.event, HookEvent::PreToolUse | HookEvent::Stop);
    let call = used.key.id_in(&sessions::seed(request.history.db, &request.project.identity)?).to_string();
    let target = one_line(&clean_command(used.call.target(), 4_000), 200);
    let mut unwaived = Vec::new();
    for (loaded, is_past_preview) in broken {
        let (lesson, target, call) = (loaded.id.clone(), target.clone(), Some(call.clone()));
        if was_put_to_the_user(request, loaded, &target)? {
            continue;
        }
        if request.history.is_waived(&lesson, &used.id)? {
            let event =
                request.event(&["waived", &used.id, &loaded.id], Happening::Waived { lesson, target, call });
            request.effects.push(Effect::WaiverUsed {
                lesson: loaded.id.clone(),
                call: used.id.clone(),
                event,
            });
            continue;
        }
        let caught = is_to_come && loaded.is_guard();
        let asked = caught && loaded.enforcement() == Enforcement::Ask;
        let what = Happening::Breach { lesson, target, call, caught, asked, is_past_preview };
        request.effects.push(Effect::Event(request.event(&["breach", &used.id, &loaded.id], what)));
        request.note_used(loaded);
        unwaived.push(loaded);
    }
    Ok(unwaived)
}

#[derive(Default)]
struct Matches<'a> {
    /// Each with whether the breach lies beyond the part of an edit that is kept.
    broken: Vec<(&'a LoadedLesson, bool)>,
    kept: Vec<&'a LoadedLesson>,
}

fn matching_lessons<'a>(request: &Request<'a>, call: &Call) -> Matches<'a> {
    let around = Live::new(&request.history, request.project);
    let fits = |matcher: &Option<CompiledMatcher>, call: &Call| {
        matcher.as_ref().is_some_and(|it| it.fit(call, &around) == Fit::Yes)
    };
    let as_recorded = || {
        let content = preview(call.path.as_deref()?, call.content.as_deref()?);
        Some(Call {
            tool: call.tool.clone(),
            path: call.path.clone(),
            content: Some(content),
            ..Call::default()
        })
    };
    let mut matches = Matches::default();
    for loaded in request.snapshot.lessons.all.iter().filter(|loaded| !loaded.is_retired) {
        if !fits(&loaded.breach, call) {
            matches.kept.extend(fits(&loaded.instead, call).then_some(loaded));
        } else {
            matches.broken.push((loaded, as_recorded().is_some_and(|it| !fits(&loaded.breach, &it))));
        }
    }
    matches
}

fn objection(loaded: &LoadedLesson, can_ask: bool) -> Answer {
    match loaded.enforcement() {
        Enforcement::Watch => Answer::default(),
        Enforcement::Remind => Answer::context(lesson_wording::reminder(&loaded.lesson)),
        Enforcement::Ask if !can_ask => {
            Permission::Deny { reason: lesson_wording::question_to_put(&loaded.lesson) }.into()
        }
        Enforcement::Ask => {
            Permission::Ask { reason: lesson_wording::question(&loaded.lesson), input: None }.into()
        }
        Enforcement::Deny => Permission::Deny { reason: lesson_wording::denial(&loaded.lesson) }.into(),
    }
}
