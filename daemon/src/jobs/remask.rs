//! Masking what an earlier release stored, once: the database, its backups, archives and reports.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use evo_core::privacy::redact::redact;
use evo_core::privacy::stored::remasked;

use super::{cleanup, weekly_report};
use crate::engine::Engine;
use crate::store::milestones::{self, Milestone};
use crate::store::{Db, open, remask};

/// One that is cut short begins again, which does no harm.
pub fn once(engine: &Engine) -> Result<()> {
    let (store, home) = (&engine.store, &engine.home);
    if store.read(|db| milestones::is_reached(db, Milestone::Remasked))? {
        return Ok(());
    }
    let slices = store.read(remask::slices)?;
    let changed = slices.iter().map(|slice| store.write(|db| slice.remask(db))).sum::<Result<usize>>()?;
    if changed > 0 || open::backups(home).exists() {
        store.scrub()?;
    }
    let naming = |file: &Path| format!("cannot mask the secrets in {}; move or delete it", file.display());
    for backup in files_in(&open::backups(home)).filter(|it| it.extension().is_some_and(|it| it == "db")) {
        remask_backup(&backup).with_context(|| naming(&backup))?;
    }
    for archive in files_in(&cleanup::archives(home)) {
        rewrite_lines(&archive, |line| remasked(&line).unwrap_or(line)).with_context(|| naming(&archive))?;
    }
    for report in files_in(&weekly_report::folder(home)) {
        rewrite_lines(&report, |line| redact(&line)).with_context(|| naming(&report))?;
    }
    store.write(|db| milestones::reach(db, Milestone::Remasked))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect::<Vec<_>>().into_iter()
}

fn remask_backup(file: &Path) -> Result<()> {
    let mut db = Db::open(file)?;
    let transaction = db.transaction()?;
    remask::slices(&transaction)?.iter().try_for_each(|slice| slice.remask(&transaction).map(drop))?;
    transaction.commit()?;
    Ok(db.execute_batch("VACUUM")?)
}

fn rewrite_lines(file: &Path, rewrite: impl Fn(String) -> String) -> Result<()> {
    let mut new = BufWriter::new(tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?);
    for line in BufReader::new(File::open(file)?).lines() {
        writeln!(new, "{}", rewrite(line?))?;
    }
    Ok(new.into_inner()?.persist(file).map(drop)?)
}
