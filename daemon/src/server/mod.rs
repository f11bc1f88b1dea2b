//! The daemon's life: one per data folder, from the first hook until it is idle or replaced.

mod background;
pub mod lock;
mod memory;
mod socket;
mod watch;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use evo_core::text;
use rustix::fs::Mode;
use skill_evo_hook::home::{Home, create_private_folder};
use skill_evo_hook::version::Version;
use tokio::signal::unix::{SignalKind, signal};

use crate::ops::watching::Watching;
use crate::ops::{Engine, catch_up, status};
use crate::store::open;
use crate::{http, log, observe};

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
        let notice =
            format!("the database was damaged, so it was moved to {} and a new one begun", folder.display());
        status::leave_notice(home, &notice);
    }
    let web = http::listen().inspect_err(|error| tracing::warn!("no HTTP: {error:#}")).ok();
    let url = web.as_ref().and_then(|web| web.local_addr().ok()).map(|address| format!("http://{address}"));
    let (news, inbox) = std::sync::mpsc::channel();
    let (activity, activities) = std::sync::mpsc::channel();
    let engine = Arc::new(Engine::new(home.clone(), store, url, news.clone(), activity.clone()));
    let weak = Arc::downgrade(&engine);
    let check = move |checkout: &std::path::Path| {
        crate::ops::fixing::refresh(&*weak.upgrade().context("the daemon is stopping")?, checkout)
    };
    std::thread::spawn(move || {
        observe::projects::run(check, activity, activities)
            .inspect_err(|error| tracing::warn!("no watcher of projects: {error}"))
    });
    let watching = Watching(Arc::downgrade(&engine));
    std::thread::spawn(move || {
        observe::run(watching, news, inbox)
            .inspect_err(|error| tracing::warn!("no observer of files: {error}"))
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let _watcher = watch::start(&engine).inspect_err(|error| tracing::warn!("no file watcher: {error}"));
        let catching_up = Arc::clone(&engine);
        let first = tokio::task::spawn_blocking(move || catch_up::run_over(&catching_up, TRANSCRIPT_DAYS));
        crate::ops::hook::warm_up();
        let _ = tokio::time::timeout(FIRST_CATCH_UP, first).await;
        let listener = socket::listen(home).context("cannot open the socket")?;
        claim.ready();
        tracing::info!("version {} started", Version::current());
        tokio::spawn(background::catch_up(Arc::clone(&engine)));
        tokio::spawn(background::schedule(Arc::clone(&engine)));
        if let Some(web) = web {
            tokio::spawn(http::serve(web, Arc::clone(&engine)));
        }
        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        tokio::select! {
            () = socket::serve_until_idle(listener, &engine) => tracing::info!("idle"),
            () = engine.stopping.notified() => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        let _ = fs::remove_file(home.socket());
        tracing::info!("stopping");
        anyhow::Ok(true)
    });
    runtime.shutdown_timeout(LAST_WORK);
    drop(engine);
    // The lock goes with the process, so whoever waits for it knows that the process has gone.
    std::mem::forget(claim);
    served
}
