//! Importing history. The caller goes through the files, a portion a call, so that it can show progress.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use evo_clients::Agent;
use evo_clients::transcript::Cursor;
use evo_core::model::{Filed, Signal, SignalKind, Time};
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::ingest::transcripts::{Counts, Reading};
use crate::store::milestones::{self, Milestone};
use crate::store::signals;

const PORTION: u64 = 32 << 20;
const HIGHLIGHTS: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct ImportPortion {
    pub path: PathBuf,
    pub agent: &'static Agent,
    pub since: Time,
    pub progress: Progress,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub cursor: Cursor,
    pub tally: Counts,
    pub is_done: bool,
    /// Why the rest of the log cannot be read.
    pub damage: Option<String>,
}

impl Operation for ImportPortion {
    const NAME: &str = "import";
    const NEEDS_SIGNALS: bool = false;
    type Output = Progress;

    fn run(self, scope: &Scope) -> Result<Progress> {
        let Progress { mut cursor, mut tally, .. } = self.progress;
        let reading = Reading {
            path: &self.path,
            agent: self.agent,
            growing: false,
            since: self.since,
            portion: PORTION,
            asked_in: Some(&scope.project),
        };
        let (is_done, damage) = match reading.run(scope.engine, &mut cursor, &mut tally) {
            Err(error) if error.is::<std::io::Error>() => (true, Some(error.to_string())),
            read => (read.with_context(|| format!("cannot import {}", self.path.display()))?, None),
        };
        if is_done {
            // Extraction then runs beside the import of the next file.
            scope.engine.is_awaited.store(true, Ordering::Relaxed);
            scope.engine.has_work.notify_one();
        }
        Ok(Progress { cursor, tally, is_done, damage })
    }
}

/// What is most worth learning in these projects.
#[derive(Serialize, Deserialize)]
pub struct FinishImport {
    pub projects: BTreeSet<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Found {
    pub pending_signals: u32,
    pub highlights: Vec<Highlight>,
}

#[derive(Serialize, Deserialize)]
pub struct Highlight {
    pub project: PathBuf,
    pub kind: SignalKind,
    pub quote: String,
    pub score: f64,
}

impl Operation for FinishImport {
    const NAME: &str = "finish-import";
    type Output = Found;

    fn run(self, scope: &Scope) -> Result<Found> {
        scope.store().write(|db| milestones::reach(db, Milestone::ImportOffered))?;
        let (mut found, mut seen) = (Found::default(), HashSet::new());
        for folder in &self.projects {
            let project = Scope::of(scope.engine, folder)?.id;
            if !seen.insert(project) {
                continue;
            }
            found.pending_signals += scope.store().read(|db| signals::pending(db, project))?;
            let open = scope.store().read(|db| signals::open(db, project, true, 10 * HIGHLIGHTS as u32))?;
            let highlight = |Filed { signal: Signal { kind, quote, score, .. }, .. }| Highlight {
                project: folder.clone(),
                kind,
                quote,
                score,
            };
            found.highlights.extend(open.into_iter().map(highlight));
        }
        found.highlights.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut quoted = HashSet::new();
        found.highlights.retain(|it| quoted.insert(it.quote.clone()));
        found.highlights.truncate(HIGHLIGHTS);
        Ok(found)
    }
}
