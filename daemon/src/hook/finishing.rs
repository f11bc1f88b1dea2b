//! Sending Claude back when it finishes with something due: once a turn, with one short list.

use anyhow::Result;
use evo_clients::hook::{Answer, Permission};
use evo_clients::hook::{BackgroundTask, ToolUse};
use evo_core::lessons::matcher::{Act, Fit, Moment, Turn, Turns};
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::{Call, Enforcement, Happening, ListItem};
use evo_core::text::shell::{SimpleCommand, simple_commands};

use super::items::{self, Item, Purpose};
use super::{Request, guards, lesson_wording, stale};
use crate::engine::pending::Effect;

pub(super) fn answer(request: &mut Request, finish: &ToolUse) -> Result<Answer> {
    let lessons = &request.snapshot.lessons.all;
    let has_rules = lessons.iter().any(|it| it.breach.is_some() || it.moment.is_some());
    if request.call.is_planning || !(has_rules || stale::has_anything_named(request)) {
        return Ok(Answer::default());
    }
    let events =
        request.history.turn(lessons.iter().flat_map(|it| &it.moment).any(Moment::looks_at_earlier_turns))?;
    let checkout = request.project.checkout.to_string_lossy();
    let turns = Turns::new(&events, &checkout);
    let turn = turns.last();
    // After a pause the record cannot tell what is due, or whether Claude has been sent back.
    let has_gap = request.settings.paused || was_paused_in(request, &turn);
    let was_sent_back =
        if request.settings.paused { request.call.was_sent_back } else { turn.sending_back().is_some() };
    if was_sent_back || request.call.background.iter().any(|task| is_awaited(task, &turn)) {
        return Ok(Answer::default());
    }

    let mut due = Vec::new();
    if has_gap || !has_finished_badly(&turn) {
        due.extend(guards::note_breaches(request, finish)?.into_iter().map(|loaded| Item::new(loaded, None)));
    }
    if has_gap {
        due.retain(|it| it.loaded.moments().next().is_none());
    } else {
        let unlisted = lessons
            .iter()
            .filter(|loaded| loaded.yields_to.is_none() && due.iter().all(|it| it.loaded.id != loaded.id));
        let chores = undone(request, unlisted, &turn, finish.call.content.as_deref().unwrap_or_default());
        due.extend(chores);
    }
    let listed = items::choose(request, due, Purpose::SendingBack)?;
    let upkeep = if has_gap { None } else { stale::left_behind(request, &turn)? };
    Ok(if listed.is_empty() && upkeep.is_none() {
        Answer::default()
    } else {
        send_back(request, finish, &listed, upkeep)
    })
}

fn was_paused_in(request: &Request, turn: &Turn) -> bool {
    let places: Vec<_> = request.project.folders().map(Into::into).collect();
    let config = request.engine.config.current().config;
    turn.events()
        .first()
        .is_some_and(|first| config.kept_out().stop_for(&places, first.at, request.now).is_some())
}

/// A check that only counts has counted this turn already.
fn has_finished_badly(turn: &Turn) -> bool {
    turn.events()
        .iter()
        .any(|it| matches!(&it.what, Happening::Breach { target, .. } if target == Call::FINISHING))
}

/// Claude waits for an agent, and for a command that it has started after its last edit of this turn and that will end.
fn is_awaited(task: &BackgroundTask, turn: &Turn) -> bool {
    let line = match task {
        BackgroundTask::Agent => return true,
        BackgroundTask::Monitor(_) => return false,
        BackgroundTask::Shell(line) => line,
    };
    let mut since_last_edit =
        turn.events().iter().rev().take_while(|it| !matches!(it.what, Happening::Edit { .. }));
    since_last_edit.any(|it| matches!(&it.what, Happening::Command { command, .. } if command == line))
        && !simple_commands(line).iter().any(runs_for_ever)
}

/// A server or a watcher, as far as its words tell. A watch of `gh` ends with what it watches.
fn runs_for_ever(command: &SimpleCommand) -> bool {
    const LASTING: [&str; 12] = [
        "dev",
        "serve",
        "server",
        "runserver",
        "http.server",
        "start",
        "preview",
        "storybook",
        "up",
        "watch",
        "--watch",
        "--reload",
    ];
    let is_lasting = |word: &String| LASTING.contains(&word.split(':').next().unwrap_or_default());
    let is_following =
        command.program() == "tail" && command.arguments().iter().any(|it| it.eq_ignore_ascii_case("-f"));
    is_following || (command.program() != "gh" && command.words().iter().any(is_lasting))
}

/// A chore that a monitor is seeing to is under way.
fn undone<'a>(
    request: &Request,
    lessons: impl Iterator<Item = &'a LoadedLesson>,
    turn: &Turn,
    reply: &str,
) -> Vec<Item<'a>> {
    let monitored = request.call.background.iter().flat_map(|task| match task {
        BackgroundTask::Monitor(line) => Act::all_in_line(line, ""),
        _ => Vec::new(),
    });
    let monitored: Vec<Act> = monitored.collect();
    let item = |loaded: &'a LoadedLesson| {
        let moment =
            loaded.moment.as_ref().filter(|moment| !monitored.iter().any(|act| moment.is_done_by(act)))?;
        let due = moment.due_in(turn).filter(|due| due.is_left_undone(turn, reply) == Fit::Yes)?;
        Some(Item::new(loaded, Some(due.cue)))
    };
    lessons.filter_map(item).collect()
}

/// The client shows a denial as a problem, so that is kept for a check that the user has set to deny.
/// It has no prompt for finishing, so at `ask` Claude puts the question.
fn send_back(request: &mut Request, finish: &ToolUse, items: &[Item], upkeep: Option<String>) -> Answer {
    let listed = items.iter().map(|it| ListItem { lesson: it.loaded.id.clone(), cue: it.cue.clone() });
    let noted = request.event(&["sent back", &finish.id], Happening::SentBack { items: listed.collect() });
    request.effects.push(Effect::Event(noted));
    let list = lesson_wording::unfinished(items) + &upkeep.map(|it| format!("\n- {it}")).unwrap_or_default();
    let answer = match items.iter().any(|it| it.is_check_at(Enforcement::Deny)) {
        true => Permission::Deny { reason: list }.into(),
        false => Answer::context(list),
    };
    let asking = items.iter().find(|it| it.is_check_at(Enforcement::Ask));
    Answer {
        message: asking.map(|it| format!("skill-evo: {}", lesson_wording::question(&it.loaded.lesson))),
        ..answer
    }
}
