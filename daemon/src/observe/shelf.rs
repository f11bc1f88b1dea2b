//! Something built from files and kept in memory, for as long as those files stay as they are.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

const CHECKOUTS: usize = 4;

type Stamp = Option<(u64, i64, i64)>;

struct Kept<T> {
    checkout: PathBuf,
    generation: u64,
    /// Looked at on each use, since a folder that is not there yet cannot be watched.
    stamps: Vec<(PathBuf, Stamp)>,
    folders: Vec<PathBuf>,
    value: Arc<T>,
}

struct Inside<T> {
    kept: Vec<Kept<T>>,
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
}

pub struct Shelf<T> {
    generation: Arc<AtomicU64>,
    inside: Mutex<Inside<T>>,
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|it| (it.ino(), it.mtime(), it.mtime_nsec()))
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self {
            generation: Arc::default(),
            inside: Mutex::new(Inside { kept: Vec::new(), watcher: None, watched: BTreeSet::new() }),
        }
    }
}

impl<T> Shelf<T> {
    /// For a change that no file shows.
    pub fn clear(&self) {
        self.generation.fetch_add(1, Ordering::Relaxed);
    }

    /// `places` are files and folders that it rests on. `build` also returns the folders to watch for edits.
    pub fn get(
        &self,
        checkout: &Path,
        places: impl FnOnce() -> Vec<PathBuf>,
        build: impl FnOnce() -> Result<(T, Vec<PathBuf>)>,
    ) -> Result<Arc<T>> {
        let mut inside = self.inside.lock().unwrap_or_else(PoisonError::into_inner);
        let generation = self.generation.load(Ordering::Relaxed);
        let is_fresh = |kept: &&Kept<T>| {
            kept.checkout == checkout
                && kept.generation == generation
                && kept.stamps.iter().all(|(path, known)| stamp(path) == *known)
        };
        if let Some(kept) = inside.kept.iter().find(is_fresh) {
            return Ok(Arc::clone(&kept.value));
        }
        inside.kept.retain(|kept| kept.checkout != checkout && kept.generation == generation);
        let stamps = places()
            .into_iter()
            .map(|path| (stamp(&path), path))
            .map(|(stamp, path)| (path, stamp))
            .collect();
        let (value, mut folders) = build()?;
        folders.retain(|folder| folder.is_dir());
        let value = Arc::new(value);
        inside.kept.insert(
            0,
            Kept { checkout: checkout.into(), generation, stamps, folders, value: Arc::clone(&value) },
        );
        inside.kept.truncate(CHECKOUTS);
        self.watch(&mut inside);
        Ok(value)
    }

    fn watch(&self, inside: &mut Inside<T>) {
        let wanted: BTreeSet<PathBuf> =
            inside.kept.iter().flat_map(|kept| kept.folders.iter().cloned()).collect();
        if inside.watcher.is_none() && !wanted.is_empty() {
            let generation = Arc::clone(&self.generation);
            let on_change = move |event: notify::Result<notify::Event>| {
                if event.is_ok_and(|event| {
                    !event.kind.is_access()
                        && event.paths.iter().any(|path| path.extension().is_some_and(|it| it == "md"))
                }) {
                    generation.fetch_add(1, Ordering::Relaxed);
                }
            };
            inside.watcher = notify::recommended_watcher(on_change)
                .inspect_err(|error| tracing::warn!("edits in place go unseen: {error}"))
                .ok();
        }
        let Some(watcher) = &mut inside.watcher else { return };
        inside.watched.difference(&wanted).for_each(|folder| drop(watcher.unwatch(folder)));
        // All of them, since a folder that was deleted and made again has lost its watch.
        inside.kept[0]
            .folders
            .iter()
            .for_each(|folder| drop(watcher.watch(folder, RecursiveMode::NonRecursive)));
        inside.watched = wanted;
    }
}
