//! Asking the daemon from another process, starting it if need be.

use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use skill_evo_hook::home::{Home, create_private_folder};
use skill_evo_hook::launch;
use skill_evo_hook::version::Version;
use skill_evo_hook::wire::{self, Reply, Tag};

use super::{Operation, Request};

const PING_TIME: Duration = Duration::from_secs(3);
/// Long enough for a backup and a migration.
const START_TIME: Duration = Duration::from_secs(30);
const CALL_TIME: Duration = Duration::from_secs(600);

pub const SANDBOXED: &str = "this shell is sandboxed and cannot reach the daemon, which says nothing against the install. \
    Run the same command in a terminal of your own";

#[derive(Clone)]
pub struct Client {
    pub home: Home,
    /// Operations act on the project that holds it.
    pub folder: PathBuf,
    /// The call of Claude's that is being served. Its hook has told the daemon where Claude is working.
    pub tool_use_id: Option<String>,
}

pub enum Presence {
    Absent,
    /// Something holds the socket and does not answer.
    Silent,
    /// This process may use no Unix socket.
    Sandboxed,
    Running(Version),
}

pub fn presence(home: &Home) -> Presence {
    match send(home, Tag::Ping, &[], PING_TIME) {
        Ok(reply) => Presence::Running(reply.version),
        Err(error) if error.kind() == std::io::ErrorKind::TimedOut => Presence::Silent,
        Err(error) if error.raw_os_error() == Some(libc::EPERM) => Presence::Sandboxed,
        Err(_) => Presence::Absent,
    }
}

/// On a thread of its own, because `connect` has no timeout.
pub fn send(home: &Home, tag: Tag, body: &[u8], patience: Duration) -> std::io::Result<Reply> {
    let (home, body) = (home.clone(), body.to_vec());
    let (done, outcome) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        done.send(home.connect().and_then(|daemon| wire::exchange(daemon, tag, &body)))
    });
    outcome.recv_timeout(patience).map_err(|_| std::io::ErrorKind::TimedOut)?
}

impl Client {
    pub fn call<O: Operation>(&self, input: O) -> Result<O::Output> {
        self.ensure_daemon()?;
        let (folder, tool_use_id) = (self.folder.clone(), self.tool_use_id.clone());
        let request = serde_json::to_vec(&Request { name: O::NAME.into(), folder, tool_use_id, input })?;
        let reply = send(&self.home, Tag::Call, &request, CALL_TIME)
            .context("the daemon broke off; try again, or run `skill-evo doctor`")?;
        Ok(serde_json::from_slice(&reply.outcome.map_err(|refusal| anyhow!(refusal))?)?)
    }

    /// Returns once a daemon of this version or a newer one answers.
    pub fn ensure_daemon(&self) -> Result<()> {
        let is_ready = || match presence(&self.home) {
            Presence::Running(version) => Ok(version >= Version::current()),
            Presence::Absent => Ok(false),
            Presence::Sandboxed => bail!(SANDBOXED),
            Presence::Silent => bail!("the daemon is not answering; `skill-evo daemon stop` ends it"),
        };
        if is_ready()? {
            return Ok(());
        }
        let root = self.home.root();
        create_private_folder(root).and_then(|()| tempfile::tempfile_in(root)).with_context(|| {
            format!("cannot write to {}; mend that, or set SKILL_EVO_HOME", root.display())
        })?;
        launch::start(&self.home)?;
        let give_up = Instant::now() + START_TIME;
        while !is_ready()? {
            match fs::read_to_string(self.home.trouble()) {
                Ok(trouble) if !trouble.is_empty() => bail!("the daemon cannot start: {trouble}"),
                Ok(_) if Instant::now() + START_TIME > give_up + PING_TIME => {
                    bail!("the daemon cannot start; is the disk full?")
                }
                _ if Instant::now() > give_up => {
                    bail!("the daemon did not start; `skill-evo daemon run` shows why")
                }
                _ => sleep(Duration::from_millis(10)),
            }
        }
        Ok(())
    }
}
