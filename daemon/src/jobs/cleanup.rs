//! Removing what has expired, after archiving it if that is wanted.

use std::io::BufWriter;
use std::path::PathBuf;

use anyhow::{Context, Result};
use evo_workspace::clock;
use serde::{Deserialize, Serialize};
use skill_evo_hook::home::{Home, create_private_folder};

use crate::engine::Engine;
use crate::store::retention::{self, Cutoffs, Expired};

const UNREAD_PROMPTS: u32 = 20_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Cleanup {
    /// Replaces both retention settings, and holds for prompts that no pass has read too.
    pub days: Option<u32>,
    pub archive: bool,
    pub dry_run: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Cleaned {
    #[serde(flatten)]
    pub expired: Expired,
    pub archive: Option<PathBuf>,
}

impl Cleanup {
    pub fn run_on(self, engine: &Engine) -> Result<Cleaned> {
        let (config, now, store) = (engine.config.current().config, clock::now(), &engine.store);
        let cutoffs = Cutoffs {
            events: now.minus_days(self.days.unwrap_or(config.event_days())),
            history: now.minus_days(self.days.unwrap_or(config.history_days())),
            unread_prompts: if self.days.is_some() { 0 } else { UNREAD_PROMPTS },
        };
        let expired = store.read(|db| retention::count(db, cutoffs))?;
        if self.dry_run {
            return Ok(Cleaned { expired, archive: None });
        }
        let archive = (self.archive && expired != Expired::default()).then(|| write_archive(engine, cutoffs));
        let archive = archive.transpose().context("the archive cannot be written, so nothing was removed")?;
        for first_id in store.read(|db| retention::expired_ids(db, cutoffs))?.step_by(retention::SLICE) {
            store.write(|db| retention::expire_events(db, cutoffs, first_id))?;
        }
        let has_history_expired = store.write(|db| retention::expire_history(db, cutoffs))?;
        super::weekly_report::expire(&engine.home, cutoffs.history)?;
        if has_history_expired || expired != Expired::default() {
            store.scrub().context("what has expired is removed, but its bytes are still in the file")?;
        }
        Ok(Cleaned { expired, archive })
    }
}

pub fn archives(home: &Home) -> PathBuf {
    home.root().join("archive")
}

fn write_archive(engine: &Engine, cutoffs: Cutoffs) -> Result<PathBuf> {
    let (folder, now) = (archives(&engine.home), clock::now());
    create_private_folder(&folder)?;
    let mut out = BufWriter::new(tempfile::NamedTempFile::new_in(&folder)?);
    engine.store.read(|db| retention::archive(db, cutoffs, &mut out))?;
    let path = folder.join(format!("{}-{}.jsonl", now.date(), now.0));
    out.into_inner()?.persist(&path)?.sync_all()?;
    Ok(path)
}
