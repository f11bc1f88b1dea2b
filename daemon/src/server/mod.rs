//! The daemon's life: one per data folder, from the first hook until it is idle or replaced.

mod background;
pub mod lock;
mod own_folders;
mod socket;

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::inbox::{fixes, journal};
use anyhow::{Context, Result};
use evo_core::text;
use rustix::fs::Mode;
use skill_evo_hook::home::{Home, create_private_folder};
use skill_evo_hook::version::Version;
use tokio::signal::unix::{SignalKind, signal};

use crate::engine::{Engine, notices};
use crate::ingest::effects;
use crate::ingest::watched::Watching;
use crate::jobs::catch_up;
use crate::store::{Db, Store, open};
use crate::watch::{self, checkouts};
use crate::{hook, http, jobs, log};
use lock::Claim;
use socket::Socket;

/// How long the spool may hold up the socket, so that the first SessionStart knows what was in it.
const FIRST_CATCH_UP: Duration = Duration::from_millis(500);
/// The client keeps its transcripts this long.
const TRANSCRIPT_DAYS: u32 = 30;
const LAST_WORK: Duration = Duration::from_secs(2);

/// Returns `false` at once if a daemon that is not older already runs.
pub fn run(home: &Home) -> Result<bool> {
    let outcome = serve(home);
    if let Err(error) = &outcome {
        tracing::error!("{error:#}");
        let _ = fs::write(home.trouble(), text::one_line(&format!("{error:#}"), 400));
    }
    outcome
}

fn serve(home: &Home) -> Result<bool> {
    rustix::process::umask(Mode::from_raw_mode(0o077));
    create_private_folder(&home.spool())
        .and_then(|()| fs::set_permissions(home.root(), Permissions::from_mode(0o700)))
        .with_context(|| format!("cannot use {}", home.root().display()))?;
    let Some(mut claim) = lock::claim(home)? else { return Ok(false) };
    log::start(home);
    let (store, set_aside) = open::open(home)?;
    if let Some(folder) = set_aside {
        let notice = format!(
            "the database was damaged, so it was moved to {}, and a new one begun with what could be read of it. If `skill-evo inbox` lists a check that denies, accept it again",
            folder.display()
        );
        notices::leave(home, &notice);
    }
    let web = http::listen().inspect_err(|error| tracing::warn!("no HTTP: {error:#}")).ok();
    let url = web.as_ref().and_then(|web| web.local_addr().ok()).map(|address| format!("http://{address}"));
    let engine = start_engine(home, store, url);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(serve_until_stopped(&engine, &mut claim, web));
    let give_up = Instant::now() + LAST_WORK;
    runtime.shutdown_timeout(LAST_WORK);
    finish_last_work(engine, give_up);
    // The lock goes with the process, so whoever waits for it knows that the process has gone.
    std::mem::forget(claim);
    served.map(|()| true)
}

/// With the threads that watch files and checkouts for it.
fn start_engine(home: &Home, store: Store, url: Option<String>) -> Arc<Engine> {
    let ((to_files, for_files), (to_checkouts, for_checkouts)) = (mpsc::channel(), mpsc::channel());
    let engine = Arc::new(Engine::new(home.clone(), store, url, to_files.clone(), to_checkouts.clone()));
    let _ = jobs::isolated(&engine, "finish a change that was cut short", || journal::recover(&engine));
    let weak = Arc::downgrade(&engine);
    let check =
        move |checkout: &Path| fixes::refresh(&*weak.upgrade().context("the daemon is stopping")?, checkout);
    thread::spawn(move || {
        checkouts::run(check, to_checkouts, for_checkouts)
            .inspect_err(|error| tracing::warn!("no watcher of checkouts: {error}"))
    });
    let recorder = Watching(Arc::downgrade(&engine));
    thread::spawn(move || {
        watch::run(recorder, to_files, for_files)
            .inspect_err(|error| tracing::warn!("no watcher of files: {error}"))
    });
    engine
}

async fn serve_until_stopped(
    engine: &Arc<Engine>,
    claim: &mut Claim,
    web: Option<TcpListener>,
) -> Result<()> {
    let _watcher =
        own_folders::start(engine).inspect_err(|error| tracing::warn!("no watcher of the spool: {error}"));
    let catching_up = Arc::clone(engine);
    let first = tokio::task::spawn_blocking(move || catch_up::run_over(&catching_up, TRANSCRIPT_DAYS));
    hook::warm_up();
    let _ = tokio::time::timeout(FIRST_CATCH_UP, first).await;
    let socket = Socket::serve(engine).context("cannot open the socket")?;
    claim.ready();
    tracing::info!("version {} started", Version::current());

    tokio::spawn(background::catch_up(Arc::clone(engine)));
    tokio::spawn(background::schedule(Arc::clone(engine)));
    tokio::spawn(background::give_memory_back(Arc::clone(engine)));
    if let Some(web) = web {
        tokio::spawn(http::serve(web, Arc::clone(engine)));
    }
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tokio::select! {
    () = socket.until_idle(engine) => tracing::info!("idle"),
    () = engine.stopping.notified() => {}
    _ = terminate.recv() => {}
    _ = interrupt.recv() => {}
    }
    let _ = fs::remove_file(engine.home.socket());
    tracing::info!("stopping");
    Ok(())
}

/// Lets the calls in progress end, and records the answers that are still only in memory.
fn finish_last_work(engine: Arc<Engine>, give_up: Instant) {
    while Arc::strong_count(&engine) > 1 && Instant::now() < give_up {
        thread::sleep(Duration::from_millis(2));
    }
    let record =
        |db: &Db| engine.pending.list().iter().try_for_each(|call| effects::store(&engine, db, call));
    if let Some(Err(error)) = engine.store.try_write(Duration::ZERO, record) {
        tracing::warn!("the last answers went unrecorded: {error:#}");
    }
}
