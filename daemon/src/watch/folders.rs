//! Hearing which files of some folders have changed, once the changes have settled.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use notify::{RecommendedWatcher, RecursiveMode};
use notify_debouncer_full::{DebounceEventResult, Debouncer, RecommendedCache, new_debouncer};

/// A save or a rebase comes in bursts.
const SETTLING: Duration = Duration::from_millis(600);

pub struct WatchedFolders {
    debouncer: Debouncer<RecommendedWatcher, RecommendedCache>,
    depth: RecursiveMode,
    watched: BTreeSet<PathBuf>,
}

impl WatchedFolders {
    pub fn new(depth: RecursiveMode, on_change: impl Fn(Vec<PathBuf>) + Send + 'static) -> Result<Self> {
        let debouncer = new_debouncer(SETTLING, None, move |events: DebounceEventResult| {
            let changes = events.into_iter().flatten().filter(|it| !it.kind.is_access());
            let paths: BTreeSet<PathBuf> = changes.flat_map(|it| it.event.paths).collect();
            if !paths.is_empty() {
                on_change(paths.into_iter().collect());
            }
        })?;
        Ok(Self { debouncer, depth, watched: BTreeSet::new() })
    }

    /// Folders, not files: editors save by renaming a new file into place.
    pub fn watch_only(&mut self, wanted: BTreeSet<PathBuf>) {
        for folder in self.watched.difference(&wanted) {
            let _ = self.debouncer.unwatch(folder);
        }
        for folder in wanted.difference(&self.watched) {
            let _ = self.debouncer.watch(folder, self.depth);
        }
        self.watched = wanted;
    }

    /// A folder that is deleted and made again needs a new watch.
    pub fn forget(&mut self, changed: &[PathBuf]) {
        self.watched.retain(|folder| !changed.contains(folder));
    }
}
