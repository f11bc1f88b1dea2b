//! The checks of other projects in which a call acts: Claude may have been started in the folder above
//! one, beside it, or in its submodule.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use evo_clients::hook::{HookCall, HookEvent, ToolUse};
use evo_core::instructions::LESSONS;
use evo_core::lessons::matcher::{Fit, absolute};
use evo_core::lessons::set::LoadedLesson;
use evo_workspace::project::Project;

use super::surroundings::Live;
use super::{Request, WRITER_PATIENCE};
use crate::engine::Engine;
use crate::ingest::places::on_disk;
use crate::snapshot::{Snapshot, Stage};
use crate::store::{Db, lessons, sessions};

/// Each may have to be loaded while the hook waits.
const MOST_NEIGHBOURS: usize = 2;
const MOST_PLACES: usize = 16;

pub struct Neighbour {
    project: Project,
    snapshot: Snapshot,
}

pub fn of(engine: &Engine, call: &HookCall, own: &Project) -> Vec<Neighbour> {
    let Some(ToolUse { call, .. }) = call.tool_uses.first().filter(|_| call.event == HookEvent::PreToolUse)
    else {
        return Vec::new();
    };
    let checkout = own.checkout.to_string_lossy();
    let files =
        call.commands().iter().flat_map(|it| it.files()).filter(|it| it.is_placed).map(|it| it.path.as_str());
    let folders = call.commands().iter().filter_map(|it| it.folder.as_deref());
    let named: BTreeSet<&str> =
        folders.chain(files).chain(call.path.as_deref()).chain([""]).take(MOST_PLACES).collect();
    let places: Vec<PathBuf> =
        named.into_iter().map(|it| on_disk(&absolute(call.start(&checkout), it))).collect();
    // A folder above the session's own project holds only for its submodules.
    let may_hold = |folder: &&Path| {
        !own.checkout.starts_with(folder) || own.identity.starts_with(folder.join(".git/modules"))
    };
    let folders: BTreeSet<&Path> = places.iter().flat_map(|it| it.ancestors()).filter(may_hold).collect();
    let projects = folders.into_iter().rev().filter(|it| it.join(LESSONS).is_dir()).map(Project::of);
    let is_other = |it: &Project| {
        let is_home = Some(&it.checkout) == evo_clients::user_home().as_ref();
        it.identity != own.identity && !is_home && !engine.config.current().config.for_project(it).excluded
    };
    let load = |project: Project| Neighbour {
        snapshot: engine.snapshots.for_hook(&project, Stage::Guards).snapshot,
        project,
    };
    projects.filter(is_other).take(MOST_NEIGHBOURS).map(load).collect()
}

/// The guards that the call breaks. The session is not those projects', so their records do not count it.
pub(super) fn broken_guards<'a>(request: &Request<'a>, used: &ToolUse) -> Vec<&'a LoadedLesson> {
    let mut broken = Vec::new();
    for Neighbour { project, snapshot } in request.neighbours {
        let around = Live::visiting(&request.history, project);
        let guards = snapshot
            .lessons
            .all
            .iter()
            .filter(|it| it.is_guard() && !it.is_retired && !it.lesson.id.is_global);
        let is_broken =
            |it: &&LoadedLesson| it.breach.as_ref().is_some_and(|it| it.fit(&used.call, &around) == Fit::Yes);
        broken
            .extend(guards.filter(is_broken).filter(|it| !takes_waiver(request, project, &it.id, &used.id)));
    }
    broken
}

fn takes_waiver(request: &Request, project: &Project, lesson: &str, call: &str) -> bool {
    let db = request.history.db;
    let Ok(Some(project)) = sessions::find_project(db, &project.identity) else { return false };
    let is_waived = lessons::has_waiver(db, project, lesson, call).unwrap_or_default();
    if is_waived {
        let _ = request
            .engine
            .store
            .try_write(WRITER_PATIENCE, |db: &Db| lessons::use_waiver(db, project, lesson, call));
    }
    is_waived
}
