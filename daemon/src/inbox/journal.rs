//! Keeping a decision and its files together, whenever the daemon is killed.
//!
//! What is about to be written is noted first, then the decision is stored, and then the files follow.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use evo_core::model::{FileChange, ProposalId, ProposalState, Time};
use evo_workspace::edit::checkout::{Checkout, remove_partials_in, write_atomically};
use serde::{Deserialize, Serialize};

use crate::engine::{Engine, Scope};
use crate::store::Db;
use crate::store::proposals::{self, Entry};

#[derive(Serialize, Deserialize)]
struct Unfinished {
    id: ProposalId,
    /// As they were before the decision.
    state: ProposalState,
    decided_at: Option<Time>,
    checkout: PathBuf,
    files: Vec<FileChange>,
}

fn journal(engine: &Engine) -> PathBuf {
    engine.home.root().join("writing.json")
}

/// Stores the decision and writes the files, or does neither.
pub fn write(
    scope: &Scope,
    id: &ProposalId,
    checkout: &Checkout,
    files: &[FileChange],
    store_decision: impl FnOnce(&Db) -> Result<()>,
) -> Result<()> {
    let Entry { state, decided_at, .. } = scope.store().read(|db| super::entry(db, scope.id, id))?;
    let unfinished = Unfinished {
        id: id.clone(),
        state,
        decided_at,
        checkout: checkout.root().into(),
        files: files.into(),
    };
    write_atomically(&journal(scope.engine), &serde_json::to_vec(&unfinished)?, 0o600)?;
    let outcome = scope.store().write(store_decision).and_then(|()| unfinished.finish(scope.engine));
    fs::remove_file(journal(scope.engine))?;
    outcome
}

/// For the daemon's start.
pub fn recover(engine: &Engine) -> Result<()> {
    remove_partials_in(engine.home.root());
    let Ok(bytes) = fs::read(journal(engine)) else { return Ok(()) };
    let unfinished: Unfinished = serde_json::from_slice(&bytes)?;
    Checkout::at(&unfinished.checkout).remove_partials(&unfinished.files);
    let stored = engine.store.read(|db| proposals::find_anywhere(db, &unfinished.id))?;
    let was_decided = stored.is_some_and(|it| it.decided_at != unfinished.decided_at);
    let outcome = if was_decided { unfinished.finish(engine) } else { Ok(()) };
    fs::remove_file(journal(engine))?;
    outcome
}

impl Unfinished {
    fn finish(&self, engine: &Engine) -> Result<()> {
        let written = match self.checkout.is_dir() {
            true => Checkout::at(&self.checkout).apply(&self.files),
            false => Err(anyhow::anyhow!("the folder {} is gone", self.checkout.display())),
        };
        if written.is_err() {
            engine.store.write(|db| proposals::set_state(db, &self.id, self.state, self.decided_at))?;
        }
        written
    }
}
