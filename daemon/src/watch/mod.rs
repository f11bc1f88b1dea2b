//! What no hook reports: the user's own edits, changes of the toolchain, and OpenClaw's logs.
//!
//! One thread looks at files, so that hooks only pass it a message. At rest it sleeps.

pub mod checkouts;
mod folders;
mod user_edits;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};

use anyhow::Result;
use evo_clients::capture::Origin;
use evo_clients::transcript::files;
use evo_core::model::{Happening, Time};
use evo_workspace::toolchain;
use folders::WatchedFolders;
use notify::RecursiveMode;
use user_edits::WrittenFiles;

pub use user_edits::read_watchable;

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
pub trait Sink {
    fn event(&self, origin: &Origin, at: Time, what: Happening) -> Result<()>;
    fn toolchain(&self, origin: &Origin, checkout: &Path, names: BTreeSet<String>) -> Result<()>;
    fn openclaw_files(&self, logs: &[PathBuf]) -> Result<()>;
}

struct Observer<S> {
    sink: S,
    sender: Sender<Message>,
    written: WrittenFiles,
    around_written: WatchedFolders,
    openclaw: Option<PathBuf>,
    below_openclaw: WatchedFolders,
}

pub fn run(sink: impl Sink, sender: Sender<Message>, inbox: Receiver<Message>) -> Result<()> {
    let changes = sender.clone();
    let on_change = move |paths| drop(changes.send(Message::Changed(paths)));
    let mut observer = Observer {
        sink,
        sender,
        written: WrittenFiles::default(),
        around_written: WatchedFolders::new(RecursiveMode::NonRecursive, on_change.clone())?,
        openclaw: None,
        below_openclaw: WatchedFolders::new(RecursiveMode::Recursive, on_change)?,
    };
    for message in inbox {
        if let Err(error) = observer.handle(message) {
            tracing::warn!("an observation was lost: {error:#}");
        }
    }
    Ok(())
}

impl<S: Sink> Observer<S> {
    fn handle(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Wrote { origin, checkout, file, text } => {
                self.written.remember(origin, checkout, file.clone(), text);
                // It may have changed before the watch began.
                self.report(vec![file])?;
            }
            Message::CommandBegan { session, at } => self.written.command_began(session, at),
            Message::CommandEnded { session, at } => self.written.command_ended(&session, at),
            // Looking at them again takes back what was reported of a slow linter.
            Message::BatchEnded { session, at } => {
                let fixed = self.written.batch_ended(&session, at);
                self.report(fixed)?;
            }
            Message::Paused { origin, checkout } => {
                self.written.turn_ended(&origin.session);
                if let Some(names) = toolchain::read(&checkout) {
                    self.sink.toolchain(&origin, &checkout, names)?;
                }
            }
            Message::FollowOpenclaw(folder) if folder != self.openclaw => {
                self.below_openclaw.watch_only(folder.iter().cloned().collect());
                self.openclaw.clone_from(&folder);
                self.report(folder.iter().flat_map(|folder| files::below(folder)).collect())?;
            }
            Message::FollowOpenclaw(_) => {}
            Message::Changed(paths) => self.report(paths)?,
        }
        Ok(())
    }

    fn is_openclaw_log(&self, path: &Path) -> bool {
        self.openclaw.as_ref().is_some_and(|folder| path.starts_with(folder))
            && path.extension().is_some_and(|it| it == "jsonl" || it == "sqlite" || it == "sqlite-wal")
    }

    fn report(&mut self, changed: Vec<PathBuf>) -> Result<()> {
        self.around_written.watch_only(self.written.folders());
        let (logs, files): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|path| self.is_openclaw_log(path));
        let (early, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| self.written.awaits_hook(file));
        if !early.is_empty() {
            // They go to the back of the queue, behind that hook.
            std::thread::sleep(user_edits::HOOK_DELAY);
            let _ = self.sender.send(Message::Changed(early));
        }
        for (origin, at, what) in files.iter().filter_map(|file| self.written.user_edit(file)) {
            self.sink.event(&origin, at, what)?;
        }
        if logs.is_empty() { Ok(()) } else { self.sink.openclaw_files(&logs) }
    }
}
