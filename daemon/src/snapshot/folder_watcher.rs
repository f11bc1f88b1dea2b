//! Hears of Markdown files that are edited in place, which changes no folder's time.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

pub struct FolderWatcher {
    watching: Mutex<Watching>,
    has_failed: AtomicBool,
}

struct Watching {
    /// `None` where the system has no watcher to spare.
    watcher: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
}

impl FolderWatcher {
    /// `on_change` gets the folder of each file that has changed.
    pub fn new(on_change: impl Fn(&Path) + Send + 'static) -> Self {
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let changed =
                event.ok().filter(|event| !event.kind.is_access()).map_or(Vec::new(), |it| it.paths);
            let markdown = changed.iter().filter(|path| path.extension().is_some_and(|it| it == "md"));
            markdown.filter_map(|path| path.parent()).for_each(&on_change);
        });
        let watcher =
            watcher.inspect_err(|error| tracing::warn!("lessons are looked at on each hook: {error}")).ok();
        Self {
            has_failed: watcher.is_none().into(),
            watching: Mutex::new(Watching { watcher, folders: HashSet::new() }),
        }
    }

    /// Whether the system has refused a watcher or a watch, so that edits may go unheard.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Also a folder that is watched already, since one that was deleted and made again has lost its watch.
    pub fn watch(&self, folder: &Path) {
        let Watching { watcher: Some(watcher), folders } = &mut *self.watching.lock() else { return };
        if watcher.watch(folder, RecursiveMode::NonRecursive).is_ok() {
            folders.insert(folder.to_owned());
        } else if folder.is_dir() {
            self.has_failed.store(true, Ordering::Relaxed);
        }
    }

    /// `wanted` is asked while no watch can be added, so that a new one is never taken for unwanted.
    pub fn keep_only(&self, wanted: impl FnOnce() -> HashSet<PathBuf>) {
        let Watching { watcher: Some(watcher), folders } = &mut *self.watching.lock() else { return };
        let wanted = wanted();
        for folder in folders.extract_if(|folder| !wanted.contains(folder)) {
            let _ = watcher.unwatch(&folder);
        }
    }
}
