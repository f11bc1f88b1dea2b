//! The command line. Exit 0 is success, 1 is findings or a refusal, and 2 is misuse.

mod arguments;
mod check;
mod classify;
mod data;
mod decide;
mod demo;
mod diagnostics;
mod doctor;
mod help;
mod import;
mod init;
mod learned;
mod measured;
mod rehearse;
mod status;
mod terminal;
mod views;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches};
use evo_core::text::printable;
use evo_workspace::project::Project;
use skill_evo_hook::home::{Home, path_variable};
use skill_evo_hook::version::Version;

use crate::inbox::question::Decision;
use crate::ops::client::Client;
use crate::ops::ids::CompleteId;
use crate::{findings, install, mcp, server};
use arguments::{Arguments, Command, DaemonCommand};
use terminal::say;

pub fn main() -> ExitCode {
    let version: &str = Version::current().to_string().leak();
    let parsed =
        Arguments::from_arg_matches(&help::grouped(Arguments::command()).version(version).get_matches());
    match run(parsed.unwrap_or_else(|error| error.exit())) {
        Ok(code) => code,
        Err(error)
            if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "skill-evo: {}", printable(&format!("{error:#}")));
            ExitCode::from(if error.is::<terminal::Misuse>() { 2 } else { 1 })
        }
    }
}

fn run(Arguments { folder, mut command }: Arguments) -> Result<ExitCode> {
    let folder = std::path::absolute(folder.unwrap_or(".".into()))
        .context("the working directory is gone; `skill-evo -C FOLDER` names a project")?;
    let client = Client { home: Home::locate()?, folder, tool_use_id: None };
    complete_id(&client, &mut command)?;
    match command {
        Command::Status(format) => status::status(&client, format),
        Command::Signals { all, format } => status::signals(&client, all, format),
        Command::Brief { session, all, around } => learned::brief(&client, session, all, around),
        Command::Link { link, reverses } => learned::link(&client, link, reverses),
        Command::Unlink(link) => learned::unlink(&client, link),
        Command::Log(format) => status::log(&client, format),
        Command::Propose(format) => decide::propose(&client, format),
        Command::Inbox(format) => decide::inbox(&client, format),
        Command::Accept { choice, trial } => {
            decide::confirm(&client, choice, if trial { Decision::Try } else { Decision::Accept })
        }
        Command::Trials { details, format } => measured::trials(&client, details, format),
        Command::Analyze { window, min_quality, format } => {
            measured::analyze(&client, window, min_quality, format)
        }
        Command::Rehearse(options) => rehearse::run(&client, options),
        Command::Rate { skill, stars } => measured::rate(&client, skill, stars),
        Command::Undo(choice) => decide::confirm(&client, choice, Decision::Undo),
        Command::Reject { id } => decide::reject(&client, id),
        Command::Autoread { answer } => data::autoread(&client, answer),
        Command::Snooze { days } => data::snooze(&client, days),
        Command::Pause(reach) => data::pause(&client, reach, true),
        Command::Resume(reach) => data::pause(&client, reach, false),
        Command::Forget { subject, yes } => data::forget(&client, subject, yes),
        Command::Cleanup(cleanup) => data::cleanup(&client, cleanup),
        Command::Export(what) => data::export(&client, what),
        Command::Import(what) => import::run(&client, what),
        Command::Check(options) => return check::run(&client, options),
        Command::Scan { path, format } => init::scan(&client, path, format),
        Command::Init(options) => init::run(&client, options),
        Command::Inspect { staged } => {
            terminal::json(&findings::report(&client.home, &Project::of(&client.folder), staged))
        }
        Command::Rules(format) => learned::rules(&client, format),
        Command::Lessons(format) => learned::lessons(&client, format),
        Command::Search { words, depth, format } => learned::search(&client, &words, depth, format),
        Command::Why { subject } => learned::why(&client, subject),
        Command::Try { check, calls, format } => learned::try_check(&client, check, calls, format),
        Command::Waive { lesson } => learned::waive(&client, lesson),
        Command::Skills { check, format } => learned::skills(&client, check, format),
        Command::Route => learned::route(&client),
        Command::Evolve => {
            Err(terminal::Misuse("that takes Claude: type it in Claude Code, after /skill-evo".into()).into())
        }
        Command::Classify => classify::run(),
        Command::Demo { dashboard, browser } => demo::run(dashboard.then_some(browser)),
        Command::Dashboard(browser) => views::dashboard(&client, browser),
        Command::Report(options) => views::report(&client, options),
        Command::Doctor(format) => return doctor::run(&client, format),
        Command::Install => say(install::install(&client.home)?),
        Command::Uninstall => {
            server::lock::stop(&client.home)?;
            say(install::uninstall(&client.home)?)
        }
        Command::Daemon(command) => daemon(&client, command),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "skill-evo", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        Command::Mcp => {
            let folder = path_variable("CLAUDE_PROJECT_DIR").unwrap_or(client.folder);
            mcp::serve(Client { folder, ..client })
        }
    }
    .map(|()| ExitCode::SUCCESS)
}

fn daemon(client: &Client, command: DaemonCommand) -> Result<()> {
    match command {
        DaemonCommand::Start => client.ensure_daemon().and_then(|()| say("The daemon is running.")),
        DaemonCommand::Stop if server::lock::stop(&client.home)? => say("The daemon has stopped."),
        DaemonCommand::Stop => say("The daemon was not running."),
        DaemonCommand::Run if server::run(&client.home)? => Ok(()),
        DaemonCommand::Run => {
            anyhow::bail!("a daemon already runs for this folder; `skill-evo daemon stop` ends it")
        }
    }
}

/// Any unique start of an id will do.
fn complete_id(client: &Client, command: &mut Command) -> Result<()> {
    let (id, may_be_rule) = match command {
        Command::Accept { choice, .. } | Command::Undo(choice) => (&mut choice.id.0, false),
        Command::Reject { id } => (&mut id.0, false),
        Command::Why { subject } => (subject, true),
        Command::Rehearse(options) => (&mut options.id, true),
        Command::Link { link, .. } | Command::Unlink(link) => (&mut link.rule, true),
        _ => return Ok(()),
    };
    *id = client.call(CompleteId { written: id.clone(), may_be_rule })?;
    Ok(())
}
