//! Running statements, and how values go into and out of columns.
//!
//! The core's types know nothing of SQL, so they are converted by traits of this module.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use evo_core::model::{
    Conversation, Encounter, Fate, ProposalId, ProposalState, Relation, RemarkId, RuleId, SignalId, Time,
};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, Null, ToSqlOutput, ValueRef};
use rusqlite::{OptionalExtension, RowIndex, ToSql, params_from_iter};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Db, ProjectId, SessionId};

pub trait ToColumn {
    fn to_column(&self) -> rusqlite::Result<ToSqlOutput<'_>>;
}

pub trait FromColumn: Sized {
    fn from_column(value: ValueRef) -> FromSqlResult<Self>;
}

/// The values of `?1`, `?2` and so on.
pub type Params<'a> = &'a [&'a dyn ToColumn];

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$(&$value as &dyn $crate::store::sql::ToColumn),*] };
}
pub(super) use params;

fn bound(values: Params) -> rusqlite::Result<impl rusqlite::Params> {
    let columns: rusqlite::Result<Vec<ToSqlOutput>> = values.iter().map(|value| value.to_column()).collect();
    columns.map(params_from_iter)
}

pub struct Row<'a>(&'a rusqlite::Row<'a>);

impl Row<'_> {
    pub fn get<T: FromColumn>(&self, index: impl RowIndex) -> Result<T> {
        Ok(T::from_column(self.0.get_ref(index)?).map_err(rusqlite::Error::from)?)
    }
}

/// Returns how many rows changed.
pub fn run(db: &Db, sql: &str, values: Params) -> Result<usize> {
    Ok(db.prepare_cached(sql)?.execute(bound(values)?)?)
}

/// The first column of a query that always has a row.
pub fn one<T: FromColumn>(db: &Db, sql: &str, values: Params) -> Result<T> {
    db.prepare_cached(sql)?.query_row(bound(values)?, |row| Ok(column(&Row(row))))?
}

pub fn first<T>(db: &Db, sql: &str, values: Params, read: fn(&Row) -> Result<T>) -> Result<Option<T>> {
    db.prepare_cached(sql)?.query_row(bound(values)?, |row| Ok(read(&Row(row)))).optional()?.transpose()
}

pub fn all<T>(db: &Db, sql: &str, values: Params, read: fn(&Row) -> Result<T>) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    each(db, sql, values, |row| read(row).map(|it| rows.push(it)))?;
    Ok(rows)
}

/// For more rows than should be in memory at once.
pub fn each(db: &Db, sql: &str, values: Params, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    let mut statement = db.prepare_cached(sql)?;
    let mut rows = statement.query(bound(values)?)?;
    while let Some(row) = rows.next()? {
        visit(&Row(row))?;
    }
    Ok(())
}

pub fn column<T: FromColumn>(row: &Row) -> Result<T> {
    row.get(0)
}

pub fn body<T: DeserializeOwned>(row: &Row) -> Result<T> {
    row.get("body").map(|Json(value)| value)
}

pub fn path_text(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}

pub struct Json<T>(pub T);

impl<T: Serialize> ToColumn for Json<T> {
    fn to_column(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        text.map(Into::into).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl<T: DeserializeOwned> FromColumn for Json<T> {
    fn from_column(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(FromSqlError::other)
    }
}

impl<T: ToColumn + ?Sized> ToColumn for &T {
    fn to_column(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        T::to_column(self)
    }
}

impl<T: ToColumn> ToColumn for Option<T> {
    fn to_column(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.as_ref().map_or(Ok(Null.into()), T::to_column)
    }
}

impl<T: FromColumn> FromColumn for Option<T> {
    fn from_column(value: ValueRef) -> FromSqlResult<Self> {
        (value != ValueRef::Null).then(|| T::from_column(value)).transpose()
    }
}

impl FromColumn for PathBuf {
    fn from_column(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str().map(Into::into)
    }
}

macro_rules! written_as_is {
    ($($name:ty),*) => {$(
        impl ToColumn for $name {
            fn to_column(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.to_sql()
            }
        }
    )*};
}
written_as_is!(bool, u8, u32, i64, f64, str, String, Cow<'_, str>, [u8; 16]);

macro_rules! read_as_is {
    ($($name:ty),*) => {$(
        impl FromColumn for $name {
            fn from_column(value: ValueRef) -> FromSqlResult<Self> {
                Self::column_result(value)
            }
        }
    )*};
}
read_as_is!(bool, u8, u32, i64, f64, String, [u8; 16]);

macro_rules! stored_as_inner {
    ($($name:ident),*) => {$(
        impl ToColumn for $name {
            fn to_column(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.0.to_column()
            }
        }

        impl FromColumn for $name {
            fn from_column(value: ValueRef) -> FromSqlResult<Self> {
                FromColumn::from_column(value).map($name)
            }
        }
    )*};
}
stored_as_inner!(Conversation, ProjectId, SessionId, Time, SignalId, ProposalId, RuleId, RemarkId);

macro_rules! stored_as_name {
    ($($name:ident),*) => {$(
        impl ToColumn for $name {
            fn to_column(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                Ok(<&str>::from(self).into())
            }
        }

        impl FromColumn for $name {
            fn from_column(value: ValueRef) -> FromSqlResult<Self> {
                value.as_str()?.parse().map_err(FromSqlError::other)
            }
        }
    )*};
}
stored_as_name!(Encounter, Fate, ProposalState, Relation);
