//! What a live call is judged in: the files, worktrees and branches as they are on disk.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;

use evo_core::lessons::matcher::{LOOKBACK, Place, Surroundings};
use evo_core::model::{Call, Event};
use evo_workspace::project::{self, Project};
use evo_workspace::text_file::read_small;

use super::history::History;
use crate::ingest::places::on_disk;

pub struct Live<'a> {
    history: &'a History<'a>,
    /// The one whose checks are asked.
    project: &'a Project,
    checkout: String,
    is_visited: bool,
    earlier: OnceCell<Vec<Event>>,
    /// Every check asks for the same few.
    places: RefCell<HashMap<String, Place>>,
}

impl<'a> Live<'a> {
    pub fn new(history: &'a History<'a>, project: &'a Project) -> Self {
        let checkout = project.checkout.to_string_lossy().into();
        Self {
            history,
            project,
            checkout,
            is_visited: false,
            earlier: OnceCell::new(),
            places: RefCell::default(),
        }
    }

    /// For a project that is not the session's.
    pub fn visiting(history: &'a History<'a>, project: &'a Project) -> Self {
        Self { is_visited: true, ..Self::new(history, project) }
    }

    /// A link that leads into the project counts as what it leads to, and one that leads out as itself.
    fn locate(&self, path: &str) -> Place {
        let inside = |path: &Path| {
            let is_worktree = |folder: &&Path| {
                *folder == self.project.checkout
                    || (folder.join(".git").exists() && Project::of(folder).identity == self.project.identity)
            };
            let worktree = path.ancestors().find(is_worktree)?;
            let below = path.strip_prefix(worktree).ok()?.to_string_lossy().into();
            Some(Place { worktree: Some(worktree.to_string_lossy().into()), path: below })
        };
        let real = on_disk(path);
        let outside = || Place { worktree: None, path: real.to_string_lossy().into() };
        inside(&real).or_else(|| inside(Path::new(path))).unwrap_or_else(outside)
    }
}

impl Surroundings for Live<'_> {
    fn checkout(&self) -> &str {
        &self.checkout
    }

    fn earlier(&self) -> &[Event] {
        self.earlier.get_or_init(|| self.history.latest_events(LOOKBACK as u32).unwrap_or_default())
    }

    fn place(&self, path: &str) -> Place {
        self.places.borrow_mut().entry(path.into()).or_insert_with(|| self.locate(path)).clone()
    }

    fn branch_at(&self, path: &str, call: &Call) -> Option<String> {
        let real = on_disk(path);
        // A folder that the line itself makes a worktree or a clone has a branch of its own.
        let makes_a_checkout = call.commands().iter().any(|it| it.makes_a_checkout());
        project::branch(&Project::of(Some(&real).filter(|it| it.exists() || !makes_a_checkout)?).checkout)
    }

    fn share_a_branch(&self, a: &str, b: &str) -> bool {
        Project::of(&on_disk(a)).checkout == Project::of(&on_disk(b)).checkout
    }

    fn text_of(&self, path: &str) -> Option<String> {
        read_small(&on_disk(path))
    }

    fn is_visited(&self) -> bool {
        self.is_visited
    }
}
