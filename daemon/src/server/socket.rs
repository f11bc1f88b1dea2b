//! The Unix socket: one message and one reply a connection.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use skill_evo_hook::frame::PAYLOAD_LIMIT;
use skill_evo_hook::home::Home;
use skill_evo_hook::wire::{self, HEAD_BYTES, Head, Tag};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::{sleep, timeout};

use crate::ops::{self, Engine};

/// A payload, and room for the frame around it.
const MESSAGE_LIMIT: usize = PAYLOAD_LIMIT + (64 << 10);
const READ_TIME: Duration = Duration::from_secs(10);

/// The caller holds the lock, so a socket that is already there is a dead daemon's.
pub fn listen(home: &Home) -> io::Result<UnixListener> {
    let _ = fs::remove_file(home.socket());
    let listener = home.listen()?;
    fs::set_permissions(home.socket(), Permissions::from_mode(0o600))?;
    listener.set_nonblocking(true)?;
    UnixListener::from_std(listener)
}

pub async fn serve_until_idle(listener: UnixListener, engine: &Arc<Engine>) {
    loop {
        match timeout(engine.config.current().config.idle_time(), listener.accept()).await {
            // OpenClaw has no hook that would start the daemon again.
            Err(_) if engine.config.current().config.followed_openclaw().is_some() => {}
            Err(_) => return,
            Ok(Ok((stream, _))) => drop(tokio::spawn(converse(stream, Arc::clone(engine)))),
            Ok(Err(error)) => {
                // Out of descriptors, most likely. Hooks spool meanwhile.
                tracing::warn!("cannot accept: {error}");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn converse(mut stream: UnixStream, engine: Arc<Engine>) {
    let Ok(Ok((tag, body))) = timeout(READ_TIME, read_message(&mut stream)).await else { return };
    let outcome = match tag {
        Tag::Hook => match answer_hook(&stream, &engine, &body).await {
            Ok(()) => return,
            Err(error) => Err(error),
        },
        Tag::Call => {
            let engine = Arc::clone(&engine);
            let done = tokio::task::spawn_blocking(move || {
                ops::dispatch(&engine, &body).inspect(|_| super::memory::give_back())
            })
            .await;
            done.unwrap_or_else(|_| {
                Err(anyhow::anyhow!("skill-evo has a bug here; daemon.log has its place"))
            })
        }
        Tag::Ping | Tag::Stop => Ok(Vec::new()),
        Tag::Done | Tag::Failed => return,
    };
    let reply = match &outcome {
        Ok(body) => wire::message(Tag::Done, body),
        Err(error) => wire::message(Tag::Failed, format!("{error:#}").as_bytes()),
    };
    let _ = stream.write_all(&reply).await;
    match outcome {
        Ok(_) if tag == Tag::Stop => engine.stopping.notify_one(),
        Ok(_) => {}
        Err(error) => engine.stop_if_damaged(&error),
    }
}

async fn read_message(stream: &mut UnixStream) -> io::Result<(Tag, Vec<u8>)> {
    let mut head = [0; HEAD_BYTES];
    stream.read_exact(&mut head).await?;
    let head = Head::decode(head)?;
    if head.length as usize > MESSAGE_LIMIT {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut body = vec![0; head.length as usize];
    stream.read_exact(&mut body).await?;
    Ok((head.tag, body))
}

async fn answer_hook(stream: &UnixStream, engine: &Arc<Engine>, frame: &[u8]) -> Result<()> {
    stream.writable().await?;
    // An answer fits in the socket's empty buffer, so the writer is never held while a hook reads.
    let reply = |answer: &[u8]| {
        let message = wire::message(Tag::Done, answer);
        let written = stream.try_write(&message)?;
        if written == message.len() { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
    };
    ops::hook::serve(engine, frame, reply)
        .await
        .inspect_err(|error| tracing::warn!("a hook went unanswered: {error:#}"))
}
