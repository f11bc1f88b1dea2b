//! All the SQL. One connection writes; readers have their own, and never hold it up.

pub mod backoffs;
pub mod counters;
pub mod events;
pub mod export;
pub mod forget;
pub mod insights;
pub mod jobs;
pub mod judgements;
pub mod lessons;
pub mod links;
pub mod milestones;
pub mod moves;
pub mod news;
pub mod occasions;
pub mod open;
pub mod past;
pub mod proposals;
pub mod rehearsals;
pub mod remarks;
pub mod remask;
mod rescue;
pub mod retention;
pub mod rules;
pub mod runs;
pub mod sessions;
pub mod signals;
mod sql;
pub mod toolchains;
pub mod transcripts;
pub mod trials;
pub mod watches;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use parking_lot::{FairMutex, Mutex};
use rusqlite::Connection;
use rusqlite::{ErrorCode, Transaction, TransactionBehavior};

use sql::{one, params};

pub type Db = Connection;

/// Each holds a page cache, so those of a busy moment are not all kept.
const IDLE_READERS: usize = 3;
/// How long a write waits for another program's lock on the file.
const OTHER_PROGRAMS: Duration = Duration::from_secs(5);

pub struct Store {
    path: PathBuf,
    /// Fair, so that bulk work lets a waiting hook in between two slices.
    writer: FairMutex<Db>,
    idle_readers: Mutex<Vec<Db>>,
}

impl Store {
    /// One transaction. Blocks, so not for the runtime's own thread.
    pub fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        finish(begin(&self.writer.lock()), work)
    }

    /// Like `write`, but rolled back.
    pub fn dry_run<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        work(&*self.writer.lock().transaction()?)
    }

    /// Like `write`, but `None` if the writer is busy for longer than `patience`.
    pub fn try_write<T>(&self, patience: Duration, work: impl FnOnce(&Db) -> Result<T>) -> Option<Result<T>> {
        let db = self.writer.try_lock_for(patience)?;
        // Another program may have the file locked, too.
        db.busy_timeout(patience).ok()?;
        let begun = begin(&db);
        let _ = db.busy_timeout(OTHER_PROGRAMS);
        match begun {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => None,
            begun => Some(finish(begun, work)),
        }
    }

    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let reused = self.idle_readers.lock().pop();
        let reader = reused.map_or_else(|| open::reader(&self.path), Ok)?;
        let result = work(&reader);
        let mut idle = self.idle_readers.lock();
        if idle.len() < IDLE_READERS {
            idle.push(reader);
        }
        result
    }

    pub fn drop_caches(&self) {
        let (readers, writer) = (self.idle_readers.lock(), self.writer.try_lock());
        for db in readers.iter().chain(writer.as_deref()) {
            let _ = db.execute_batch("PRAGMA shrink_memory");
        }
    }

    /// Rewrites the file and empties the WAL, so that no deleted byte lingers in either.
    pub fn scrub(&self) -> Result<()> {
        let db = self.writer.lock();
        db.execute_batch("VACUUM")?;
        let blocked: bool = one(&db, "PRAGMA wal_checkpoint(TRUNCATE)", params![])?;
        anyhow::ensure!(!blocked, "another program is reading the database; close it and run this again");
        Ok(())
    }
}

/// Takes the file's lock at once: a transaction that has read first cannot wait for it.
fn begin(db: &Db) -> rusqlite::Result<Transaction<'_>> {
    Transaction::new_unchecked(db, TransactionBehavior::Immediate)
}

fn finish<T>(begun: rusqlite::Result<Transaction>, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
    let transaction = begun?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProjectId(i64);

impl ProjectId {
    /// Matches no row: a project where nothing has happened yet.
    pub const UNSEEN: Self = Self(0);
}

impl std::fmt::Display for ProjectId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionId(i64);
