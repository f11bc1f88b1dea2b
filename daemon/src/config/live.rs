//! The settings as they are on disk now.
//!
//! Each use costs one `stat`. A watcher would be woken by every write to the database beside the
//! file, and would still let one event slip past a fresh `paused = true`.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use evo_workspace::edit::checkout::write_atomically;
use evo_workspace::project::Project;
use evo_workspace::{clock, instructions};

use super::{Config, KeptOut};

#[derive(Clone, Default)]
pub struct Current {
    pub config: Arc<Config>,
    /// Why the file is being ignored in favour of the last valid one.
    pub problem: Option<String>,
    /// The file may be meant to keep something out, so nothing is captured.
    pub is_in_doubt: bool,
}

type Stamp = Option<(u64, u64, i64, i64)>;

pub struct LiveConfig {
    path: PathBuf,
    /// A copy of the last valid file: a typo must not undo an exclusion, even across a restart.
    last_valid: PathBuf,
    kept_out: PathBuf,
    loaded: Mutex<Option<(Stamp, Current)>>,
}

impl LiveConfig {
    pub fn new(path: PathBuf) -> Self {
        Self {
            last_valid: path.with_extension("last-valid"),
            kept_out: path.with_file_name("kept-out.json"),
            path,
            loaded: Mutex::new(None),
        }
    }

    pub fn current(&self) -> Current {
        let stamp = fs::metadata(&self.path).ok().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|(known, _)| *known != stamp);
        loaded.get_or_insert_with(|| (stamp, self.load())).1.clone()
    }

    /// For a hook from a project that is kept out.
    pub fn note_worktree(&self, project: &Project) {
        let mut kept_out = self.current().config.kept_out.clone();
        if kept_out.add_worktree(&project.identity, &project.checkout) {
            let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
            self.save_kept_out(&kept_out);
            *loaded = None;
        }
    }

    fn load(&self) -> Current {
        let (text, parsed) = self.read();
        let saved: KeptOut =
            fs::read(&self.kept_out).ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
        let problem = match parsed {
            Ok(mut config) => {
                let changed = if self.path.exists() {
                    instructions::modified(&self.path).min(clock::now())
                } else {
                    clock::now()
                };
                config.kept_out = saved.clone();
                config.kept_out.follow(&config.stops(), changed);
                if config.kept_out != saved {
                    self.save_kept_out(&config.kept_out);
                }
                return Current { config: Arc::new(config), problem: None, is_in_doubt: false };
            }
            Err(problem) => problem,
        };
        let earlier = fs::read_to_string(&self.last_valid).unwrap_or_default();
        let is_in_doubt = text.is_none_or(|text| may_keep_more_out(&text, &earlier));
        let mut config = Config { kept_out: saved, ..Config::parse(&earlier).unwrap_or_default() };
        config.capture.paused |= is_in_doubt;
        let meanwhile = if is_in_doubt { "nothing is captured" } else { "the last valid settings hold" };
        let problem = format!("{}, {problem}. Until it is fixed, {meanwhile}", self.path.display());
        Current { config: Arc::new(config), problem: Some(problem), is_in_doubt }
    }

    fn save_kept_out(&self, kept_out: &KeptOut) {
        let saved =
            write_atomically(&self.kept_out, &serde_json::to_vec(kept_out).unwrap_or_default(), 0o600);
        let _ = saved.inspect_err(|error| tracing::warn!("cannot note what is kept out: {error}"));
    }

    /// With its text, if it can be read.
    fn read(&self) -> (Option<String>, Result<Config, String>) {
        let text = match fs::read_to_string(&self.path) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            Err(error) => return (None, Err(format!("cannot be read ({error})"))),
        };
        let config = Config::parse(&text);
        if config.is_ok() {
            let _ = if text.is_empty() {
                fs::remove_file(&self.last_valid)
            } else {
                fs::write(&self.last_valid, &text)
            };
        }
        (Some(text), config)
    }
}

/// Whether a file that does not parse has a new line that names a folder or a pause, however its key is spelled.
fn may_keep_more_out(text: &str, last_valid: &str) -> bool {
    let mut new_lines = text.lines().filter(|line| !last_valid.lines().any(|old| old == *line));
    new_lines.any(|line| ["/", "~", "true", "exclu", "paus"].iter().any(|sign| line.contains(sign)))
}
