//! The hook's deadlines. They need a thread: `connect` has no timeout, and blocks once the backlog
//! of a frozen daemon is full.

use std::process::exit;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How long a daemon may take to answer.
pub const PATIENCE: Duration = Duration::from_millis(200);
/// The hook is gone by then, even if its input never ends or the disk hangs.
const LIFETIME: Duration = Duration::from_millis(1_300);

type Rescue = Box<dyn FnOnce() + Send>;

static ARMED: Mutex<Option<(Instant, Rescue)>> = Mutex::new(None);

pub fn start() {
    let end = Instant::now() + LIFETIME;
    // Without a thread to spare, the hook still does its work.
    let _ = thread::Builder::new().stack_size(64 << 10).spawn(move || watch(end));
}

/// Runs `work`. If that takes longer than `PATIENCE`, `rescue` runs and the process ends.
pub fn guard<T>(work: impl FnOnce() -> T, rescue: impl FnOnce() + Send + 'static) -> T {
    *armed() = Some((Instant::now() + PATIENCE, Box::new(rescue)));
    let result = work();
    if armed().take().is_none() {
        // The rescue has begun, and it ends the process.
        loop {
            thread::park();
        }
    }
    result
}

fn armed() -> std::sync::MutexGuard<'static, Option<(Instant, Rescue)>> {
    ARMED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch(end: Instant) {
    loop {
        let now = Instant::now();
        let overdue = armed().take_if(|(deadline, _)| now >= end.min(*deadline));
        if let Some((_, rescue)) = overdue {
            let _ = thread::Builder::new().spawn(move || {
                thread::sleep(end.saturating_duration_since(now).max(PATIENCE));
                exit(0)
            });
            rescue();
            exit(0);
        }
        if now >= end {
            exit(0);
        }
        let next = armed().as_ref().map_or(now + PATIENCE, |(deadline, _)| *deadline);
        thread::sleep(next.min(end).saturating_duration_since(now));
    }
}
