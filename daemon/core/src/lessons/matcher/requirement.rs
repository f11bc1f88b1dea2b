//! What `requires` names, and whether a session has done it.

use super::Fit;
use crate::text::is_cut;
use globset::GlobSet;

use super::command::CommandPattern;
use super::is_tool_named;
use super::paths::{globs, locate};
use crate::lessons::delivery::same_skill;
use crate::model::{Call, Happening, Outcome};
use crate::text::path::relative;
use crate::text::shell::SimpleCommand;

pub enum Requirement {
    Command(CommandPattern),
    /// An MCP tool.
    Tool(String),
    Skill(String),
    Read(GlobSet),
    Edit(GlobSet),
}

impl Requirement {
    /// `make test`, `mcp__browser__*`, `Skill(review)`, `Read(DESIGN.md)` or `Edit(docs/)`.
    pub fn new(written: &str) -> Self {
        let paths = |pattern: &str| globs(&[pattern.into()]).unwrap_or_default();
        match written.strip_suffix(')').and_then(|it| it.split_once('(')) {
            Some(("Skill", name)) => Self::Skill(name.trim_start_matches('/').into()),
            Some(("Read", pattern)) => Self::Read(paths(pattern)),
            Some(("Edit" | "Write", pattern)) => Self::Edit(paths(pattern)),
            _ if written.starts_with("mcp__") => Self::Tool(written.into()),
            _ => Self::Command(CommandPattern::new(written)),
        }
    }

    /// A run says nothing of code that was edited after it. What was read or written stays so.
    pub fn outlasts_edits(&self) -> bool {
        !matches!(self, Self::Command(_) | Self::Tool(_))
    }

    pub fn is_met_by_command(&self, command: &SimpleCommand, checkout: &str) -> bool {
        let covers = |paths: &GlobSet, files: Vec<&str>| {
            files.into_iter().any(|file| paths.is_match(locate(file, command, checkout)))
        };
        match self {
            Self::Command(pattern) => pattern.fits(command),
            Self::Read(paths) => covers(paths, command.files_read()),
            Self::Edit(paths) => covers(paths, command.files_written()),
            Self::Tool(_) | Self::Skill(_) => false,
        }
    }

    pub fn is_met_by(&self, what: &Happening, checkout: &str) -> Fit {
        // A line whose middle is missing may no longer parse as it ran.
        let may_be_cut_out = matches!((self, what), (Self::Command(pattern), Happening::Command { command, .. })
            if is_cut(command) && pattern.is_mentioned_in(command));
        Fit::from(self.is_shown_by(what, checkout)).max(if may_be_cut_out { Fit::Unknown } else { Fit::No })
    }

    fn is_shown_by(&self, what: &Happening, checkout: &str) -> bool {
        match (self, what) {
            (Self::Tool(wanted), Happening::Tool { name }) => is_tool_named(wanted, name),
            (Self::Skill(wanted), Happening::Skill { name, outcome: Outcome::Ok, .. }) => {
                same_skill(wanted, name)
            }
            (
                Self::Read(paths),
                Happening::Read { path, outcome: Outcome::Ok } | Happening::Loaded { path },
            )
            | (Self::Edit(paths), Happening::Edit { path, outcome: Outcome::Ok, .. }) => {
                paths.is_match(relative(path, checkout))
            }
            (Self::Tool(_) | Self::Skill(_), _) => false,
            (Self::Command(pattern), Happening::Command { command, .. })
                if !command.contains(pattern.program()) =>
            {
                false
            }
            (_, Happening::Command { .. }) if !what.has_failed() => Call::of(what)
                .is_some_and(|call| call.commands().iter().any(|it| self.is_met_by_command(it, checkout))),
            _ => false,
        }
    }
}
