//! Running git to read a repository. It takes no lock, fetches nothing, and runs nothing of the repository's.

pub mod commits;
pub mod history;
pub mod line_dates;
pub mod pushes;
pub mod writing;

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(120);
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=",
    "log.showSignature=false",
    "core.quotePath=false",
    "color.ui=never",
    "log.follow=false",
];

/// What git printed, or `None` if it is missing, failed or took too long.
pub fn read(checkout: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    git.arg("--no-optional-locks").args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
    // Inside a git hook these name the repository relative to another folder.
    git.current_dir(checkout)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env("GIT_LITERAL_PATHSPECS", "1");
    // A repository's own settings can allow a protocol that runs a command. These outrank them.
    git.env("GIT_ALLOW_PROTOCOL", "").env("GIT_NO_LAZY_FETCH", "1");
    let mut child = git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut output, (done, printed)) = (child.stdout.take()?, mpsc::channel());
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        done.send(output.read_to_end(&mut bytes).map(|_| bytes))
    });
    let bytes = printed.recv_timeout(PATIENCE).inspect_err(|_| drop(child.kill()));
    child.wait().ok().filter(|status| status.success())?;
    Some(evo_core::text::decode(&bytes.ok()?.ok()?).into())
}
