//! One checkout's snapshot, and how up to date each part of it is.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use evo_core::lessons::set::LessonSet;

use super::Snapshot;
use super::load::Stamps;

/// A checkout that no hook has used for this long is loaded again only when it is asked for.
const IN_USE: Duration = Duration::from_secs(12 * 3600);

/// In the order of loading.
#[derive(Clone, Copy)]
pub enum Stage {
    Guards,
    Lessons,
    Skills,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    /// What is enforced may have changed, so hooks wait a moment for the new snapshot.
    Now,
    /// Only ranking has changed, so the old snapshot serves hooks until the new one is there.
    Later,
}

/// Counts the changes to a checkout.
pub type Generation = u64;

#[derive(Default)]
pub struct Entry {
    pub snapshot: Snapshot,
    /// Stand in for the snapshot's lessons until all of those have been loaded.
    pub guards: Option<Arc<LessonSet>>,
    pub wanted: Generation,
    /// The last generation with an urgent change.
    pub required: Generation,
    /// The generation that each stage is from.
    loaded: [Generation; 3],
    stamps: Stamps,
    /// Those in which an edit is a change to this checkout.
    pub folders: HashSet<PathBuf>,
    pub last_hook: Option<Instant>,
    pub is_loading: bool,
    pub is_awaited: bool,
    /// Why the last load stopped short.
    pub failure: Option<String>,
}

impl Entry {
    pub fn has(&self, stage: Stage, generation: Generation) -> bool {
        self.loaded[stage as usize] >= generation
    }

    pub fn mark_loaded(&mut self, stage: Stage, generation: Generation) {
        self.loaded[stage as usize] = generation;
    }

    pub fn best_snapshot(&self) -> Snapshot {
        let lessons = self.guards.as_ref().unwrap_or(&self.snapshot.lessons);
        Snapshot { lessons: Arc::clone(lessons), ..self.snapshot.clone() }
    }

    pub fn invalidate(&mut self, urgency: Urgency) {
        self.wanted += 1;
        if urgency == Urgency::Now {
            self.required = self.wanted;
        }
    }

    pub fn compare_stamps(&mut self, stamps: Stamps) {
        if self.stamps != stamps {
            self.stamps = stamps;
            self.invalidate(Urgency::Now);
        }
    }

    /// Returns the generation that the hook needs.
    pub fn note_hook(&mut self) -> Generation {
        self.last_hook = Some(Instant::now());
        self.required
    }

    pub fn is_in_use(&self) -> bool {
        self.last_hook.is_some_and(|at| at.elapsed() < IN_USE)
    }
}
