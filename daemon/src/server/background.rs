//! What the daemon does unprompted. At rest it only waits; nothing polls.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use evo_workspace::clock;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::engine::Engine;
use crate::{analysis, jobs, memory, schedule};

/// Lets a burst of events gather before their session is read again.
const GATHERING: Duration = Duration::from_millis(250);
/// Hooks come in bursts, and the first one after the caches have gone is slower.
const LULL: Duration = Duration::from_secs(10);
/// One command is many operations, which share their caches.
const REST: Duration = Duration::from_secs(1);

pub async fn catch_up(engine: Arc<Engine>) {
    // Frames may have been spooled between the first drain and the opening of the socket.
    engine.has_work.notify_one();
    let mut took = Duration::ZERO;
    loop {
        if timeout(LULL, engine.has_work.notified()).await.is_err() {
            engine.has_worked.notify_one();
            engine.has_work.notified().await;
        }
        engine.activity.notify_one();
        // However long the sessions grow, extraction takes a tenth of one core at most.
        let is_awaited = engine.is_awaited.swap(false, Ordering::Relaxed);
        sleep(if is_awaited { GATHERING } else { GATHERING.max(took * 9) }).await;
        let (worker, began) = (Arc::clone(&engine), Instant::now());
        let _ = spawn_blocking(move || {
            let engine = worker;
            jobs::catch_up::run_or_log(&engine);
            // Only here, so that looking at something never changes a file.
            let _ = jobs::isolated(&engine, "end a trial", || jobs::trial_results::end_decided(&engine));
            jobs::isolated(&engine, "cut sessions into runs", || analysis::runs::catch_up(&engine))
        })
        .await;
        took = began.elapsed();
    }
}

/// A timer stands still while the machine sleeps, so any activity is a reason to look at the clock.
pub async fn schedule(engine: Arc<Engine>) {
    loop {
        let worker = Arc::clone(&engine);
        let next = match spawn_blocking(move || schedule::run_due(&worker)).await {
            Ok(Ok(next)) => next,
            _ => clock::now().plus_days(1),
        };
        engine.has_worked.notify_one();
        while let Ok(wait) = u64::try_from(next.0 - clock::now().0) {
            let _ = timeout(Duration::from_millis(wait + 1), engine.activity.notified()).await;
        }
    }
}

pub async fn give_memory_back(engine: Arc<Engine>) {
    loop {
        engine.has_worked.notified().await;
        while timeout(REST, engine.has_worked.notified()).await.is_ok() {}
        engine.store.drop_caches();
        memory::give_back();
    }
}
