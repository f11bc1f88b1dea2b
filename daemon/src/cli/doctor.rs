//! Checks each link from the client to the database, and says how to mend the broken ones.

use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use evo_workspace::clock;
use serde::Serialize;
use serde_json::json;
use skill_evo_hook::home::create_private_folder;
use skill_evo_hook::launch::sibling;
use skill_evo_hook::version::Version;

use super::arguments::Format;
use super::terminal::report;
use crate::config::{self, LiveConfig};
use crate::install::locate::{self, InstalledHook};
use crate::ops::client::{Client, Presence, SANDBOXED, presence};
use crate::ops::probe::{CodexHealth, TakeProbe};
use crate::ops::status::{GetStatus, Status};
use crate::{http, install, log};

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Health {
    Ok,
    /// Worth knowing, but capture works.
    Note,
    Broken,
}

#[derive(Serialize)]
struct Check {
    link: &'static str,
    health: Health,
    detail: String,
}

fn check(link: &'static str, outcome: Result<String>) -> Check {
    match outcome {
        Ok(detail) => Check { link, health: Health::Ok, detail },
        Err(error) => Check { link, health: Health::Broken, detail: format!("{error:#}") },
    }
}

fn note(link: &'static str, detail: String) -> Check {
    Check { link, health: Health::Note, detail }
}

pub fn run(client: &Client, format: Format) -> Result<ExitCode> {
    ensure!(!matches!(presence(&client.home), Presence::Sandboxed), SANDBOXED);
    let mut checks =
        vec![check("data folder", data_folder(client.home.root())), check("settings", settings(client))];
    let status = client.call(GetStatus).with_context(|| format!("see {}", log::path(&client.home).display()));
    let status = match status {
        Ok(status) => {
            checks.push(check(
                "daemon",
                Ok(format!("version {}, pid {}", status.overview.daemon.version, status.overview.daemon.pid)),
            ));
            checks.extend(notes(&status));
            Some(status)
        }
        Err(error) => {
            checks.push(check("daemon", Err(error)));
            None
        }
    };
    let in_codex = install::codex::installed_hook();
    checks.extend(in_codex.iter().map(|_| check("codex", client.call(CodexHealth))));
    let is_only_in_codex = in_codex.is_some() && !locate::is_in_claude_code();
    match in_codex.filter(|_| is_only_in_codex).map_or_else(|| locate::installed_hook(&client.folder), Ok) {
        Ok(hook) => {
            checks.push(check("hook", Ok(hook.program.display().to_string())));
            checks.push(check("versions", versions(&hook, status.as_ref())));
            if status.is_some_and(|status| !status.overview.paused) {
                checks.push(check("event", probe(client, &hook)));
            }
        }
        Err(error) => checks.push(check("hook", Err(error))),
    }
    checks.push(on_path(client)?);
    checks.extend((!is_only_in_codex).then(client_version));
    let line = |it: &Check| format!("{:<7}{:<13}{}\n", it.health.to_string(), it.link, it.detail);
    report(format, &json!({ "checks": checks }), |_| checks.iter().map(line).collect())?;
    Ok(ExitCode::from(u8::from(checks.iter().any(|check| check.health == Health::Broken))))
}

fn data_folder(root: &Path) -> Result<String> {
    create_private_folder(root).and_then(|()| tempfile::tempfile_in(root)?.write_all(b"room")).with_context(
        || format!("cannot write to {}; free some space or mend its permissions", root.display()),
    )?;
    Ok(root.display().to_string())
}

fn settings(client: &Client) -> Result<String> {
    let path = config::path(&client.home);
    match LiveConfig::new(path.clone()).current().problem {
        Some(problem) => bail!(problem),
        None if path.exists() => Ok(path.display().to_string()),
        None => Ok(format!("the defaults; {} would change them", path.display())),
    }
}

fn notes(status: &Status) -> Vec<Check> {
    let mut notes = vec![match (&status.overview.daemon.url, http::wanted_port()) {
        (_, Err(error)) => note("http", format!("{error:#}")),
        (Some(url), Ok(port)) if port == 0 || url.ends_with(&format!(":{port}")) => {
            check("http", Ok(format!("{url}/status")))
        }
        (url, Ok(port)) => {
            let address = url.as_deref().unwrap_or("no address");
            note(
                "http",
                format!(
                    "not on port {port} but at {address}; free the port or set SKILL_EVO_PORT, then restart the daemon"
                ),
            )
        }
    }];
    notes.extend(status.problems.iter().map(|it| note("problem", it.clone())));
    notes.extend(status.overview.unchecked_guards().map(|warning| note("guards", warning)));
    if status.project.excluded || status.project.paused {
        notes.push(note("capture", "off in this project; `skill-evo status` says why".into()));
    }
    notes
}

/// The plugin's prompts and the daemon's operations are written for the programs of their own version.
fn versions(hook: &InstalledHook, status: Option<&Status>) -> Result<String> {
    let own = Version::current().to_string();
    let remedy_for_programs = "run the `skill-evo` that Claude Code has, after `!`, or install the newer one";
    if let Some(plugin) = hook.plugin_version().filter(|plugin| *plugin != own) {
        let remedy = match Version::parse(&plugin) > Some(Version::current()) {
            true => remedy_for_programs,
            false => "run `claude plugin update skill-evo@skill-evo`",
        };
        bail!("the plugin is version {plugin}, but this program is {own}; {remedy}");
    }
    if let Some(daemon) = status.map(|it| &it.overview.daemon.version).filter(|daemon| **daemon != own) {
        bail!("the daemon is version {daemon}, but this program is {own}; {remedy_for_programs}");
    }
    Ok(format!("all are {own}"))
}

/// Runs the hook as the client does, and looks for its event in the database.
fn probe(client: &Client, hook: &InstalledHook) -> Result<String> {
    let session = format!("doctor-{}", clock::now().0);
    let payload =
        json!({"hook_event_name": "SessionEnd", "reason": "other", "session_id": session, "cwd": "/"});
    let remedy = match hook.plugin_root {
        Some(_) => "delete the folder `bin` in ~/.skill-evo, and the next session fetches the programs again",
        None => "install skill-evo again",
    };
    // The client gives the plugin's hook to a shell.
    let mut command =
        Command::new(if hook.plugin_root.is_some() { Path::new("/bin/sh") } else { &hook.program });
    let mut child = command
        .args(hook.plugin_root.as_ref().map(|_| &hook.program))
        .env("CLAUDE_PROJECT_DIR", "/")
        .envs(hook.plugin_root.iter().map(|root| ("CLAUDE_PLUGIN_ROOT", root)))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .context("the hook cannot be run; install skill-evo again")?;
    let _ = writeln!(child.stdin.take().context("no pipe to the hook")?, "{payload}");
    let status = child.wait()?;
    ensure!(status.success(), "the hook failed ({status}); {remedy}");
    ensure!(client.call(TakeProbe { session })?, "a test event did not reach the database; {remedy}");
    Ok("a test event went through the hook into the database".into())
}

fn on_path(client: &Client) -> Result<Check> {
    let path = env::var_os("PATH").unwrap_or_default();
    // Inside Claude Code the plugin's own `bin` is on PATH, which a terminal does not have.
    let is_ours = |folder: &Path| {
        folder.join("skill-evo").is_file() && !folder.with_file_name(".claude-plugin").exists()
    };
    if let Some(folder) = env::split_paths(&path).find(|folder| is_ours(folder)) {
        return Ok(check("PATH", Ok(folder.join("skill-evo").display().to_string())));
    }
    let stable = client.home.root().join("bin");
    let own = sibling("skill-evo")?;
    let folder = if fs::exists(stable.join("skill-evo"))? { &stable } else { own.parent().unwrap_or(&own) };
    let quoted = shlex::try_quote(&folder.to_string_lossy())?.into_owned();
    Ok(note(
        "PATH",
        format!(
            "to use skill-evo in a terminal, add this to your shell's profile: export PATH={quoted}:\"$PATH\""
        ),
    ))
}

/// The oldest release of Claude Code that the tests run.
const OLDEST_CLIENT: [u32; 3] = [2, 1, 240];

fn client_version() -> Check {
    let oldest = OLDEST_CLIENT.map(|number| number.to_string()).join(".");
    let printed = Command::new("claude")
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .map(|it| it.stdout)
        .unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let version = printed.split_whitespace().next().unwrap_or_default();
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    match numbers.first_chunk() {
        None => {
            note("client", format!("no `claude` on PATH gave its version; skill-evo needs {oldest} or later"))
        }
        Some(numbers) if *numbers < OLDEST_CLIENT => check(
            "client",
            Err(anyhow!(
                "Claude Code {version} is too old; skill-evo needs {oldest} or later, so run `claude update`"
            )),
        ),
        Some(_) => check("client", Ok(format!("Claude Code {version}"))),
    }
}
