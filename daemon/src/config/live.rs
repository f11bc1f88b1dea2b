//! The settings as they are on disk now.
//!
//! Each use costs one `stat`. A watcher would be woken by every write to the database beside the
//! file, and would still let one event slip past a fresh `paused = true`.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use super::Config;

#[derive(Clone, Default)]
pub struct Current {
    pub config: Arc<Config>,
    /// Why the file is being ignored in favour of the last valid one.
    pub problem: Option<String>,
}

type Stamp = Option<(u64, u64, i64, i64)>;

pub struct LiveConfig {
    path: PathBuf,
    /// A copy of the last valid file: a typo must not undo an exclusion, even across a restart.
    last_valid: PathBuf,
    loaded: Mutex<Option<(Stamp, Current)>>,
}

impl LiveConfig {
    pub fn new(path: PathBuf) -> Self {
        Self { last_valid: path.with_extension("last-valid"), path, loaded: Mutex::new(None) }
    }

    pub fn current(&self) -> Current {
        let stamp = fs::metadata(&self.path).ok().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|(known, _)| *known != stamp);
        loaded.get_or_insert_with(|| (stamp, self.load())).1.clone()
    }

    fn load(&self) -> Current {
        match self.read() {
            Ok(config) => Current { config: Arc::new(config), problem: None },
            Err(problem) => {
                let earlier = fs::read_to_string(&self.last_valid).unwrap_or_default();
                let path = self.path.display();
                Current {
                    config: Arc::new(Config::parse(&earlier).unwrap_or_default()),
                    problem: Some(format!(
                        "{path}, {problem}. Until it is fixed, the last valid settings hold"
                    )),
                }
            }
        }
    }

    fn read(&self) -> Result<Config, String> {
        let text = match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| format!("cannot be read ({error})"))?,
        };
        let config = Config::parse(&text)?;
        let _ = if text.is_empty() {
            fs::remove_file(&self.last_valid)
        } else {
            fs::write(&self.last_valid, text)
        };
        Ok(config)
    }
}
