//! Erasing a project, a session or a phrase, from the database and from every copy.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::bail;
use anyhow::{Context, Result, ensure};
use evo_core::model::Time;
use evo_core::privacy::tombstone::{Phrase, Tombstone};
use evo_core::text::one_line;
use evo_workspace::clock;
use serde::{Deserialize, Serialize};
use skill_evo_hook::home::Home;
use skill_evo_hook::spool;

use super::Operation;
use super::ids;
use crate::engine::Engine;
use crate::engine::Scope;
use crate::jobs::cleanup::archives;
use crate::store::forget::{self, Erased};
use crate::store::{Db, links, open};
use crate::store::{ProjectId, sessions};

const SHORTEST_PHRASE: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
pub enum Target {
    Project,
    Session(String),
    Phrase(String),
}

#[derive(Serialize, Deserialize)]
pub struct Forget {
    pub target: Target,
    /// Count what would go, and keep it.
    pub dry_run: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Forgotten {
    #[serde(flatten)]
    pub erased: Erased,
    /// Damaged databases cannot be searched, and are never deleted unasked.
    pub unsearched: Option<PathBuf>,
}

impl Operation for Forget {
    const NAME: &str = "forget";
    type Output = Forgotten;

    fn run(self, scope: &Scope) -> Result<Forgotten> {
        let engine = scope.engine;
        // An extraction that has read the events already would write their signals back.
        let _no_extraction = engine.catching_up.lock();
        let _no_analysis = engine.concluding.lock();
        let _no_noting = engine.changing_files.lock();
        let identity = scope.project.identity.to_string_lossy();
        let target = match self.target {
            Target::Session(written) => Target::Session(session_meant(engine, written)?),
            Target::Project if scope.id == ProjectId::UNSEEN && !scope.project.checkout.exists() => {
                bail!(
                    "{} does not exist, and no project is on record there",
                    scope.project.checkout.display()
                )
            }
            target => target,
        };
        let tombstone = match &target {
            Target::Project => Tombstone::project(&identity, clock::now()),
            Target::Session(id) => Tombstone::session(id),
            Target::Phrase(phrase) => {
                ensure!(
                    phrase.trim().len() >= SHORTEST_PHRASE,
                    "that is so short that it would match nearly everything"
                );
                Tombstone::Phrase(Phrase::new(phrase))
            }
        };
        let erase = |db: &Db| {
            forget::add_tombstone(db, &tombstone)?;
            let erased = match &target {
                Target::Project => forget::project(db, scope.id),
                Target::Session(id) => forget::session(db, id),
                Target::Phrase(phrase) => forget::phrase(db, &Phrase::new(phrase)),
            }?;
            links::drop_unlinked_candidates(db).map(|()| erased)
        };
        let unsearched = Some(open::damaged(&engine.home)).filter(|folder| folder.exists());
        if self.dry_run {
            return Ok(Forgotten { erased: engine.store.dry_run(erase)?, unsearched });
        }
        let erased = engine.store.write(erase)?;
        engine.store.read(|db| open::copy_tombstones(&engine.home, db))?;
        engine.note_ledger_changed();
        scrub_copies(&engine.home, &tombstone)?;
        engine.store.scrub()?;
        Ok(Forgotten { erased, unsearched })
    }
}

#[derive(Deserialize)]
struct ArchivedLine {
    project: String,
    session: String,
}

/// The session that an id, or the start of one, stands for.
fn session_meant(engine: &Engine, written: String) -> Result<String> {
    let known = engine.store.read(|db| sessions::beginning_with(db, &written))?;
    if let Some(id) = ids::only_one(&written, known)? {
        return Ok(id);
    }
    let files = fs::read_dir(archives(&engine.home))
        .into_iter()
        .flatten()
        .flatten()
        .flat_map(|it| File::open(it.path()));
    let mut lines = files.flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    let is_archived =
        lines.any(|line| serde_json::from_str(&line).is_ok_and(|it: ArchivedLine| it.session == written));
    ensure!(
        is_archived,
        "no session `{}` is on record, so nothing was erased; `skill-evo export data` has the ids",
        one_line(&written, 60)
    );
    Ok(written)
}

/// Backups have older schemas, so they go whole. Archives lose the lines concerned.
fn scrub_copies(home: &Home, tombstone: &Tombstone) -> Result<()> {
    if open::backups(home).exists() {
        fs::remove_dir_all(open::backups(home)).context("cannot remove the backups")?;
    }
    spool::unfinished(home).iter().for_each(|file| drop(fs::remove_file(file)));
    crate::log::clear(home);
    let _ = fs::remove_dir_all(crate::findings::cache(home));
    let _ = fs::remove_dir_all(crate::jobs::weekly_report::folder(home));
    for file in fs::read_dir(archives(home)).into_iter().flatten() {
        let path = file?.path();
        let mut kept = BufWriter::new(tempfile::NamedTempFile::new_in(archives(home))?);
        for line in BufReader::new(File::open(&path)?).lines() {
            let line =
                line.with_context(|| format!("cannot search {}; move or delete it", path.display()))?;
            let is_covered = match (tombstone, serde_json::from_str::<ArchivedLine>(&line)) {
                (Tombstone::Phrase(phrase), _) => phrase.is_in_json(&line),
                (_, archived) => {
                    archived.is_ok_and(|it| tombstone.covers_session(&it.project, &it.session, Time(0)))
                }
            };
            if !is_covered {
                writeln!(kept, "{line}")?;
            }
        }
        kept.into_inner()?.persist(path)?;
    }
    Ok(())
}
