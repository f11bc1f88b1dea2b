//! The Unix socket: one message and one reply a connection.
//!
//! Each connection has a thread to itself, so that no hook queues behind another. The thread that
//! accepts a connection serves it, which spares the hook a hand-over.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use skill_evo_hook::frame::PAYLOAD_LIMIT;
use skill_evo_hook::wire::{self, HEAD_BYTES, Head, Tag};

use crate::engine::Engine;
use crate::{hook, ops};

/// A payload, and room for the frame around it.
const MESSAGE_LIMIT: usize = PAYLOAD_LIMIT + (64 << 10);
const PEER_TIMEOUT: Duration = Duration::from_secs(10);
/// So many threads stay to wait for the next connections.
const SPARE_THREADS: usize = 3;

pub struct Socket {
    listener: UnixListener,
    /// Weak, so that the database is closed when the daemon leaves.
    engine: Weak<Engine>,
    waiting_threads: AtomicUsize,
    last_use: Mutex<Instant>,
}

impl Socket {
    /// The caller holds the lock, so a socket that is already there is a dead daemon's.
    pub fn serve(engine: &Arc<Engine>) -> io::Result<Arc<Self>> {
        let _ = fs::remove_file(engine.home.socket());
        let listener = engine.home.listen()?;
        fs::set_permissions(engine.home.socket(), Permissions::from_mode(0o600))?;
        let socket = Arc::new(Self {
            listener,
            engine: Arc::downgrade(engine),
            waiting_threads: 0.into(),
            last_use: Instant::now().into(),
        });
        socket.add_thread().map(|()| socket)
    }

    /// Returns once nothing has connected for as long as the settings allow.
    pub async fn until_idle(&self, engine: &Engine) {
        loop {
            let (config, unused_for) = (engine.config.current().config, self.last_use.lock().elapsed());
            match config.idle_time().checked_sub(unused_for) {
                Some(rest) => tokio::time::sleep(rest).await,
                // OpenClaw has no hook that would start the daemon again.
                None if config.followed_openclaw().is_some() => tokio::time::sleep(config.idle_time()).await,
                None => return,
            }
        }
    }

    fn add_thread(self: &Arc<Self>) -> io::Result<()> {
        let socket = Arc::clone(self);
        thread::Builder::new().spawn(move || socket.accept_while_needed()).map(drop)
    }

    fn accept_while_needed(self: Arc<Self>) {
        while self.waiting_threads.fetch_add(1, Ordering::Relaxed) < SPARE_THREADS {
            let accepted = self.listener.accept();
            if self.waiting_threads.fetch_sub(1, Ordering::Relaxed) == 1 && accepted.is_ok() {
                // Without a thread to spare, the next connection waits for this one.
                let _ = self.add_thread();
            }
            let Some(engine) = self.engine.upgrade() else { return };
            *self.last_use.lock() = Instant::now();
            match accepted {
                Ok((stream, _)) => converse(&stream, &engine),
                Err(error) => {
                    // Out of descriptors, most likely. Hooks spool meanwhile.
                    tracing::warn!("cannot accept: {error}");
                    thread::sleep(Duration::from_millis(100));
                }
            }
        }
        self.waiting_threads.fetch_sub(1, Ordering::Relaxed);
    }
}

fn converse(stream: &UnixStream, engine: &Engine) {
    let Ok((tag, body)) = read_message(stream) else { return };
    let handled = catch_unwind(AssertUnwindSafe(|| handle(stream, engine, tag, &body)));
    if let Err(error) =
        handled.unwrap_or_else(|_| Err(anyhow!("skill-evo has a bug here; daemon.log has its place")))
    {
        let _ = send(stream, Tag::Failed, format!("{error:#}").as_bytes());
        engine.stop_if_damaged(&error);
    }
}

fn handle(stream: &UnixStream, engine: &Engine, tag: Tag, body: &[u8]) -> Result<()> {
    match tag {
        Tag::Hook => hook::serve(engine, body, |answer| send(stream, Tag::Done, answer))
            .inspect_err(|error| tracing::warn!("a hook went unanswered: {error:#}"))?,
        Tag::Call => {
            let output = ops::dispatch(engine, body);
            engine.has_worked.notify_one();
            send(stream, Tag::Done, &output?)?;
        }
        Tag::Ping => send(stream, Tag::Done, &[])?,
        Tag::Stop => {
            let _ = send(stream, Tag::Done, &[]);
            engine.stopping.notify_one();
        }
        Tag::Done | Tag::Failed => {}
    }
    Ok(())
}

fn read_message(mut stream: &UnixStream) -> io::Result<(Tag, Vec<u8>)> {
    stream.set_read_timeout(Some(PEER_TIMEOUT))?;
    stream.set_write_timeout(Some(PEER_TIMEOUT))?;
    let mut head = [0; HEAD_BYTES];
    stream.read_exact(&mut head)?;
    let head = Head::decode(head)?;
    if head.length as usize > MESSAGE_LIMIT {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut body = vec![0; head.length as usize];
    stream.read_exact(&mut body)?;
    Ok((head.tag, body))
}

fn send(mut stream: &UnixStream, tag: Tag, body: &[u8]) -> io::Result<()> {
    stream.write_all(&wire::message(tag, body))
}
