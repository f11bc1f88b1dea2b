//! Sending Claude back when it finishes with something due: once a turn, with one short list.

use anyhow::Result;
use evo_clients::claude_code::answer::{Answer, Permission};
use evo_clients::claude_code::payload::{BackgroundTask, ToolUse};
use evo_core::lessons::matcher::{Fit, Moment, Turn, Turns};
use evo_core::lessons::set::LoadedLesson;
use evo_core::measure::chores::{declines, is_resting};
use evo_core::model::{Call, Enforcement, Happening, ListItem};
use evo_core::text::pattern;

use super::chores::{MOST_ITEMS, most_asked_first};
use super::{Request, guards, lesson_wording};
use crate::engine::pending::Effect;
use crate::store::{occasions, watches};

/// A rule that Claude is finishing without.
pub struct Item<'a> {
    pub loaded: &'a LoadedLesson,
    /// The call after which it fell due. Absent for a check that was broken.
    pub cue: Option<String>,
}

impl Item<'_> {
    fn is_check_at(&self, level: Enforcement) -> bool {
        self.cue.is_none() && self.loaded.enforcement() == level
    }
}

pub(super) fn answer(request: &mut Request, finish: &ToolUse) -> Result<Answer> {
    let lessons = &request.snapshot.lessons.all;
    // In a pause nothing is on record, so only the client can tell that Claude has been sent back.
    let is_barred = request.call.is_planning || (request.settings.paused && request.call.was_sent_back);
    if is_barred || lessons.iter().all(|it| it.breach.is_none() && it.moment.is_none()) {
        return Ok(Answer::default());
    }
    let events =
        request.history.turn(lessons.iter().flat_map(|it| &it.moment).any(Moment::looks_at_earlier_turns))?;
    let checkout = request.project.checkout.to_string_lossy();
    let turns = Turns::new(&events, &checkout);
    let turn = turns.last();
    if turn.sending_back().is_some() || request.call.background.iter().any(|task| is_awaited(task, &turn)) {
        return Ok(Answer::default());
    }

    let mut items = Vec::new();
    if !has_finished_badly(&turn) {
        items.extend(
            guards::note_breaches(request, finish)?.into_iter().map(|loaded| Item { loaded, cue: None }),
        );
    }
    for chore in undone(request, &turn, finish.call.content.as_deref().unwrap_or_default())? {
        if items.iter().all(|it| it.loaded.id != chore.loaded.id) {
            items.push(chore);
        }
    }
    items.retain(|it| it.loaded.enforcement() != Enforcement::Watch);
    most_asked_first(request, &mut items, |it| it.loaded)?;
    items.sort_by_key(|it| !it.is_check_at(Enforcement::Deny));
    items.truncate(MOST_ITEMS);
    Ok(if items.is_empty() { Answer::default() } else { send_back(request, finish, &items) })
}

/// A check that only counts has counted this turn already.
fn has_finished_badly(turn: &Turn) -> bool {
    turn.events()
        .iter()
        .any(|it| matches!(&it.what, Happening::Breach { target, .. } if target == Call::FINISHING))
}

/// Claude waits for an agent, and for a command that it has started after its last edit of this turn and that will end.
fn is_awaited(task: &BackgroundTask, turn: &Turn) -> bool {
    let BackgroundTask::Shell(line) = task else { return true };
    let runs_for_ever =
        pattern!(r"(?-u:\b)(?:dev|serve|server|runserver|start|preview|storybook|up)(?:[\s:]|\z)|tail -[fF]");
    let mut since_last_edit =
        turn.events().iter().rev().take_while(|it| !matches!(it.what, Happening::Edit { .. }));
    since_last_edit.any(|it| matches!(&it.what, Happening::Command { command, .. } if command == line))
        && !runs_for_ever.is_match(line)
}

fn undone<'a>(request: &Request<'a>, turn: &Turn, reply: &str) -> Result<Vec<Item<'a>>> {
    let item = |loaded: &'a LoadedLesson| {
        let due = loaded.moment.as_ref()?.due_in(turn)?;
        (due.is_left_undone(turn, reply) == Fit::Yes).then_some(Item { loaded, cue: Some(due.cue) })
    };
    let due: Vec<Item> =
        request.snapshot.lessons.all.iter().filter(|it| it.yields_to.is_none()).filter_map(item).collect();
    if due.is_empty() {
        return Ok(due);
    }
    let (db, project) = (request.history.db, request.history.project()?);
    let rules = watches::rules_by_lesson(db, project)?;
    let mut awake = Vec::new();
    for item in due {
        let answers =
            rules.get(&item.loaded.id).map(|rule| occasions::sendings_back(db, project, rule)).transpose()?;
        if !is_resting(&declines(&answers.unwrap_or_default(), item.loaded.modified), request.now) {
            awake.push(item);
        }
    }
    Ok(awake)
}

/// The client shows a denial as a problem, so that is kept for a check that the user has set to deny.
/// It has no prompt for finishing, so at `ask` Claude puts the question.
fn send_back(request: &mut Request, finish: &ToolUse, items: &[Item]) -> Answer {
    let listed = items.iter().map(|it| ListItem { lesson: it.loaded.id.clone(), cue: it.cue.clone() });
    let noted = request.event(&["sent back", &finish.id], Happening::SentBack { items: listed.collect() });
    request.effects.push(Effect::Event(noted));
    let list = lesson_wording::unfinished(items);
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
