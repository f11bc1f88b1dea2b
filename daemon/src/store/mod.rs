//! All the SQL. One connection writes; readers have their own, and never hold it up.

pub mod counters;
pub mod events;
pub mod export;
pub mod forget;
pub mod insights;
pub mod jobs;
pub mod lessons;
pub mod marks;
pub mod observations;
pub mod open;
pub mod proposals;
pub mod retention;
pub mod runs;
pub mod sessions;
pub mod signals;
mod sql;
pub mod transcripts;
pub mod trials;
pub mod voices;

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::Connection;
use tokio::sync::{Mutex, MutexGuard};

use sql::{one, params};

pub type Db = Connection;

pub struct Store {
    path: PathBuf,
    /// First come, first served, so a hook waits for one slice of bulk work at most.
    writer: Mutex<Db>,
    idle_readers: std::sync::Mutex<Vec<Db>>,
}

impl Store {
    /// One transaction. Blocks, so not for the runtime's own thread.
    pub fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        transact(&self.writer.blocking_lock(), work)
    }

    /// Like `write`, but rolled back.
    pub fn rehearse<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        work(&*self.writer.blocking_lock().transaction()?)
    }

    pub async fn writer(&self) -> MutexGuard<'_, Db> {
        self.writer.lock().await
    }

    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let idle = || self.idle_readers.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let reused = idle().pop();
        let reader = reused.map_or_else(|| open::reader(&self.path), Ok)?;
        let result = work(&reader);
        idle().push(reader);
        result
    }

    /// Rewrites the file and empties the WAL, so that no deleted byte lingers in either.
    pub fn scrub(&self) -> Result<()> {
        let db = self.writer.blocking_lock();
        db.execute_batch("VACUUM")?;
        let blocked: bool = one(&db, "PRAGMA wal_checkpoint(TRUNCATE)", params![])?;
        anyhow::ensure!(!blocked, "another program is reading the database; close it and run this again");
        Ok(())
    }
}

pub fn transact<T>(db: &Db, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
    let transaction = db.unchecked_transaction()?;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionId(i64);

/// A place in the order in which sessions last changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(i64);
