//! One daemon a folder. A file lock is held for its whole life, and only a newer version replaces it.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use skill_evo_hook::home::{Home, private_file};
use skill_evo_hook::version::Version;
use skill_evo_hook::wire::Tag;

use crate::ops::client::{self, Presence};

const LEAVING_TIME: Duration = Duration::from_secs(4);

pub struct Claim {
    home: Home,
    _life: File,
    /// LoadedLesson until the socket is open. Without it, an old version could slip in during a handover.
    start: Option<File>,
}

impl Claim {
    pub fn ready(&mut self) {
        let _ = fs::remove_file(self.home.launches());
        let _ = fs::remove_file(self.home.trouble());
        self.start = None;
    }
}

fn life_lock(home: &Home) -> PathBuf {
    home.root().join("daemon.lock")
}

fn open(path: PathBuf) -> Result<File> {
    private_file().write(true).open(&path).with_context(|| format!("cannot write {}", path.display()))
}

/// `None` if a daemon of this version or a newer one runs.
pub fn claim(home: &Home) -> Result<Option<Claim>> {
    let (start, life) = (open(home.root().join("start.lock"))?, open(life_lock(home))?);
    start.lock()?;
    if !acquire(&life, Duration::ZERO)? {
        match client::presence(home) {
            Presence::Running(version) if version >= Version::current() => return Ok(None),
            Presence::Running(_) => drop(client::send(home, Tag::Stop, &[], LEAVING_TIME)),
            Presence::Absent | Presence::Silent | Presence::Sandboxed => {}
        }
        if !acquire(&life, LEAVING_TIME)? {
            bail!("an earlier one still holds the lock; `skill-evo daemon stop` ends it");
        }
    }
    // On a full disk the daemon still starts; only stopping it by force needs the id.
    let _ = life.set_len(0).and_then(|()| life.write_all_at(std::process::id().to_string().as_bytes(), 0));
    Ok(Some(Claim { home: home.clone(), _life: life, start: Some(start) }))
}

/// Returns when the daemon has gone, and tells whether there was one.
pub fn stop(home: &Home) -> Result<bool> {
    if !life_lock(home).exists() {
        return Ok(false);
    }
    // One that is just starting is stopped too, once it can be asked.
    let start = File::open(home.root().join("start.lock"))?;
    acquire(&start, LEAVING_TIME)?;
    let life = File::open(life_lock(home))?;
    if acquire(&life, Duration::ZERO)? {
        return Ok(false);
    }
    let holder = fs::read_to_string(life_lock(home))?.parse().ok().and_then(Pid::from_raw);
    let asked = client::send(home, Tag::Stop, &[], Duration::from_secs(1)).is_ok();
    if !acquire(&life, if asked { LEAVING_TIME } else { Duration::from_millis(200) })? {
        // The lock is held, so the id in it is still the daemon's.
        kill_process(
            holder.context("the daemon does not answer, and its process id is unknown")?,
            Signal::KILL,
        )?;
        anyhow::ensure!(acquire(&life, LEAVING_TIME)?, "the daemon does not end, even when killed");
    }
    let give_up = Instant::now() + Duration::from_millis(100);
    while holder.is_some_and(|pid| test_kill_process(pid).is_ok()) && Instant::now() < give_up {
        sleep(Duration::from_millis(2));
    }
    Ok(true)
}

fn acquire(lock: &File, patience: Duration) -> Result<bool> {
    let give_up = Instant::now() + patience;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) if Instant::now() >= give_up => return Ok(false),
            Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(5)),
            Err(TryLockError::Error(error)) => return Err(error).context("cannot lock the data folder"),
        }
    }
}
