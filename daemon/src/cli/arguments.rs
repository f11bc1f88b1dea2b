//! The commands and their flags. The doc comments are the help text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use evo_core::model::ProposalId;

use super::import::Source;
use crate::analysis::Analyze;
use crate::report::gather::{GetReport, LONGEST_DAYS};

/// Turns your corrections into confirmed edits of Claude Code's instructions
#[derive(Parser)]
#[command(name = "skill-evo")]
pub struct Arguments {
    /// Act on the project in this folder, also if the folder is gone
    #[arg(short = 'C', value_name = "FOLDER")]
    pub folder: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show whether capture works, and what is waiting
    Status(Format),
    /// Walk the waiting proposals: yes, no or skip
    Inbox(Format),
    /// Show a proposal's diff, and apply it
    Accept {
        #[command(flatten)]
        choice: Choice,
        /// Try it on some sessions first: it is applied if it helps, and withdrawn if it hurts
        #[arg(long)]
        trial: bool,
    },
    /// Drop a proposal, until there is new evidence for it
    Reject { id: ProposalId },
    /// Take back a change, a trial or a rejection
    Undo(Choice),
    /// List what was accepted, undone or rejected
    Log(Format),
    /// List what has been noticed and not yet reviewed
    Signals {
        /// Include the lower-ranked prompts
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print the text that Claude reads to evolve the skills
    Brief {
        /// Only this session, with its events
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Every prompt that has not been reviewed, after the rules that they can be linked to
        #[arg(long, conflicts_with = "session")]
        all: bool,
        /// The turns around these prompts, such as u12
        #[arg(long, value_name = "ID", num_args = 1.., conflicts_with_all = ["session", "all"])]
        around: Vec<String>,
    },
    /// Record that some of your prompts ask for a rule
    Link {
        #[command(flatten)]
        link: RuleAndPrompts,
        /// They take the rule back
        #[arg(long)]
        reverses: bool,
    },
    /// Remove wrong links between prompts and a rule
    Unlink(RuleAndPrompts),
    /// Find stale and unsound statements in the instruction files
    Check(Check),
    /// Show what the project is made of
    Scan {
        /// Default: the project that holds the working directory
        path: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// Propose the facts that the scan is sure of for CLAUDE.md
    Init(Init),
    /// Check the project for the daemon
    #[command(hide = true)]
    Inspect {
        #[arg(long)]
        staged: bool,
    },
    /// List every rule in the instruction files, with its id and its record
    Rules(Format),
    /// List the learned rules, how they fare, and what needs a look
    Lessons(Format),
    /// Show whether each rule has helped
    Trials {
        /// Add the statistics and the scores
        #[arg(long, conflicts_with = "json")]
        details: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Replay the moment that taught a rule, without it and with it. This spends tokens
    Rehearse(Rehearse),
    /// Work out scores, patterns, weights and transfers now
    Analyze {
        /// Look at the runs of so many days
        #[arg(long, value_name = "DAYS", default_value_t = Analyze::DAILY.window_days, value_parser = clap::value_parser!(u32).range(1..=3650))]
        window: u32,
        /// A run is good from this quality up
        #[arg(long, value_name = "0..1", default_value_t = Analyze::DAILY.min_quality, value_parser = share)]
        min_quality: f64,
        #[command(flatten)]
        format: Format,
    },
    /// Give a skill's latest run your mark
    Rate {
        skill: String,
        /// From 1, bad, to 5, good
        #[arg(value_parser = clap::value_parser!(u8).range(1..=5))]
        stars: u8,
    },
    /// Find learned rules and notes by their words
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        /// How much of each match to show
        #[arg(long, default_value = "index")]
        depth: crate::ops::search::Depth,
        #[command(flatten)]
        format: Format,
    },
    /// Show who said what, and what has happened since
    Why {
        /// A rule's id or name, a change's id, or FILE:LINE
        subject: String,
    },
    /// Try a rule's check or moment on the project's history, or a check on a command
    Try {
        /// A rule's name, as `lessons` lists it, or a check such as '{command: npm install}'
        check: String,
        /// Each a quoted command, or a call such as 'Edit(src/a.js) TEXT'. Nothing is run
        calls: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Let the next breach of a rule through
    Waive { lesson: String },
    /// List the installed skills with their use and cost
    Skills {
        /// Set when Claude is asked to name the skill that it applies
        #[arg(long, conflicts_with = "json")]
        check: Option<crate::config::SkillCheck>,
        #[command(flatten)]
        format: Format,
    },
    /// Rank the skills for prompts: JSON lines of {"text"} on standard input
    Route,
    /// Learn from earlier sessions, or from another tool's data
    Import(Import),
    /// File a proposal from JSON on standard input
    Propose(Format),
    /// Rank prompts: JSON lines of {"text", "previous"} on standard input
    Classify,
    /// Make no offers in this project for a while
    Snooze {
        /// 0 ends a snooze
        #[arg(default_value_t = 7, value_parser = clap::value_parser!(u32).range(..=3650))]
        days: u32,
    },
    /// Let Claude read your new prompts in the background, so that records stay current. It spends tokens
    Autoread { answer: Switch },
    /// Stop capturing
    Pause(Reach),
    /// Capture again
    Resume(Reach),
    /// Erase a project, a session or a phrase for good
    Forget {
        #[command(subcommand)]
        subject: ForgetSubject,
        /// Do not ask
        #[arg(long, global = true)]
        yes: bool,
    },
    /// Remove or archive what has expired
    Cleanup(Cleanup),
    /// Write out what is stored
    #[command(subcommand)]
    Export(Export),
    /// Send an event through the installed hook, and check each link
    Doctor(Format),
    /// Play a made-up history in a scratch project
    Demo {
        /// Play eight weeks, and show them in the dashboard
        #[arg(long)]
        dashboard: bool,
        #[command(flatten)]
        browser: Browser,
    },
    /// Open the dashboard in the browser
    Dashboard(Browser),
    /// Sum up what was learned, what helped and what to do next
    Report(Report),
    /// Set up the hooks and the skill without a marketplace
    Install,
    /// Take out what `install` set up; the data stays
    Uninstall,
    /// Start or stop the daemon, which hooks otherwise start
    #[command(subcommand)]
    Daemon(DaemonCommand),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true, aliases = ["learn", "review", "distill"])]
    Evolve,
    /// Serve the plugin's tools on standard input and output
    #[command(hide = true)]
    Mcp,
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args, Clone, Copy)]
pub struct Browser {
    /// Only print the dashboard's address
    #[arg(long)]
    pub no_open: bool,
}

#[derive(Args)]
pub struct Report {
    /// So many days
    #[arg(long, default_value_t = GetReport::default().days, value_parser = clap::value_parser!(u32).range(1..=i64::from(LONGEST_DAYS)))]
    pub days: u32,
    /// The last of them. Default: today
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub until: Option<jiff::civil::Date>,
    /// The form of the output
    #[arg(long, default_value = "markdown")]
    pub format: ReportForm,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ReportForm {
    #[value(alias = "md")]
    Markdown,
    Html,
    Json,
    Csv,
}

#[derive(Args)]
pub struct RuleAndPrompts {
    /// A rule's or a candidate's id, or FILE:LINE
    pub rule: String,
    /// The prompts, by their ids in `brief --all` or `why`, such as u12
    #[arg(required = true)]
    pub ids: Vec<String>,
}

#[derive(Args)]
pub struct Choice {
    pub id: ProposalId,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Rehearse {
    /// A proposal's id, a rule's id or name, or FILE:LINE
    pub id: String,
    /// So many runs of each side, for each moment
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=20))]
    pub runs: u32,
    /// Replay every moment that the rule came from, and not only the latest
    #[arg(long)]
    pub all: bool,
    /// Spend no more than about so many tokens
    #[arg(long, value_name = "TOKENS", default_value_t = 1_000_000)]
    pub cap: usize,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Check {
    /// A project, or a folder or a file of one
    pub path: Option<PathBuf>,
    /// The form of the output
    #[arg(long, default_value = "text")]
    pub format: Output,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Show each known fix, and apply it on a yes. `undo` takes it back
    #[arg(long, conflicts_with_all = ["json", "format"])]
    pub fix: bool,
    /// With --fix, do not ask
    #[arg(long, requires = "fix")]
    pub yes: bool,
    /// Explain the rules, and check nothing
    #[arg(long, exclusive = true)]
    pub rules: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Output {
    Text,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Args)]
pub struct Init {
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
    /// Only show what would be written
    #[arg(long)]
    pub dry_run: bool,
    /// Say how to have Claude write these standard pieces
    #[arg(long, value_name = "PIECE", value_delimiter = ',')]
    pub with: Vec<String>,
    /// What their names should start with
    #[arg(long)]
    pub prefix: Option<String>,
}

#[derive(Args)]
pub struct Import {
    pub source: Source,
    /// A file or a folder. Default: where that client keeps its sessions
    pub path: Option<PathBuf>,
    /// Only the last N days
    #[arg(long, value_name = "N")]
    pub days: Option<u32>,
    /// Keep reading OpenClaw's folder as it grows
    #[arg(long)]
    pub follow: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Reach {
    /// Only this project, not all of them
    #[arg(long)]
    pub project: bool,
}

#[derive(Subcommand)]
pub enum ForgetSubject {
    /// Everything about a project. Its files are left alone
    Project {
        /// Default: the working directory
        path: Option<PathBuf>,
    },
    /// One session, by the id in `signals --json` or `export data`
    Session { id: String },
    /// Everything that holds these words, in any project, now and later
    Phrase { text: String },
}

#[derive(Args)]
pub struct Cleanup {
    /// Remove what is older than this, in place of the retention settings
    #[arg(long)]
    pub days: Option<u32>,
    /// Write it to the data folder's archive first
    #[arg(long)]
    pub archive: bool,
    /// Only show what would go
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Subcommand)]
pub enum Export {
    /// All events, signals and proposals, as JSON lines
    Data,
    /// The learned rules as a prompt for any chat, which asks for new corrections in a form that `import` reads
    Prompt,
    /// The learned rules for an AGENTS.md
    Agents,
    /// The learned rules as a rule for .cursor/rules/
    Cursor,
    /// The learned rules as a Markdown log, the newest first
    Corrections,
    /// The checks that fit Claude Code's own permission rules, for .claude/settings.json
    Permissions,
}

#[derive(Subcommand)]
pub enum DaemonCommand {
    /// Start it in the background
    Start,
    /// Stop it, and return when it has gone
    Stop,
    /// Run it in the foreground
    Run,
}

fn share(written: &str) -> Result<f64, &'static str> {
    written.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("expected a number from 0 to 1")
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Switch {
    On,
    Off,
}
