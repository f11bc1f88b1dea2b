//! `skill-evo import`: a client's earlier sessions, or another tool's data.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use evo_clients::other_tools::Tool;
use evo_clients::transcript::files;
use evo_clients::{AGENTS, Agent, openclaw};
use evo_core::model::Time;
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use strum::VariantArray;

use super::arguments::Import;
use super::terminal::{Misuse, report};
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
        let next =
            if it.new_lessons > 0 { " The lessons wait for your yes in `skill-evo inbox`." } else { "" };
        let refused = if it.refused.is_empty() {
            String::new()
        } else {
            format!("\nRefused:\n{}", listed(&it.refused))
        };
        format!(
            "Read {}: {}, {}{broken}.{next}{refused}",
            counted(it.files, "file"),
            counted(it.new_events, "new event"),
            counted(it.new_lessons, "new lesson")
        )
    })
}

fn sessions(
    client: &Client,
    source: &'static Agent,
    Import { path, days, follow, format, .. }: Import,
) -> Result<()> {
    let path = path.or_else(|| (source.log_folder)()).context("there is no home folder; give a PATH")?;
    let path = path.canonicalize().ok().with_context(|| {
        format!("there are no {source} sessions at {}; give their file or folder", path.display())
    })?;
    if follow && (source != &openclaw::AGENT || !path.is_dir()) {
        bail!(Misuse("--follow is for OpenClaw's folder; Claude Code's sessions are followed anyway".into()));
    }
    let since = days.map_or(Time(0), |days| clock::now().minus_days(days));
    let (files, refused) = choose(&path, source, since);
    ensure!(!files.is_empty() || refused.is_empty(), "nothing was imported:\n{}", listed(&refused));

    let bar = ProgressBar::new(files.iter().map(|(_, length)| length).sum());
    bar.set_style(ProgressStyle::with_template("Importing {wide_bar} {bytes}/{total_bytes}")?);
    let (mut tally, mut done) = (Counts::default(), 0);
    for (file, length) in &files {
        let mut progress = Progress { tally, ..Progress::default() };
        while !progress.is_done {
            progress = client.call(ImportPortion { path: file.clone(), agent: source, since, progress })?;
            bar.set_position(done + progress.cursor.offset);
        }
        (tally, done) = (progress.tally, done + length);
    }
    let found = client.call(FinishImport { projects: tally.projects.clone() })?;
    bar.finish_and_clear();
    if follow {
        client.call(Follow { openclaw: path })?;
    }
    report(format, &Imported { files: files.len(), tally, refused, found, following: follow }, describe)
}

/// The files to read with their lengths, and why each of the others is refused.
fn choose(path: &Path, source: &'static Agent, since: Time) -> (Vec<(PathBuf, u64)>, Vec<String>) {
    let (mut files, mut refused) = (Vec::new(), Vec::new());
    for file in if path.is_dir() { files::logs(path).collect() } else { vec![path.to_owned()] } {
        let is_new = |it: &fs::Metadata| it.modified().is_ok_and(|written| Time::from(written) >= since);
        let Some(about) = fs::metadata(&file).ok().filter(|it| !it.is_file() || (it.len() > 0 && is_new(it)))
        else {
            continue;
        };
        let name = file.display();
        match about.is_file().then(|| agent_of(&file)) {
            Some(Ok(Some(format))) if format == source => files.push((file, about.len())),
            Some(Ok(Some(other))) => refused
                .push(format!("{name} is a log of {other}, not of {source}; use `skill-evo import {other}`")),
            Some(Ok(None)) => {
                refused.push(format!("{name} is not a session log of {source}, which is JSON lines in UTF-8"))
            }
            Some(Err(error)) => refused.push(format!("{error:#}")),
            None => refused.push(format!("{name} is not a regular file; save it as one first")),
        }
    }
    (files, refused)
}

fn listed(refused: &[String]) -> String {
    let more = (refused.len() > 10).then(|| format!("and {} more", refused.len() - 10));
    refused.iter().take(10).chain(&more).map(|reason| format!("  {reason}\n")).collect()
}

fn describe(Imported { files, tally, refused, found, following }: &Imported) -> String {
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
    if !refused.is_empty() {
        text += &format!("\nRefused:\n{}", listed(refused));
    }
    if found.pending_signals > 0 {
        text += &format!("\n{} to learn from. The strongest:\n", counted(found.pending_signals, "signal"));
        text.extend(found.highlights.iter().map(highlight));
        text +=
            "\nRun /skill-evo evolve in Claude Code, in the project concerned, to turn them into rules.\n";
    }
    if let Some(gone) = tally.projects.iter().find(|folder| !folder.is_dir()) {
        text += &format!(
            "\nA project whose folder is gone, such as {}, shows once that is there again.\n",
            gone.display()
        );
    }
    text + if *following {
        "New sessions there are now read as they happen; `[follow]` in config.toml ends that."
    } else {
        ""
    }
}

fn highlight(Highlight { project, kind, quote, times, sessions, .. }: &Highlight) -> String {
    let often = if *times == 1 {
        "once".into()
    } else {
        format!("{times} times in {}", counted(*sessions, "session"))
    };
    let (quote, project) = (one_line(quote, 140), project.display());
    let verb = if *kind == evo_core::model::SignalKind::Correction { "corrected" } else { "said" };
    match kind.is_stated() {
        true => format!("  \"{quote}\"\n      you {verb} this {often} ({project})\n"),
        false => format!("  {quote}\n      this happened {often} ({project})\n"),
    }
}
