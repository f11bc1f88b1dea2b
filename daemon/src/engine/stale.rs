//! What the last check of each checkout found: what is proven stale, and what could go stale.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use evo_core::model::Finding;
use evo_workspace::review::subjects::Named;
use parking_lot::{Condvar, Mutex};

/// A commit in mid-turn brings a new check, and the turn's end must still know what was named before it.
const LONGEST_TURN: Duration = Duration::from_secs(3600);

pub struct Checked {
    pub stale: Vec<Finding>,
    /// Each with when it was last seen to be right.
    pub named: Vec<(Named, Instant)>,
}

#[derive(Default)]
pub struct StaleStatements {
    by_checkout: Mutex<HashMap<PathBuf, Arc<Checked>>>,
    checked: Condvar,
}

impl StaleStatements {
    pub fn set(&self, checkout: &Path, stale: Vec<Finding>, named: Vec<Named>) {
        let is_missed = |(old, seen): &&(Named, Instant)| {
            seen.elapsed() < LONGEST_TURN
                && !named.iter().any(|it| (&it.file, &it.words) == (&old.file, &old.words))
        };
        let earlier = self.of(checkout, Duration::ZERO);
        let missed: Vec<_> = earlier.iter().flat_map(|it| &it.named).filter(is_missed).cloned().collect();
        let named = named.into_iter().map(|it| (it, Instant::now())).chain(missed).collect();
        self.by_checkout.lock().insert(checkout.into(), Arc::new(Checked { stale, named }));
        self.checked.notify_all();
    }

    /// Waits so long for the checkout's first check, which begins with its first session.
    pub fn of(&self, checkout: &Path, patience: Duration) -> Option<Arc<Checked>> {
        let mut all = self.by_checkout.lock();
        self.checked.wait_while_for(&mut all, |all| !all.contains_key(checkout), patience);
        all.get(checkout).cloned()
    }
}
