//! What the tests stand on: a scratch machine, and ways to act in it as the client would.

pub mod api;
pub mod browser;
pub mod changes;
pub mod client;
pub mod codex;
pub mod lessons;
mod logs;
pub mod mcp;
pub mod measured;
pub mod reader;
mod remote;
mod sandbox;
pub mod session;
pub mod web;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use sandbox::{Ran, Sandbox, finish};
pub use session::{Session, fresh_id};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

pub fn fixture(path: &str) -> PathBuf {
    repository().join("tests/fixtures").join(path)
}

#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    within(Duration::from_secs(30), what, holds);
}

#[track_caller]
pub fn within(patience: Duration, what: &str, mut holds: impl FnMut() -> bool) {
    let give_up = Instant::now() + patience;
    while !holds() {
        assert!(Instant::now() < give_up, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "no {part:?} in:\n{}", text.as_ref());
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, part: &str) {
    assert!(!text.as_ref().contains(part), "{part:?} is in:\n{}", text.as_ref());
}

/// Every file below `folder` with its bytes, sorted.
pub fn tree(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(|file| Some((file.path().to_owned(), fs::read(file.path()).ok()?))).collect()
}

/// The files below `folder` that hold `text` anywhere in their bytes.
pub fn files_holding(folder: &Path, text: &str) -> Vec<PathBuf> {
    let sought = regex::bytes::Regex::new(&regex::escape(text)).unwrap();
    tree(folder).into_iter().filter(|(_, bytes)| sought.is_match(bytes)).map(|(path, _)| path).collect()
}

pub fn signal_process(pid: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
    // Its threads run on until one of them has taken the signal.
    if signal == rustix::process::Signal::STOP {
        eventually("it has stopped", || state_of(pid) == Some('T'));
    }
}

/// A process that has ended but that nobody has reaped is not alive.
pub fn is_alive(pid: u32) -> bool {
    state_of(pid).is_some_and(|state| state != 'Z')
}

fn state_of(pid: u32) -> Option<char> {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8_lossy(&state.stdout).trim().chars().next()
}

/// A file's time lags the clock by up to a tick, which would date it before the last session.
pub fn next_tick() {
    std::thread::sleep(Duration::from_millis(20));
}
