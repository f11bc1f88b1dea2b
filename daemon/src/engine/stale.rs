//! What is proven stale in each checkout that has been checked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use evo_core::model::Finding;
use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub struct StaleStatements {
    by_checkout: Mutex<HashMap<PathBuf, Arc<[Finding]>>>,
    checked: Condvar,
}

impl StaleStatements {
    pub fn set(&self, checkout: &Path, findings: Arc<[Finding]>) {
        self.by_checkout.lock().insert(checkout.into(), findings);
        self.checked.notify_all();
    }

    /// Waits so long for the checkout's first check, which begins with its first session.
    pub fn of(&self, checkout: &Path, patience: Duration) -> Option<Arc<[Finding]>> {
        let mut all = self.by_checkout.lock();
        self.checked.wait_while_for(&mut all, |all| !all.contains_key(checkout), patience);
        all.get(checkout).cloned()
    }
}
