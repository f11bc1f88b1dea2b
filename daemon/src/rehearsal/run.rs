//! Running the user's client on a cut transcript.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail};
use evo_clients::claude_code::cut::Cut;
use evo_clients::claude_code::one_step::{self, NextStep};
use evo_core::text::one_line;
use tokio::signal::unix::{Signal, SignalKind, signal};

const PATIENCE: Duration = Duration::from_secs(300);

pub struct Runner {
    /// It holds the user's words and perhaps their key, so it is private and goes when the runs end.
    folder: tempfile::TempDir,
    interrupt: Signal,
    termination: Signal,
}

impl Runner {
    pub fn new(checkout: &Path) -> Result<Self> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir()?;
        fs::write(
            folder.path().join("settings.json"),
            one_step::settings(checkout).map_err(|problem| anyhow!(problem))?,
        )?;
        Ok(Self {
            folder,
            interrupt: signal(SignalKind::interrupt())?,
            termination: signal(SignalKind::terminate())?,
        })
    }

    /// Nothing, if the user has interrupted it.
    pub async fn next_step(&mut self, cut: &Cut, checkout: &Path) -> Result<Option<NextStep>> {
        let [transcript, prompt, settings] =
            ["cut.jsonl", "prompt", "settings.json"].map(|it| self.folder.path().join(it));
        fs::write(&transcript, &cut.transcript)?;
        fs::write(&prompt, &cut.prompt)?;
        let mut client =
            tokio::process::Command::from(one_step::command(&transcript, &settings, cut.model.as_deref()));
        client
            .current_dir(checkout)
            .stdin(fs::File::open(prompt)?)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // In a group of its own, Ctrl-C reaches only us, and so cannot pass for its failure.
        let child = match client.process_group(0).kill_on_drop(true).spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                bail!("a rehearsal runs `claude`, which is not on the PATH")
            }
            child => child?,
        };
        let output = tokio::select! {
            output = tokio::time::timeout(PATIENCE, child.wait_with_output()) => output.context("`claude` gave no answer in five minutes")??,
            _ = self.interrupt.recv() => return Ok(None),
            _ = self.termination.recv() => return Ok(None),
        };
        let step = one_step::read(&String::from_utf8_lossy(&output.stdout)).map_err(|said| {
            anyhow!(
                "`claude` took no step: {said} {}",
                one_line(&String::from_utf8_lossy(&output.stderr), 300)
            )
        });
        step.map(Some)
    }
}
