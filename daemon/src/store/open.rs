//! Opening the database: a newer one is left alone, an older one is backed up and migrated, and a
//! damaged one is set aside, once what can be read of it is rescued.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use evo_core::privacy::tombstone::Tombstone;
use evo_workspace::clock;
use evo_workspace::edit::checkout::write_atomically;
use rusqlite::{ErrorCode, OpenFlags};
use rusqlite_migration::{M, Migrations};
use skill_evo_hook::home::{Home, create_private_folder};

use super::sql::{one, params, path_text};
use super::{Db, Store, forget};

/// Released migrations are never edited.
const MIGRATIONS: [&str; 5] = [
    include_str!("../../../migrations/0001_initial.sql"),
    include_str!("../../../migrations/0002_measurement.sql"),
    include_str!("../../../migrations/0003_rules.sql"),
    include_str!("../../../migrations/0004_one_record.sql"),
    include_str!("../../../migrations/0005_statements.sql"),
];
const FILE: &str = "skill-evo.db";

pub fn database(home: &Home) -> PathBuf {
    home.root().join(FILE)
}

pub fn backups(home: &Home) -> PathBuf {
    home.root().join("backups")
}

pub fn damaged(home: &Home) -> PathBuf {
    home.root().join("damaged")
}

/// Left by a daemon that met damage while it ran, for the next one to act on.
pub fn damage_marker(home: &Home) -> PathBuf {
    home.root().join("skill-evo.db.damaged")
}

/// The store, and where the previous database went if it was damaged.
pub fn open(home: &Home) -> Result<(Store, Option<PathBuf>)> {
    let path = database(home);
    let attempt = (!damage_marker(home).exists()).then(|| writer(home, &MIGRATIONS));
    let (writer, moved_to) = match attempt {
        Some(opened) if !opened.as_ref().is_err_and(is_damage) => (opened, None),
        _ => {
            let moved_to = set_aside(home)?;
            if let Err(error) = rescue(&moved_to.join(FILE), &path) {
                tracing::warn!("nothing could be rescued from the damaged database: {error:#}");
            }
            (writer(home, &MIGRATIONS), Some(moved_to))
        }
    };
    let writer = writer.with_context(|| format!("cannot use {}", path.display()))?;
    if moved_to.is_some() {
        restore_tombstones(home, &writer)?;
    }
    // On a full disk, the earlier copy stays.
    let _ = copy_tombstones(home, &writer);
    Ok((Store { path, writer: writer.into(), idle_readers: Default::default() }, moved_to))
}

fn tombstone_copy(home: &Home) -> PathBuf {
    home.root().join("forgotten.json")
}

/// However damaged the database may get, what the user has had erased must stay so.
pub fn copy_tombstones(home: &Home, db: &Db) -> Result<()> {
    let tombstones = forget::tombstones(db)?;
    if !tombstones.is_empty() {
        write_atomically(&tombstone_copy(home), &serde_json::to_vec(&tombstones)?, 0o600)?;
    }
    Ok(())
}

fn restore_tombstones(home: &Home, db: &Db) -> Result<()> {
    let copy = fs::read(tombstone_copy(home))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Vec<Tombstone>>(&bytes).ok());
    let Some(tombstones) = copy else { return Ok(()) };
    db.execute_batch("DELETE FROM tombstones")?;
    tombstones.iter().try_for_each(|tombstone| forget::add_tombstone(db, tombstone))
}

pub fn reader(path: &Path) -> Result<Db> {
    let db = Db::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.pragma_update(None, "cache_size", -1024)?;
    db.set_prepared_statement_cache_capacity(64);
    Ok(db)
}

pub fn is_damage(error: &anyhow::Error) -> bool {
    (error.chain().filter_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()))
        .any(|code| matches!(code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn writer(home: &Home, migrations: &[&'static str]) -> Result<Db> {
    let path = database(home);
    // Asked through a reader: a writer would checkpoint a newer release's WAL on closing.
    let schema: u32 = if path.exists() { one(&reader(&path)?, "PRAGMA user_version", params![])? } else { 0 };
    let known = migrations.len() as u32;
    ensure!(
        schema <= known,
        "a newer skill-evo wrote it (schema {schema}; this one knows {known}), so it is left untouched. Update skill-evo"
    );
    let mut db = Db::open(&path)?;
    db.set_prepared_statement_cache_capacity(96);
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA journal_size_limit = 4194304; PRAGMA cache_size = -4096;",
    )?;
    if (1..known).contains(&schema) {
        back_up(&db, &backups(home).join(format!("schema-{schema}.db"))).context("the backup failed")?;
    }
    Migrations::from_iter(migrations.iter().map(|sql| M::up(sql))).to_latest(&mut db)?;
    // The first read of a table, which also shows whether the file is sound.
    super::moves::mark_folders(&db)?;
    Ok(db)
}

fn back_up(db: &Db, target: &Path) -> Result<()> {
    let folder = target.parent().context("a backup needs a folder")?;
    create_private_folder(folder)?;
    let partial = tempfile::NamedTempFile::new_in(folder)?;
    db.execute("VACUUM INTO ?1", [path_text(partial.path())])?;
    partial.persist(target)?;
    Ok(())
}

/// Into a new file of the damaged one's schema, which is then migrated like any other.
fn rescue(damaged: &Path, target: &Path) -> Result<()> {
    let schema: u32 = one(&Db::open(damaged)?, "PRAGMA user_version", params![])?;
    let migrations =
        MIGRATIONS.get(..schema as usize).filter(|it| !it.is_empty()).context("its schema is unknown")?;
    let partial = tempfile::NamedTempFile::new_in(target.parent().context("a database needs a folder")?)?;
    let mut sound = Db::open(partial.path())?;
    Migrations::from_iter(migrations.iter().map(|sql| M::up(sql))).to_latest(&mut sound)?;
    super::rescue::copy(damaged, &mut sound)?;
    drop(sound);
    Ok(partial.persist(target).map(drop)?)
}

fn set_aside(home: &Home) -> Result<PathBuf> {
    let folder = damaged(home).join(clock::now().0.to_string());
    create_private_folder(&folder)?;
    for name in ["-wal", "-shm", "", ".damaged"].map(|suffix| format!("{FILE}{suffix}")) {
        let file = home.root().join(&name);
        if file.exists() {
            fs::rename(file, folder.join(name))?;
        }
    }
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home_with_a_project() -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().into());
        writer(&home, &MIGRATIONS)
            .unwrap()
            .execute("INSERT INTO projects (identity) VALUES ('a')", [])
            .unwrap();
        (folder, home)
    }

    fn schema_and_projects(path: &Path) -> (usize, u32) {
        let db = reader(path).unwrap();
        let schema: u32 = one(&db, "PRAGMA user_version", params![]).unwrap();
        (schema as usize, one(&db, "SELECT count(*) FROM projects", params![]).unwrap())
    }

    #[test]
    fn a_migration_is_preceded_by_a_backup() {
        let (_folder, home) = home_with_a_project();
        writer(&home, &[&MIGRATIONS[..], &["DELETE FROM projects"]].concat()).unwrap();
        let backup = backups(&home).join(format!("schema-{}.db", MIGRATIONS.len()));
        assert_eq!(schema_and_projects(&backup), (MIGRATIONS.len(), 1));
        assert_eq!(schema_and_projects(&database(&home)), (MIGRATIONS.len() + 1, 0));
    }

    #[test]
    fn a_migration_that_stops_halfway_leaves_the_old_data() {
        let (_folder, home) = home_with_a_project();
        assert!(
            writer(&home, &[&MIGRATIONS[..], &["DELETE FROM projects; SELECT broken"]].concat()).is_err()
        );
        assert_eq!(schema_and_projects(&database(&home)), (MIGRATIONS.len(), 1));
    }
}
