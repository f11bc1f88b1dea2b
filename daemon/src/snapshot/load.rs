//! The thread that loads one checkout, and publishes each stage as soon as it has it.

use std::os::unix::fs::MetadataExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use evo_core::instructions::MEMORY_FILES;
use evo_workspace::instructions;
use evo_workspace::project::Project;
use skill_evo_hook::home::Home;

use super::entry::{Entry, Generation};
use super::lessons::{self, LessonLedger};
use super::{Snapshots, Stage, repeats, skills};

/// A checkout or a save changes many files in a row.
const SETTLING: Duration = Duration::from_millis(100);

/// The inode and the time of each place that is looked at on every use. A folder that is not there
/// yet cannot be watched.
pub type Stamps = Vec<Option<(u64, i64, i64)>>;

/// Without a watcher, each lesson has to be looked at too.
pub fn stamps(home: &Home, project: &Project, is_unwatched: bool) -> Stamps {
    let lesson_folders = lessons::watched_folders(home, project);
    let listed = lesson_folders
        .iter()
        .filter(|_| is_unwatched)
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let lesson_files: Vec<PathBuf> = listed.map(|entry| entry.path()).collect();
    let memory = MEMORY_FILES.map(|name| project.checkout.join(name));
    let places = lesson_folders
        .into_iter()
        .chain(lesson_files)
        .chain(memory)
        .chain(instructions::skills::roots(&project.checkout));
    places.map(|place| place.metadata().ok().map(|it| (it.ino(), it.mtime(), it.mtime_nsec()))).collect()
}

impl Snapshots {
    pub(super) fn start_loading(self: &Arc<Self>, project: &Project, entry: &mut Entry) {
        if entry.is_loading || entry.has(Stage::Skills, entry.wanted) {
            return;
        }
        let (this, project) = (Arc::clone(self), project.clone());
        let started = thread::Builder::new().spawn(move || this.load_until_current(&project));
        (entry.is_loading, entry.failure) = (started.is_ok(), started.err().map(|error| error.to_string()));
    }

    fn load_until_current(&self, project: &Project) {
        while let Some((generation, is_urgent)) = self.next_load(project) {
            let loading = AssertUnwindSafe(|| self.load(project, generation, is_urgent));
            let outcome = catch_unwind(loading)
                .unwrap_or_else(|_| Err(anyhow!("daemon.log has the place of this bug")));
            if let Err(error) = outcome {
                tracing::warn!("cannot load a checkout: {error:#}");
                return self.update(project, |entry| {
                    (entry.failure, entry.is_loading) = (Some(format!("{error:#}")), false);
                });
            }
        }
    }

    /// The generation to load, and whether hooks wait for it. `None` ends the loading.
    fn next_load(&self, project: &Project) -> Option<(Generation, bool)> {
        let mut entries = self.entries.lock();
        let entry = entries.get_mut(project)?;
        if entry.has(Stage::Skills, entry.wanted) {
            (entry.is_loading, entry.is_awaited) = (false, false);
            return None;
        }
        let is_unawaited =
            |entries: &mut super::Entries| entries.get(project).is_some_and(|it| !it.is_awaited);
        self.progress.wait_while_for(&mut entries, is_unawaited, SETTLING);
        let entry = entries.get_mut(project)?;
        entry.is_awaited = false;
        Some((entry.wanted, !entry.has(Stage::Lessons, entry.required)))
    }

    fn load(&self, project: &Project, generation: Generation, is_urgent: bool) -> Result<()> {
        let publish = |stage, change: &dyn Fn(&mut Entry)| {
            self.update(project, |entry| {
                change(entry);
                entry.mark_loaded(stage, generation);
            })
        };
        let ledger = self.store.read(|db| LessonLedger::read(db, project))?;
        let marker = self.home.guarded();
        if ledger.has_guards() != marker.exists() {
            let _ =
                if ledger.has_guards() { std::fs::write(marker, "") } else { std::fs::remove_file(marker) };
        }
        if is_urgent {
            let guards = Arc::new(lessons::load_guards(&self.home, project, &ledger, &self.shared));
            publish(Stage::Guards, &|entry| entry.guards = Some(Arc::clone(&guards)));
        }

        // Each folder is watched before it is read, so that no edit falls between the two.
        self.watch(project, lessons::watched_folders(&self.home, project));
        let lessons = self.store.read(|db| lessons::load_all(db, &self.home, project, &ledger, &self.shared));
        let lessons = Arc::new(lessons?);
        publish(Stage::Lessons, &|entry| {
            (entry.snapshot.lessons, entry.guards) = (Arc::clone(&lessons), None)
        });

        self.watch(project, instructions::skills::own_folders(&project.checkout));
        let router = self.store.read(|db| Ok(skills::shared_router(db, project, &self.shared)))?;
        let repeats = Arc::new(self.store.read(|db| repeats::load(db, ledger.project))?);
        // Hooks need nothing of these, but the record of rules follows their changes.
        self.watch(project, vec![project.checkout.join(".claude/rules")]);
        self.reloaded.lock().insert(project.checkout.clone());
        publish(Stage::Skills, &|entry| {
            entry.snapshot.router = Arc::clone(&router);
            entry.snapshot.repeats = Arc::clone(&repeats);
        });

        self.on_reload.notify_one();
        self.shared.drop_unused();
        self.watcher
            .keep_only(|| self.entries.lock().values().flat_map(|entry| entry.folders.clone()).collect());
        Ok(())
    }

    fn watch(&self, project: &Project, mut folders: Vec<PathBuf>) {
        folders.retain(|folder| folder.is_dir());
        self.update(project, |entry| entry.folders.extend(folders.iter().cloned()));
        folders.iter().for_each(|folder| self.watcher.watch(folder));
    }

    fn update(&self, project: &Project, change: impl FnOnce(&mut Entry)) {
        if let Some(entry) = self.entries.lock().get_mut(project) {
            change(entry);
        }
        self.progress.notify_all();
    }
}
