//! Storing what the watcher of files has seen.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Weak;

use anyhow::{Context, Result};
use evo_clients::capture::{CapturedEvent, NaturalKey, Origin};
use evo_clients::openclaw;
use evo_core::model::{Encode, Happening, Time};
use evo_core::privacy::redact::redact_known;
use evo_workspace::clock;

use super::Recorder;
use super::log_source;
use crate::engine::Engine;
use crate::store::{Db, sessions, toolchains, transcripts};
use crate::watch::Sink;

/// Weak, so that the database is closed when the daemon leaves.
pub struct Watching(pub Weak<Engine>);

impl Watching {
    fn with<T>(&self, work: impl FnOnce(&Engine) -> Result<T>) -> Result<T> {
        work(&*self.0.upgrade().context("the daemon is stopping")?)
    }
}

impl Sink for Watching {
    fn event(&self, origin: &Origin, at: Time, what: Happening) -> Result<()> {
        let key = NaturalKey::new(&["observed", &origin.session, &(at.encoded() + &what.encoded())]);
        self.with(|engine| {
            let captured = CapturedEvent { key, at, skill: None, what };
            engine
                .store
                .write(|db| Recorder::open(db, &engine.config.current().config, origin)?.record(captured))?;
            engine.has_work.notify_one();
            Ok(())
        })
    }

    fn toolchain(&self, origin: &Origin, checkout: &Path, names: BTreeSet<String>) -> Result<()> {
        let names: BTreeSet<String> = names.iter().map(|name| redact_known(name)).collect();
        let earlier = self.with(|engine| engine.store.read(|db| toolchains::toolchain(db, checkout)))?;
        if earlier.as_ref() != Some(&names) {
            let save = |db: &Db| {
                sessions::find(db, &origin.session)?
                    .map(|it| toolchains::save_toolchain(db, it.project_id, checkout, &names))
                    .transpose()
            };
            self.with(|engine| engine.store.write(save))?;
        }
        let Some(earlier) = earlier.filter(|earlier| *earlier != names) else { return Ok(()) };
        let [added, removed] =
            [&names - &earlier, &earlier - &names].map(|names| names.into_iter().take(20).collect());
        self.event(origin, clock::now(), Happening::Toolchain { added, removed })
    }

    fn openclaw_files(&self, files: &[PathBuf]) -> Result<()> {
        // A database changes through its write-ahead log.
        let written_to = |file: &PathBuf| PathBuf::from(file.to_string_lossy().trim_end_matches("-wal"));
        let files = files.iter().map(written_to).filter(|file| log_source::holds_sessions(file));
        let week_ago = clock::now().minus_days(7);
        let logs: Vec<_> = files
            .flat_map(|file| log_source::logs_in(&file).unwrap_or_default())
            .filter(|log| log.written > week_ago)
            .collect();
        self.with(|engine| {
            engine.store.write(|db| {
                logs.iter().try_for_each(|log| transcripts::follow(db, &log.path, &openclaw::AGENT, None))
            })?;
            engine.has_work.notify_one();
            Ok(())
        })
    }
}
