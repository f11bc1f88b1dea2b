//! A call as `requires`, `after` and `done` name it, and whether a session has made it.

use globset::GlobSet;

use super::command::CommandPattern;
use super::paths::{globs, locate};
use super::{Fit, is_tool_named, kind_of_tool};
use crate::lessons::delivery::same_skill;
use crate::model::{Happening, Outcome};
use crate::text::path::relative;
use crate::text::shell::{SimpleCommand, simple_commands};
use crate::text::{is_cut, pattern};

/// One thing that was done, and did not fail. Paths lead from the checkout's root.
pub enum Act {
    Run(SimpleCommand),
    /// A command line whose middle is missing, so that it may no longer parse as it ran.
    CutLine(String),
    Edit(String),
    ShellWrite(String),
    Read(String),
    Skill(String),
    Tool(String),
}

impl Act {
    /// In the order in which they were done.
    pub fn all_in(what: &Happening, checkout: &str) -> Vec<Self> {
        let own = |path: &str| relative(path, checkout).to_owned();
        match what {
            Happening::Command { command, .. } if !what.has_failed() => {
                let cut = is_cut(command).then(|| Self::CutLine(command.clone()));
                cut.into_iter().chain(Self::all_in_line(command, checkout)).collect()
            }
            Happening::Pushed { .. } => Self::all_in_line("git push", checkout),
            Happening::Edit { path, outcome: Outcome::Ok, .. } => vec![Self::Edit(own(path))],
            Happening::Read { path, outcome: Outcome::Ok } | Happening::Loaded { path } => {
                vec![Self::Read(own(path))]
            }
            Happening::Skill { name, outcome: Outcome::Ok, .. } => vec![Self::Skill(name.clone())],
            Happening::Tool { name } => vec![Self::Tool(name.clone())],
            _ => Vec::new(),
        }
    }

    pub fn all_in_line(line: &str, checkout: &str) -> Vec<Self> {
        simple_commands(line).into_iter().flat_map(|it| Self::all_of(it, checkout)).collect()
    }

    fn all_of(command: SimpleCommand, checkout: &str) -> Vec<Self> {
        let place = |file| locate(file, &command, checkout);
        let read = command.files_read().into_iter().map(place).map(Self::Read);
        let written = command.files_written().into_iter().map(place).map(Self::ShellWrite);
        let mut acts: Vec<Self> = read.chain(written).collect();
        acts.push(Self::Run(command));
        acts
    }

    /// The file that it wrote.
    pub fn written(&self) -> Option<&str> {
        match self {
            Self::Edit(path) | Self::ShellWrite(path) => Some(path),
            _ => None,
        }
    }

    /// As a lesson would name just this one.
    pub fn spelled(&self) -> String {
        match self {
            Self::Run(command) => command.words().join(" "),
            Self::CutLine(text) | Self::Tool(text) => text.clone(),
            Self::Edit(path) | Self::ShellWrite(path) => format!("Edit({path})"),
            Self::Read(path) => format!("Read({path})"),
            Self::Skill(name) => format!("Skill({name})"),
        }
    }
}

pub enum Requirement {
    Command(CommandPattern),
    /// An MCP tool, or an agent.
    Tool(String),
    Skill(String),
    Read(GlobSet),
    Edit(GlobSet),
    /// By a tool for editing, since a test's output that is saved to a file is no edit.
    AnyEdit,
}

impl Requirement {
    /// `make test`, `mcp__browser__*`, `Skill(review)`, `Read(DESIGN.md)`, `Edit(docs/)` or `Edit`.
    pub fn new(written: &str) -> Self {
        Self::parse(written).unwrap_or_else(|_| Self::Command(CommandPattern::new(written)))
    }

    /// The error says what to write in its place.
    pub fn parse(written: &str) -> Result<Self, String> {
        let paths = |pattern: &str| globs(&[pattern.trim().into()]).map_err(|error| error.to_string());
        if pattern!(r"\),? +\w+\(|&&|\|\|| *; ").is_match(written) {
            return Err(format!(
                "`{written}` is several calls; write a list such as [a, b], any of which will do"
            ));
        }
        let called = written.strip_suffix(')').and_then(|it| it.split_once('('));
        Ok(
            match called
                .filter(|(tool, _)| !tool.contains(' '))
                .map(|(tool, inside)| (kind_of_tool(tool), inside))
            {
                Some(("Skill", name)) => Self::Skill(name.trim_start_matches('/').into()),
                Some(("Agent" | "Task", name)) => Self::Tool(format!("Agent({name})")),
                Some(("Read", pattern)) => Self::Read(paths(pattern)?),
                Some(("Edit", "**" | "*")) => Self::AnyEdit,
                Some(("Edit", pattern)) => Self::Edit(paths(pattern)?),
                // As in the client's permission rules.
                Some(("Bash", line)) => {
                    Self::Command(CommandPattern::new(line.trim_end_matches(['*', ':', ' '])))
                }
                Some(_) => {
                    return Err(format!(
                        "`{written}` is no call; write a command, Edit(GLOB), Read(GLOB), Skill(NAME), Agent(NAME) or an MCP tool"
                    ));
                }
                None if ["Edit", "Write"].contains(&written) => Self::AnyEdit,
                None if written.starts_with("mcp__") => Self::Tool(written.into()),
                None if pattern!(r"\A/[\w:-]+\z").is_match(written) => Self::Skill(written[1..].into()),
                None if pattern!(r"\A\S*\*|\A\S+/\z").is_match(written) => {
                    return Err(format!(
                        "`{written}` is no call; for an edit of those files, write Edit({written})"
                    ));
                }
                None => Self::Command(CommandPattern::new(written)),
            },
        )
    }

    /// A run says nothing of code that was edited after it. What was read or written stays so.
    pub fn outlasts_edits(&self) -> bool {
        !matches!(self, Self::Command(_) | Self::Tool(_))
    }

    pub fn fit(&self, act: &Act) -> Fit {
        Fit::from(match (self, act) {
            (Self::Command(pattern), Act::CutLine(line)) if pattern.is_mentioned_in(line) => {
                return Fit::Unknown;
            }
            (Self::Command(pattern), Act::Run(command)) => pattern.fits(command),
            (Self::Tool(wanted), Act::Tool(name)) => is_tool_named(wanted, name),
            (Self::Skill(wanted), Act::Skill(name)) => same_skill(wanted, name),
            (Self::Read(paths), Act::Read(path))
            | (Self::Edit(paths), Act::Edit(path) | Act::ShellWrite(path)) => paths.is_match(path),
            (Self::AnyEdit, Act::Edit(_)) => true,
            _ => false,
        })
    }

    /// As `fit`, but a command may also run under a runner or beside other targets: `uv run pytest`, `make lint client`.
    /// To take a chore for done costs less than to ask for it twice.
    pub fn fit_loosely(&self, act: &Act) -> Fit {
        match (self, act) {
            (Self::Command(pattern), Act::Run(command)) if pattern.is_spread_over(command) => Fit::Yes,
            _ => self.fit(act),
        }
    }

    pub fn is_met_by_command(&self, command: &SimpleCommand, checkout: &str) -> bool {
        Act::all_of(command.clone(), checkout).iter().any(|act| self.fit(act) == Fit::Yes)
    }

    pub fn is_met_by(&self, what: &Happening, checkout: &str) -> Fit {
        // Most lines are about other programs, and need no parsing.
        match (self, what) {
            (Self::Command(pattern), Happening::Command { command, .. })
                if !command.contains(pattern.program()) =>
            {
                Fit::No
            }
            (Self::Tool(_) | Self::Skill(_) | Self::AnyEdit, Happening::Command { .. }) => Fit::No,
            _ => Fit::any(Act::all_in(what, checkout).iter().map(|act| self.fit(act))),
        }
    }
}
