//! `skill-evo import`: a client's earlier sessions, or another tool's data.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use evo_clients::other_tools::Tool;
use evo_clients::{AGENTS, Agent, openclaw};
use evo_core::model::Time;
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use strum::VariantArray;

use super::arguments::Import;
use super::terminal::{Misuse, report};
use crate::ingest::log_source::{self, Log};
use crate::ingest::transcripts::{Counts, agent_of};
use crate::ops::client::Client;
use crate::ops::import_sessions::{FinishImport, Found, Highlight, ImportPortion, Progress};
use crate::ops::import_tool::Adopt;
use crate::ops::settings::Follow;

#[derive(Clone, Copy)]
pub enum Source {
    Agent(&'static Agent),
    Tool(Tool),
}

impl ValueEnum for Source {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Source>> = LazyLock::new(|| {
            let tools = Tool::VARIANTS.iter().copied().map(Source::Tool);
            AGENTS.into_iter().map(Source::Agent).chain(tools).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let name = PossibleValue::new(match self {
            Self::Agent(agent) => agent.name,
            Self::Tool(tool) => tool.into(),
        });
        Some(match self {
            Self::Tool(Tool::ClaudeSkillFlywheel) => name.alias("flywheel"),
            Self::Tool(Tool::Corrections) => name
                .alias("prompt")
                .help("The output of `export corrections`, or the lines that `export prompt` asks for"),
            _ => name,
        })
    }
}

#[derive(Serialize)]
struct Imported {
    files: usize,
    #[serde(flatten)]
    tally: Counts,
    refused: Vec<String>,
    /// Each log that held nothing, with the reason.
    empty: Vec<String>,
    #[serde(flatten)]
    found: Found,
    following: bool,
}

pub fn run(client: &Client, options: Import) -> Result<()> {
    let tool = match options.source {
        Source::Agent(agent) => return sessions(client, agent, options),
        _ if options.follow || options.days.is_some() => {
            bail!(Misuse("--days and --follow are for a client's sessions".into()))
        }
        Source::Tool(tool) => tool,
    };
    let path = options.path.map(|path| evo_workspace::project::resolved(&client.folder.join(path)));
    report(options.format, &client.call(Adopt { tool, path })?, |it| {
        let broken = if it.broken_lines > 0 {
            format!(", {} skipped", counted(it.broken_lines, "broken record"))
        } else {
            String::new()
        };
        let next = if it.new_lessons > 0 { " The rules wait for your yes in `skill-evo inbox`." } else { "" };
        let refused = passed_over(&it.refused, &it.empty);
        let left = tool.left_behind().map(|what| format!("\nLeft behind: {what}.")).unwrap_or_default();
        format!(
            "Read {}: {}, {}{broken}.{next}{left}{refused}",
            counted(it.files, "file"),
            counted(it.new_events, "new event"),
            counted(it.new_lessons, "new rule")
        )
    })
}

fn sessions(
    client: &Client,
    source: &'static Agent,
    Import { path, days, follow, format, .. }: Import,
) -> Result<()> {
    let mut usual = (source.log_folders)().into_iter();
    let archives: Vec<PathBuf> = usual.clone().skip(1).filter(|it| path.is_none() && it.is_dir()).collect();
    let path = path.or_else(|| usual.next()).context("there is no home folder; give a PATH")?;
    let path = path.canonicalize().ok().with_context(|| {
        format!("there are no {source} sessions at {}; give their file or folder", path.display())
    })?;
    if follow && (source != &openclaw::AGENT || !path.is_dir()) {
        bail!(Misuse("--follow is for OpenClaw's folder; Claude Code's sessions are followed anyway".into()));
    }
    let since = days.map_or(Time(0), |days| clock::now().minus_days(days));
    let (files, refused): (Vec<_>, Vec<_>) =
        [&path].into_iter().chain(&archives).map(|it| choose(it, source, since)).unzip();
    let (files, mut refused) = (files.concat(), refused.concat());
    ensure!(!files.is_empty() || refused.is_empty(), "nothing was imported:\n{}", listed(&refused));

    let bar = ProgressBar::new(files.iter().map(|(_, length)| length).sum());
    bar.set_style(ProgressStyle::with_template("Importing {wide_bar} {percent}%")?);
    let (mut tally, mut empty) = (Counts::default(), Vec::new());
    for (file, length) in &files {
        let before = tally.clone();
        match import_log(client, file, source, since, &mut tally)? {
            Some(damage) => refused.push(format!("{} was read only in part: {damage}", file.display())),
            None => {
                empty.extend(why_empty(&before, &tally, days).map(|why| format!("{}: {why}", file.display())))
            }
        }
        bar.inc(*length);
    }
    bar.finish_and_clear();
    let has_failed = !files.is_empty() && tally.events() == 0 && days.is_none() && !follow;
    ensure!(!has_failed, "nothing was imported:\n{}", listed(&[refused, empty].concat()));
    let found = client.call(FinishImport { projects: tally.projects.clone() })?;
    if follow {
        client.call(Follow { openclaw: path })?;
    }
    report(
        format,
        &Imported { files: files.len(), tally, refused, empty, found, following: follow },
        describe,
    )
}

/// Returns what kept the log from being read to its end, if anything did.
fn import_log(
    client: &Client,
    path: &Path,
    agent: &'static Agent,
    since: Time,
    tally: &mut Counts,
) -> Result<Option<String>> {
    let mut progress = Progress { tally: std::mem::take(tally), ..Progress::default() };
    while !progress.is_done {
        progress = client.call(ImportPortion { path: path.into(), agent, since, progress })?;
    }
    *tally = progress.tally;
    Ok(progress.damage)
}

fn why_empty(before: &Counts, after: &Counts, days: Option<u32>) -> Option<String> {
    (before.events() == after.events()).then(|| match (after.broken_lines - before.broken_lines, days) {
        (0, Some(days)) => format!("no prompt, call or reply of the last {}", counted(days, "day")),
        (0, None) => "no prompt, call or reply in a form that this release knows".into(),
        (broken, _) => format!("{} could not be read", counted(broken, "line")),
    })
}

/// The logs to read with their lengths, and why each of the others is refused.
fn choose(path: &Path, source: &'static Agent, since: Time) -> (Vec<(PathBuf, u64)>, Vec<String>) {
    let (mut chosen, mut refused) = (Vec::new(), Vec::new());
    for file in if path.is_dir() { log_source::files_below(path).collect() } else { vec![path.to_owned()] } {
        let logs = log_source::logs_in(&file).unwrap_or_else(|error| {
            refused.push(format!("{}: {error}", file.display()));
            Vec::new()
        });
        for Log { path, length, .. } in logs.into_iter().filter(|log| log.written >= since) {
            let name = path.display();
            match agent_of(&path) {
                Ok(format) if length == 0 || format == Some(source) => chosen.push((path, length)),
                Ok(Some(other)) => refused.push(format!(
                    "{name} is a log of {other}, not of {source}; use `skill-evo import {other}`"
                )),
                Ok(None) => refused
                    .push(format!("{name} is not a session log of {source}, which is JSON lines in UTF-8")),
                Err(error) => refused.push(format!("{error:#}")),
            }
        }
    }
    (chosen, refused)
}

fn listed(refused: &[String]) -> String {
    let more = (refused.len() > 10).then(|| format!("and {} more", refused.len() - 10));
    refused.iter().take(10).chain(&more).map(|reason| format!("  {reason}\n")).collect()
}

fn passed_over(refused: &[String], empty: &[String]) -> String {
    let sections =
        [("Refused".to_owned(), refused), (format!("{} held nothing", counted(empty.len(), "file")), empty)];
    sections
        .iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(|(title, lines)| format!("\n{title}:\n{}", listed(lines)))
        .collect()
}

fn describe(Imported { files, tally, refused, empty, found, following }: &Imported) -> String {
    let projects = counted(tally.projects.len(), "project");
    let mut text = format!(
        "Read {} from {projects}: {}",
        counted(*files, "file"),
        counted(tally.new_events, "new event")
    );
    let others = [
        (tally.known_events, "event", "already known"),
        (tally.withheld_events, "event", "left out as paused, excluded or erased"),
        (tally.broken_lines, "broken line", "skipped"),
    ];
    text.extend(
        others
            .iter()
            .filter(|(count, ..)| *count > 0)
            .map(|(count, noun, fate)| format!(", {} {fate}", counted(*count, noun))),
    );
    text += ".\n";
    if *files == 0 {
        text += "No file there is named like a session's log, or none is recent enough.\n";
    }
    text += &passed_over(refused, empty);
    if found.pending_signals > 0 {
        text += &format!("\n{} to learn from. The strongest:\n", counted(found.pending_signals, "signal"));
        text.extend(found.highlights.iter().map(highlight));
        text +=
            "\nRun /skill-evo evolve in Claude Code, in the project concerned, to turn them into rules.\n";
    }
    if let Some(gone) = tally.projects.iter().find(|folder| !folder.is_dir()) {
        text += &format!(
            "\nA project whose folder is gone can still be viewed: `skill-evo -C {} status`.\n",
            gone.display()
        );
    }
    text + if *following {
        "New sessions there are now read as they happen; `[follow]` in config.toml ends that."
    } else {
        ""
    }
}

fn highlight(Highlight { project, kind, quote, .. }: &Highlight) -> String {
    let quote = one_line(quote, 140);
    let mark = if kind.is_stated() { "\"" } else { "" };
    format!("  {mark}{quote}{mark}\n      in {}\n", project.display())
}
