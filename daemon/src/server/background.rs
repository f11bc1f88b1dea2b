//! What the daemon does unprompted. At rest it only waits; nothing polls.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::ops::erase::Cleanup;
use crate::ops::{self, Engine};

/// Lets a burst of events gather before their session is read again.
const GATHERING: Duration = Duration::from_millis(250);
const DAY: Duration = Duration::from_secs(86_400);

pub async fn catch_up(engine: Arc<Engine>) {
    // Frames may have been spooled between the first drain and the opening of the socket.
    engine.behind.notify_one();
    let mut took = Duration::ZERO;
    loop {
        engine.behind.notified().await;
        // However long the sessions grow, extraction takes a tenth of one core at most.
        sleep(GATHERING.max(took * 9)).await;
        let (engine, began) = (Arc::clone(&engine), Instant::now());
        let _ = spawn_blocking(move || ops::catch_up::run_or_log(&engine)).await;
        took = began.elapsed();
    }
}

pub async fn expire(engine: Arc<Engine>) {
    loop {
        let engine = Arc::clone(&engine);
        if let Ok(Err(error)) = spawn_blocking(move || Cleanup::default().run_on(&engine)).await {
            tracing::warn!("cannot expire old data: {error:#}");
        }
        sleep(DAY).await;
    }
}
