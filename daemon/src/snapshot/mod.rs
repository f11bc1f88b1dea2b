//! What hooks answer from: a checkout's lessons and skills, in memory and immutable.
//!
//! A thread of its own loads each checkout, guards first, so a slow or broken one holds up no other.

mod entry;
mod folder_watcher;
pub mod lessons;
mod load;
mod repeats;
mod sharing;
pub mod skills;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use evo_core::lessons::set::LessonSet;
use evo_core::pass::repeats::Repeats;
use evo_core::routing::Router;
use evo_workspace::project::Project;
use parking_lot::{Condvar, Mutex, MutexGuard};
use skill_evo_hook::home::Home;
use tokio::sync::Notify;

use crate::store::Store;
use entry::Entry;
use folder_watcher::FolderWatcher;
use sharing::SharedParts;

pub use entry::{Stage, Urgency};

/// Past this many checkouts, those that no hook has used for a while are dropped.
const IDLE_CHECKOUTS: usize = 24;
const A_WHILE: Duration = Duration::from_secs(30 * 60);
/// Past this many, so are those in use.
const CHECKOUT_LIMIT: usize = 256;
/// The shim waits 200 ms for the whole answer.
const LONGEST_WAIT: Duration = Duration::from_millis(160);
/// It waits 800 ms for the answer to a call that a check may stop.
const GUARDED_WAIT: Duration = Duration::from_millis(700);
/// A call that has its guards waits no longer than this for the other lessons.
const WAIT_BEYOND_GUARDS: Duration = Duration::from_millis(40);

#[derive(Clone, Default)]
pub struct Snapshot {
    pub lessons: Arc<LessonSet>,
    pub router: Arc<Router>,
    pub repeats: Arc<Repeats>,
}

/// The best snapshot that there was by a hook's deadline.
pub struct InTime {
    pub snapshot: Snapshot,
    /// Whether its guards are those in the files now.
    pub has_guards: bool,
}

type Entries = HashMap<Project, Entry>;

pub struct Snapshots {
    home: Home,
    store: Arc<Store>,
    entries: Mutex<Entries>,
    /// A stage has been loaded, or someone has begun to wait for one.
    progress: Condvar,
    shared: SharedParts,
    watcher: FolderWatcher,
    /// The checkouts whose rules may have changed since `take_reloaded`, and whom to tell.
    reloaded: Mutex<BTreeSet<PathBuf>>,
    on_reload: Arc<Notify>,
}

impl Snapshots {
    pub fn new(home: Home, store: Arc<Store>, on_reload: Arc<Notify>) -> Arc<Self> {
        Arc::new_cyclic(|this: &Weak<Self>| {
            let this = this.clone();
            let on_change =
                move |folder: &Path| this.upgrade().iter().for_each(|it| it.note_change_in(folder));
            Self {
                home,
                store,
                on_reload,
                entries: Mutex::default(),
                progress: Condvar::new(),
                shared: SharedParts::default(),
                watcher: FolderWatcher::new(on_change),
                reloaded: Mutex::default(),
            }
        })
    }

    /// Returns at once, unless the checkout is new to the daemon or its files have just changed.
    pub fn for_hook(self: &Arc<Self>, project: &Project, needed: Stage) -> InTime {
        let began = Instant::now();
        let mut entries = self.request(project);
        let required = entries.get_mut(project).map_or(0, Entry::note_hook);
        let has = |entries: &Entries, stage| entries.get(project).is_some_and(|it| it.has(stage, required));
        let is_guarded =
            matches!(needed, Stage::Guards) && !has(&entries, needed) && self.home.guarded().exists();
        let stages = [
            (needed, if is_guarded { GUARDED_WAIT } else { LONGEST_WAIT }),
            (Stage::Lessons, WAIT_BEYOND_GUARDS),
        ];
        for (stage, patience) in stages {
            while !has(&entries, stage) && began.elapsed() < patience {
                self.hurry(&mut entries, project);
                self.progress.wait_until(&mut entries, began + patience);
            }
        }
        let snapshot = entries.get(project).map(Entry::best_snapshot).unwrap_or_default();
        InTime { snapshot, has_guards: has(&entries, Stage::Guards) }
    }

    /// Waits for all that has changed so far. Not for hooks.
    pub fn current(self: &Arc<Self>, project: &Project) -> Result<Snapshot> {
        let mut entries = self.request(project);
        let Some(wanted) = entries.get(project).map(|entry| entry.wanted) else {
            bail!("the checkout is not loaded")
        };
        loop {
            let Some(entry) = entries.get(project) else {
                // Dropped to make room, in the moment between its loading and this look.
                drop(entries);
                return self.current(project);
            };
            if entry.has(Stage::Skills, wanted) {
                return Ok(entry.best_snapshot());
            }
            if let Some(failure) = entry.failure.as_ref().filter(|_| !entry.is_loading) {
                bail!("cannot load the lessons and skills of {}: {failure}", project.checkout.display());
            }
            self.hurry(&mut entries, project);
            self.progress.wait(&mut entries);
        }
    }

    /// For a change that no file shows. `None` stands for all projects.
    pub fn invalidate(self: &Arc<Self>, identity: Option<&Path>, urgency: Urgency) {
        self.invalidate_where(urgency, |project, _| identity.is_none_or(|it| project.identity == it));
    }

    pub fn take_reloaded(&self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.reloaded.lock())
    }

    fn note_change_in(self: &Arc<Self>, folder: &Path) {
        self.invalidate_where(Urgency::Now, |_, entry| entry.folders.contains(folder));
    }

    fn invalidate_where(self: &Arc<Self>, urgency: Urgency, is_concerned: impl Fn(&Project, &Entry) -> bool) {
        for (project, entry) in
            self.entries.lock().iter_mut().filter(|(project, it)| is_concerned(project, it))
        {
            entry.invalidate(urgency);
            if entry.is_in_use() {
                self.start_loading(project, entry);
            }
        }
    }

    /// Makes sure that the checkout has an entry, and that it is loading if it is out of date.
    fn request(self: &Arc<Self>, project: &Project) -> MutexGuard<'_, Entries> {
        let stamps = load::stamps(&self.home, project, self.watcher.has_failed());
        let mut entries = self.entries.lock();
        if !entries.contains_key(project) {
            make_room(&mut entries);
        }
        let entry = entries.entry(project.clone()).or_default();
        entry.compare_stamps(stamps);
        self.start_loading(project, entry);
        entries
    }

    /// Ends the pause in which a loader lets a burst of changes pass.
    fn hurry(&self, entries: &mut Entries, project: &Project) {
        if entries.get_mut(project).is_some_and(|entry| !std::mem::replace(&mut entry.is_awaited, true)) {
            self.progress.notify_all();
        }
    }
}

fn make_room(entries: &mut Entries) {
    while entries.len() >= IDLE_CHECKOUTS {
        let loaded = entries.iter().filter(|(_, entry)| !entry.is_loading);
        let Some((project, entry)) = loaded.min_by_key(|(_, entry)| entry.last_hook) else { return };
        if entries.len() < CHECKOUT_LIMIT && entry.last_hook.is_some_and(|at| at.elapsed() < A_WHILE) {
            return;
        }
        let project = project.clone();
        entries.remove(&project);
    }
}
