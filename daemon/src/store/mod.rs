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
pub mod transcripts;
pub mod trials;
pub mod voices;

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, MutexGuard};

use crate::model::{Conduct, Encounter, ProposalId, ProposalState, Review, SignalId, Time};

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
        let blocked: bool = one(&db, "PRAGMA wal_checkpoint(TRUNCATE)", [])?;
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

fn run(db: &Db, sql: &str, values: impl Params) -> Result<usize> {
    Ok(db.prepare_cached(sql)?.execute(values)?)
}

fn one<T: FromSql>(db: &Db, sql: &str, values: impl Params) -> Result<T> {
    Ok(db.prepare_cached(sql)?.query_row(values, |row| row.get(0))?)
}

fn first<T>(
    db: &Db,
    sql: &str,
    values: impl Params,
    read: fn(&Row) -> rusqlite::Result<T>,
) -> Result<Option<T>> {
    Ok(db.prepare_cached(sql)?.query_row(values, read).optional()?)
}

fn all<T>(db: &Db, sql: &str, values: impl Params, read: fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
    Ok(db.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
}

fn column<T: FromSql>(row: &Row) -> rusqlite::Result<T> {
    row.get(0)
}

fn body<T: DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    row.get("body").map(|Json(value)| value)
}

fn path_text(path: &Path) -> std::borrow::Cow<'_, str> {
    path.to_string_lossy()
}

struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        text.map(Into::into).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(FromSqlError::other)
    }
}

macro_rules! stored_as_inner {
    ($($name:ident),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.0.to_sql()
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                FromSql::column_result(value).map($name)
            }
        }
    )*};
}
stored_as_inner!(ProjectId, Revision, SessionId, Time, SignalId, ProposalId);

macro_rules! stored_as_name {
    ($($name:ident),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                Ok(<&str>::from(self).into())
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_str()?.parse().map_err(FromSqlError::other)
            }
        }
    )*};
}
stored_as_name!(Conduct, Encounter, Review, ProposalState);
