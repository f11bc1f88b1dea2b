//! The hook, and what it shares with the daemon: the data paths, the frame and the wire.
//!
//! It runs on every event of every session, so it uses std alone and never parses a payload.
//! Nothing here is a public API.

pub mod frame;
pub mod home;
mod hook;
pub mod launch;
pub mod spool;
pub mod version;
mod watchdog;
pub mod wire;

pub use hook::run_hook;

pub fn now_millis() -> i64 {
    millis(std::time::SystemTime::now())
}

pub fn millis(time: std::time::SystemTime) -> i64 {
    let since_epoch = time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    since_epoch.as_millis() as i64
}
