//! Storing what had to wait: the spool's frames, and what follows from the answers given meanwhile.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_clients::capture::Skip;
use evo_clients::hook::HookEvent;
use evo_core::lessons::set::LoadedLesson;
use evo_core::model::Time;
use evo_core::text::counted;
use evo_workspace::project::Project;
use evo_workspace::{clock, instructions};
use skill_evo_hook::frame::Frame;
use skill_evo_hook::spool;

use crate::engine::{Engine, notices};
use crate::ingest::{effects, hook_call};
use crate::store::counters;

/// The client ends a hook after so long.
const LONGEST_HOOK_MILLIS: i64 = 15_000;

pub fn drain(engine: &Engine) -> Result<()> {
    // Listed first, so that the frames of these calls are all in the spool when it is read.
    let answered = engine.pending.list();
    // The launcher's frames have no clock, so their order is that of the files' times.
    let mut files: Vec<(Time, PathBuf)> =
        spool::waiting(&engine.home).into_iter().map(|file| (instructions::modified(&file), file)).collect();
    files.sort();
    let drained = files.iter().try_for_each(|(written, file)| store_frame(engine, file, *written));
    for call in answered {
        let recorded = engine.store.write(|db| effects::store(engine, db, &call));
        let _ = recorded.inspect_err(|error| tracing::warn!("an answer went unrecorded: {error:#}"));
        engine.pending.remove(&call);
    }
    drained.and_then(|()| remove_abandoned(engine)).and_then(|()| count_overflow(engine))
}

/// Half a frame holds unmasked text, and can never be stored.
fn remove_abandoned(engine: &Engine) -> Result<()> {
    for file in spool::unfinished(&engine.home) {
        let age = clock::now().0 - instructions::modified(&file).0;
        if age.abs() > LONGEST_HOOK_MILLIS && fs::remove_file(file).is_ok() {
            engine.store.write(|db| counters::add(db, Skip::MalformedFrame, 1))?;
        }
    }
    Ok(())
}

fn store_frame(engine: &Engine, file: &Path, written: Time) -> Result<()> {
    let frame = fs::read(file).ok().and_then(|bytes| Frame::decode(&bytes));
    match frame.map_or(Err(Skip::MalformedFrame), |frame| hook_call::parse(&frame, written)) {
        Err(skip) => engine.store.write(|db| counters::add(db, skip, 1))?,
        Ok(mut call) => {
            let project = engine.store.read(|db| hook_call::project_of(db, &call))?;
            hook_call::note_branch(&mut call, &project);
            // An announcement has no event, so it is only ever spooled for want of an answer.
            if call.event == HookEvent::PreToolUse && has_guards(engine, &project) {
                call.skips.push(Skip::UncheckedGuard);
            }
            engine.store.write(|db| hook_call::store(engine, db, &call, &project))?;
        }
    }
    Ok(fs::remove_file(file)?)
}

/// Lessons that cannot be loaded may hold one.
fn has_guards(engine: &Engine, project: &Project) -> bool {
    let is_excluded = engine.config.current().config.for_project(project).excluded;
    !is_excluded
        && engine
            .snapshots
            .current(project)
            .map_or(true, |it| it.lessons.all.iter().any(LoadedLesson::is_guard))
}

fn count_overflow(engine: &Engine) -> Result<()> {
    let lost = fs::metadata(engine.home.overflow()).map_or(0, |tally| tally.len() as u32);
    if lost > 0 {
        engine.store.write(|db| counters::add(db, Skip::SpoolOverflow, lost))?;
        notices::leave(&engine.home, &format!("{} found no room in the spool", counted(lost, "event")));
    }
    let _ = fs::remove_file(engine.home.overflow());
    Ok(())
}
