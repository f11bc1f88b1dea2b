//! Storing the events of one hook call, live or from the spool.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;
use evo_clients::capture::Skip;
use evo_clients::hook::{self, HookCall, HookEvent};
use evo_core::model::Time;
use evo_core::privacy::redact::redact_known;
use evo_workspace::project::{Project, branch};
use skill_evo_hook::frame::Frame;

use super::Recorder;
use crate::engine::Engine;
use crate::store::{Db, counters, sessions, transcripts};
use crate::watch::checkouts::Activity;

/// `received` stands in for a frame without a clock.
pub fn parse(frame: &Frame, received: Time) -> Result<HookCall, Skip> {
    let at = frame.clock.map_or(received, Time);
    // Input that makes the parser panic must not wedge the spool behind it.
    catch_unwind(AssertUnwindSafe(|| hook::parse(frame, at))).unwrap_or(Err(Skip::InternalError))
}

/// The project and the checkout that a call is about. It stays in its session's project, but follows
/// Claude into another of that project's worktrees.
pub fn project_of(db: &Db, call: &HookCall) -> Result<Project> {
    let own = super::project_of(db, &call.origin)?;
    let moved_to = call.folder.as_deref().filter(|folder| *folder != own.checkout && own.is_repository());
    Ok(moved_to.map(Project::of).filter(|it| it.identity == own.identity).unwrap_or(own))
}

/// Adds the branch to the events that need it.
pub fn note_branch(call: &mut HookCall, project: &Project) {
    for event in &mut call.events {
        event.what.note_branch(|| branch(&project.checkout).map(|name| redact_known(&name)));
    }
}

/// Runs inside the caller's transaction. Returns why each event was not stored, if it was not.
pub fn store(engine: &Engine, db: &Db, call: &HookCall, project: &Project) -> Result<Vec<Option<Skip>>> {
    call.skips.iter().try_for_each(|skip| counters::add(db, *skip, 1))?;
    let mut recorder =
        Recorder::in_project(db, &engine.config.current().config, &call.origin, project.clone())?;
    if recorder.settings.excluded || recorder.settings.paused {
        engine.config.note_worktree(project);
    }
    recorder.folder = call.folder.clone().unwrap_or(recorder.folder);
    let skips = call.events.iter().map(|event| recorder.record(event.clone())).collect::<Result<Vec<_>>>()?;
    let Some(session) = &recorder.session else { return Ok(skips) };
    sessions::note_hooked(db, session.id, call.agent)?;

    // A transcript is taken up at the edges of turns, which spares the many tool calls a write.
    let is_edge = is_edge_of_turn(call.event);
    let log = call.transcript.as_ref().filter(|_| is_edge);
    if let Some(log) = log {
        transcripts::follow(db, log, call.agent, Some(&call.origin.session))?;
    }
    if is_edge || recorder.became_dirty {
        engine.tell_checkout_watcher(Activity::In(project.checkout.clone()));
    }
    if recorder.became_dirty || log.is_some() {
        engine.has_work.notify_one();
    }
    Ok(skips)
}

fn is_edge_of_turn(event: HookEvent) -> bool {
    use HookEvent::{Interrupt, SessionEnd, SessionStart, Stop, UserPromptSubmit};
    matches!(event, SessionStart | UserPromptSubmit | Stop | Interrupt | SessionEnd)
}
