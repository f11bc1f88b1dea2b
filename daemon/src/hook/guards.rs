//! Holding a tool call against each lesson's `breach`: counting it, and reminding, asking or denying.

use std::cell::LazyCell;

use anyhow::Result;
use evo_clients::capture::preview;
use evo_clients::claude_code::answer::{Answer, Permission};
use evo_clients::claude_code::payload::{HookEvent, ToolUse};
use evo_core::lessons::matcher::{CompiledMatcher, worked_since_edit};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Call, Encounter, Enforcement, Happening};
use evo_core::privacy::redact::redact;
use evo_core::text::{head, one_line};

use super::{Request, lesson_wording};
use crate::engine::pending::Effect;

/// How far back a `requires` looks.
const EARLIER_EVENTS: u32 = 300;

/// Before the call has run, the strictest lesson that it breaks answers. Afterwards it is only counted.
pub(super) fn check(request: &mut Request, used: &ToolUse) -> Result<Answer> {
    let (broken, kept) = matching_lessons(request, &used.call);
    for loaded in kept {
        request.effects.push(Effect::Encounter {
            lesson: loaded.into(),
            what: Encounter::Kept,
            key: used.id.clone(),
        });
        request.note_used(loaded);
    }

    let is_to_come = request.call.event == HookEvent::PreToolUse;
    let mut strictest: Option<&LoadedLesson> = None;
    for loaded in broken {
        if request.history.is_waived(&loaded.id, &used.id)? {
            request.effects.push(Effect::WaiverUsed { lesson: loaded.id.clone(), call: used.id.clone() });
            continue;
        }
        note_breach(request, loaded, used, is_to_come && loaded.is_guard());
        if strictest.is_none_or(|it| it.enforcement() < loaded.enforcement()) {
            strictest = Some(loaded);
        }
    }
    Ok(strictest.filter(|_| is_to_come).map(objection).unwrap_or_default())
}

/// The lessons that the call breaks, and those that it keeps.
fn matching_lessons<'a>(
    request: &Request<'a>,
    call: &Call,
) -> (Vec<&'a LoadedLesson>, Vec<&'a LoadedLesson>) {
    let worked = LazyCell::new(|| {
        let events = request.history.latest_events(EARLIER_EVENTS).unwrap_or_default();
        worked_since_edit(events.iter().rev().map(|event| &event.what))
    });
    let checkout = request.project.checkout.to_string_lossy();
    let fits = |matcher: &Option<CompiledMatcher>| {
        matcher.as_ref().is_some_and(|it| it.fits(call, &checkout, &|| worked.clone()))
    };
    let (mut broken, mut kept) = (Vec::new(), Vec::new());
    for loaded in request.snapshot.lessons.all.iter().filter(|loaded| !loaded.is_retired) {
        if fits(&loaded.breach) {
            broken.push(loaded);
        } else if fits(&loaded.instead) {
            kept.push(loaded);
        }
    }
    (broken, kept)
}

fn note_breach(request: &mut Request, loaded: &LoadedLesson, used: &ToolUse, caught: bool) {
    let target = one_line(&redact(head(used.call.target(), 4_000)), 200);
    let preview = used.call.content.as_deref().map(preview);
    let is_past_preview =
        preview.zip(loaded.breach.as_ref()).is_some_and(|(preview, breach)| !breach.fits_content(&preview));
    let what = Happening::Breach { lesson: loaded.id.clone(), target, caught, is_past_preview };
    let event = request.event(&["breach", &used.id, &loaded.id], what);
    request.effects.push(Effect::Breach { lesson: loaded.into(), call: used.id.clone(), event });
    request.note_used(loaded);
}

fn objection(loaded: &LoadedLesson) -> Answer {
    match loaded.enforcement() {
        Enforcement::Watch => Answer::default(),
        Enforcement::Remind => Answer::context(lesson_wording::reminder(&loaded.lesson)),
        Enforcement::Ask => {
            Permission::Ask { reason: lesson_wording::question(&loaded.lesson), input: None }.into()
        }
        Enforcement::Deny => Permission::Deny { reason: lesson_wording::denial(&loaded.lesson) }.into(),
    }
}
