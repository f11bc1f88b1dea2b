//! Starting the daemon so that it owes nothing to the process that asked for it.

use std::env;
use std::ffi::c_int;
use std::fs::{self, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::home::{Home, create_private_folder, private_file};

/// All that the daemon inherits. The client's environment holds API keys and session tokens.
const INHERITED: [&str; 10] = [
    "HOME",
    "PATH",
    "LANG",
    "TZ",
    "SKILL_EVO_PORT",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PLUGIN_DATA",
    "CODEX_HOME",
    "TMPDIR",
];
const FIRST_RETRY_MILLIS: i64 = 2_000;
const LONGEST_RETRY_MILLIS: i64 = 300_000;

#[derive(Debug, PartialEq)]
pub enum Launch {
    /// This hook started a daemon, or another one just has.
    Starting,
    /// Earlier attempts failed, and the next is not due yet.
    HeldBack,
}

/// One of our programs, which are always installed side by side.
pub fn sibling(name: &str) -> io::Result<PathBuf> {
    Ok(env::current_exe()?.canonicalize()?.with_file_name(name))
}

/// Starts the daemon, waiting twice as long after each attempt that came to nothing.
pub fn start_if_due(home: &Home) -> io::Result<Launch> {
    create_private_folder(home.root())?;
    let mut record = private_file().read(true).write(true).open(home.launches())?;
    match record.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(Launch::Starting),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    let mut text = String::new();
    record.read_to_string(&mut text)?;
    let mut numbers = text.split_whitespace().map(|number| number.parse().unwrap_or(0));
    let (attempts, last): (i64, i64) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    let now = crate::now_millis();
    let waited = now.saturating_sub(last);
    if (0..FIRST_RETRY_MILLIS).contains(&waited) {
        return Ok(Launch::Starting);
    }
    if (0..retry_after(attempts)).contains(&waited) {
        return Ok(Launch::HeldBack);
    }
    record.write_all_at(format!("{} {now}\n", attempts.saturating_add(1)).as_bytes(), 0)?;
    start(home).map(|()| Launch::Starting)
}

fn retry_after(attempts: i64) -> i64 {
    (FIRST_RETRY_MILLIS << (attempts.clamp(1, 16) - 1)).min(LONGEST_RETRY_MILLIS)
}

pub fn start(home: &Home) -> io::Result<()> {
    let program = sibling("skill-evo")?;
    let _ = fs::remove_file(home.trouble());
    detach(&program, home).map_err(|error| {
        let error = io::Error::new(error.kind(), format!("cannot run {}: {error}", program.display()));
        let _ = fs::write(home.trouble(), error.to_string());
        error
    })
}

fn detach(program: &Path, home: &Home) -> io::Result<()> {
    close_inherited_on_exec();
    let mut command = Command::new(program);
    command
        .args(["daemon", "run"])
        .current_dir("/")
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
        .env("SKILL_EVO_HOME", home.root())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // The client kills the descendants of a hook that times out, so the daemon must not be one.
    // SAFETY: the closure runs between fork and exec, and makes only async-signal-safe calls.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            match libc::fork() {
                0 => Ok(()),
                -1 => Err(io::Error::last_os_error()),
                _ => libc::_exit(0),
            }
        });
    }
    command.spawn()?.wait().map(drop)
}

/// A pipe that the daemon kept would leave whoever reads it waiting for ever.
fn close_inherited_on_exec() {
    let open = (fs::read_dir("/dev/fd").into_iter().flatten().flatten())
        .filter_map(|entry| entry.file_name().to_str()?.parse::<c_int>().ok());
    for descriptor in open.filter(|descriptor| *descriptor > 2) {
        // SAFETY: setting a flag touches no memory, and a closed descriptor only yields an error.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_slow_down_to_one_in_five_minutes() {
        assert_eq!([1, 2, 3, 99].map(retry_after), [2_000, 4_000, 8_000, 300_000]);
    }
}
