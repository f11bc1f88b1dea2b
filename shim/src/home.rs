//! The per-user data folder. The plugin's launcher repeats `Home::locate` in shell.

use std::env;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Component, Path, PathBuf};

const SOCKET: &str = "daemon.sock";
/// `sun_path` holds 104 bytes on macOS and 108 on Linux.
const LONGEST_SOCKET_PATH: usize = 100;

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn at(root: PathBuf) -> Self {
        Self(root)
    }

    pub fn locate() -> io::Result<Self> {
        let root = match path_variable("SKILL_EVO_HOME") {
            Some(root) => root,
            None => {
                let user = env::home_dir()
                    .ok_or_else(|| io::Error::other("there is no home folder; set SKILL_EVO_HOME"))?;
                default_root(&user, path_variable("CLAUDE_CONFIG_DIR").as_deref())
            }
        };
        std::path::absolute(root).map(Self)
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join(SOCKET)
    }

    pub fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    /// Grows by one byte for each event that the spool had no room for.
    pub fn overflow(&self) -> PathBuf {
        self.0.join("spool.overflow")
    }

    /// Counts attempts to start the daemon, until one succeeds.
    pub fn launches(&self) -> PathBuf {
        self.0.join("launches")
    }

    /// Why the daemon could not start, in one line.
    pub fn trouble(&self) -> PathBuf {
        self.0.join("trouble")
    }

    /// It exists while the user has accepted any check that asks or denies.
    pub fn guarded(&self) -> PathBuf {
        self.0.join("guarded")
    }

    pub fn connect(&self) -> io::Result<UnixStream> {
        self.with_socket_path(|path| UnixStream::connect(path))
    }

    pub fn listen(&self) -> io::Result<UnixListener> {
        self.with_socket_path(|path| UnixListener::bind(path))
    }

    /// A folder too deep for a socket address is reached by standing in it for a moment.
    fn with_socket_path<T>(&self, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = self.socket();
        if path.as_os_str().len() <= LONGEST_SOCKET_PATH {
            return open(&path);
        }
        let previous = env::current_dir();
        env::set_current_dir(&self.0)?;
        let opened = open(Path::new(SOCKET));
        if let Ok(previous) = previous {
            env::set_current_dir(previous)?;
        }
        opened
    }
}

/// An environment variable that holds a path. Empty means unset.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.create(true).mode(0o600);
    options
}

fn default_root(user: &Path, client_config: Option<&Path>) -> PathBuf {
    let mut root = user.join(".skill-evo");
    if let Some(profile) = client_config.filter(|folder| *folder != user.join(".claude")) {
        root.push("profiles");
        root.extend(profile.components().filter(|part| matches!(part, Component::Normal(_))));
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_client_profile_gets_its_own_folder() {
        let root = |config: Option<&str>| default_root(Path::new("/home/dev"), config.map(Path::new));
        assert_eq!(root(None), Path::new("/home/dev/.skill-evo"));
        assert_eq!(root(Some("/home/dev/.claude/")), Path::new("/home/dev/.skill-evo"));
        assert_eq!(root(Some("/etc/job")), Path::new("/home/dev/.skill-evo/profiles/etc/job"));
    }
}
