//! What no hook reports: the user's own edits, changes of the toolchain, and OpenClaw's logs.
//!
//! One thread looks at files, so that hooks only pass it a message. At rest it sleeps.

pub mod checkouts;
mod user_edits;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use evo_clients::capture::Origin;
use evo_clients::transcript::files;
use evo_core::model::{Happening, Time};
use evo_workspace::toolchain;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use user_edits::WrittenFiles;

pub use user_edits::read_watchable;

/// A save comes in bursts, and the hook of a write by Claude arrives a moment after it.
const SETTLING: Duration = Duration::from_millis(600);

pub enum Message {
    /// Claude wrote a file, which now holds this.
    Wrote {
        origin: Origin,
        checkout: PathBuf,
        file: PathBuf,
        text: String,
    },
    CommandBegan {
        session: String,
        at: Time,
    },
    CommandEnded {
        session: String,
        at: Time,
    },
    BatchEnded {
        session: String,
        at: Time,
    },
    /// A session began, or a turn ended: nothing of it is running.
    Paused {
        origin: Origin,
        checkout: PathBuf,
    },
    FollowOpenclaw(Option<PathBuf>),
    Changed(Vec<PathBuf>),
}

/// Where observations go.
pub trait Record {
    fn event(&self, origin: &Origin, at: Time, what: Happening) -> Result<()>;
    fn toolchain(&self, origin: &Origin, checkout: &Path, names: BTreeSet<String>) -> Result<()>;
    fn openclaw_files(&self, logs: &[PathBuf]) -> Result<()>;
}

struct Observer<R> {
    record: R,
    watcher: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    written: WrittenFiles,
    openclaw: Option<PathBuf>,
    changed: BTreeSet<PathBuf>,
    due: Option<Instant>,
}

pub fn run(record: impl Record, sender: Sender<Message>, inbox: Receiver<Message>) -> Result<()> {
    let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if let Some(event) = event.ok().filter(|event| !event.kind.is_access()) {
            let _ = sender.send(Message::Changed(event.paths));
        }
    })?;
    let mut observer = Observer {
        record,
        watcher,
        watched: BTreeSet::new(),
        written: WrittenFiles::default(),
        openclaw: None,
        changed: BTreeSet::new(),
        due: None,
    };
    loop {
        let patience =
            observer.due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        let outcome = match inbox.recv_timeout(patience) {
            Ok(message) => observer.handle(message),
            Err(RecvTimeoutError::Timeout) => observer.report_changes(),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        if let Err(error) = outcome {
            tracing::warn!("an observation was lost: {error:#}");
        }
    }
}

impl<R: Record> Observer<R> {
    fn handle(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Wrote { origin, checkout, file, text } => {
                self.written.remember(origin, checkout, file.clone(), text);
                self.watch_written();
                // It may have changed before the watch began.
                self.note_change(file);
            }
            Message::CommandBegan { session, at } => self.written.command_began(session, at),
            Message::CommandEnded { session, at } => self.written.command_ended(&session, at),
            // Looking at them again takes back what was reported of a slow linter.
            Message::BatchEnded { session, at } => {
                self.written.batch_ended(&session, at).into_iter().for_each(|file| self.note_change(file))
            }
            Message::Paused { origin, checkout } => {
                self.written.turn_ended(&origin.session);
                toolchain::read(&checkout)
                    .map(|names| self.record.toolchain(&origin, &checkout, names))
                    .transpose()?;
            }
            Message::FollowOpenclaw(folder) if folder != self.openclaw => {
                if let Some(earlier) = std::mem::replace(&mut self.openclaw, folder.clone()) {
                    let _ = self.watcher.unwatch(&earlier);
                }
                if let Some(folder) = folder {
                    self.watcher.watch(&folder, RecursiveMode::Recursive)?;
                    self.record.openclaw_files(
                        &files::below(&folder).filter(|file| self.is_openclaw_log(file)).collect::<Vec<_>>(),
                    )?;
                }
            }
            Message::FollowOpenclaw(_) => {}
            Message::Changed(paths) => {
                self.watch_written();
                paths.into_iter().for_each(|path| self.note_change(path));
            }
        }
        Ok(())
    }

    fn is_openclaw_log(&self, path: &Path) -> bool {
        self.openclaw.as_ref().is_some_and(|folder| path.starts_with(folder))
            && path.extension().is_some_and(|it| it == "jsonl" || it == "sqlite" || it == "sqlite-wal")
    }

    fn note_change(&mut self, path: PathBuf) {
        if self.written.has(&path) {
            self.due = Some(Instant::now() + SETTLING);
        } else if self.is_openclaw_log(&path) {
            self.due.get_or_insert(Instant::now() + SETTLING);
        } else {
            return;
        }
        self.changed.insert(path);
    }

    /// Folders, not files: editors save by renaming a new file into place.
    fn watch_written(&mut self) {
        let mut wanted = self.written.folders();
        wanted.retain(|folder| self.openclaw.as_ref().is_none_or(|followed| !folder.starts_with(followed)));
        self.watched.difference(&wanted).for_each(|folder| drop(self.watcher.unwatch(folder)));
        wanted
            .difference(&self.watched)
            .for_each(|folder| drop(self.watcher.watch(folder, RecursiveMode::NonRecursive)));
        self.watched = wanted;
    }

    fn report_changes(&mut self) -> Result<()> {
        self.due = None;
        let (logs, files): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.changed).into_iter().partition(|path| self.is_openclaw_log(path));
        for (origin, at, what) in files.iter().filter_map(|file| self.written.user_edit(file)) {
            self.record.event(&origin, at, what)?;
        }
        if logs.is_empty() { Ok(()) } else { self.record.openclaw_files(&logs) }
    }
}
