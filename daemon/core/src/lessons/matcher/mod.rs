//! Whether a call fits a lesson's `breach` or `instead`. Live calls, replays and measuring all ask here.

mod act;
mod alternative;
mod branch;
#[cfg(test)]
mod cases;
mod command;
mod flaws;
mod moment;
mod paths;
mod requirement;
mod surroundings;
mod text;
mod turn;

pub use act::Act;
pub use flaws::flaw;
pub use moment::{Due, Moment};
pub use paths::{globs, spelled_out};
pub use surroundings::{Place, Recorded, Surroundings, absolute};
pub use turn::{Turn, Turns, asks_the_user};

use alternative::Alternative;

use crate::model::{Call, Lesson, Matcher, Words};

/// How many of a session's events `requires` looks back over.
pub const LOOKBACK: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// What would decide is not on record.
    Unknown,
    Yes,
}

impl Fit {
    fn and(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::No { self } else { self.min(other()) }
    }

    fn any(fits: impl Iterator<Item = Self>) -> Self {
        fits.max().unwrap_or(Self::No)
    }
}

impl std::ops::Not for Fit {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Fit {
    fn from(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

pub struct CompiledMatcher(Vec<Alternative>);

impl CompiledMatcher {
    pub fn new(matcher: &Matcher) -> Self {
        Self(matcher.alternatives().into_iter().map(Alternative::new).collect())
    }

    /// What a lesson gives as the way to keep it is no breach, though a runner would make it one.
    pub fn of_breach(lesson: &Lesson) -> Option<Self> {
        let instead = lesson.instead.iter().flat_map(Matcher::alternatives).flat_map(|it| it.command.iter());
        let kept = instead.chain(lesson.examples.keeps.iter());
        let runners: Vec<String> = kept.filter_map(|it| command::CommandPattern::new(it).runner()).collect();
        let breach = lesson.breach.as_ref()?;
        let sparing = |keys: &Matcher| Alternative::new(keys).sparing(Words(runners.clone()));
        Some(Self(breach.alternatives().into_iter().map(sparing).collect()))
    }

    pub fn fit(&self, call: &Call, around: &dyn Surroundings) -> Fit {
        Fit::any(self.0.iter().map(|alternative| alternative.fit(call, around)))
    }

    /// Those of its checks on finishing that ask for a call after an edit.
    pub fn moments(&self) -> impl Iterator<Item = &Moment> {
        self.0.iter().filter_map(Alternative::chore)
    }

    /// For a call that belongs to no session.
    pub fn fits_alone(&self, call: &Call, checkout: &str) -> bool {
        self.fit(call, &Recorded { checkout, earlier: &[] }) == Fit::Yes
    }

    /// Whether sessions of every release hold the calls that it is about. Older ones lack MCP tools.
    pub fn can_be_measured(&self) -> bool {
        self.0.iter().all(Alternative::can_be_measured)
    }

    /// The line of the call's text that made it fit.
    pub fn telling_line(&self, call: &Call) -> Option<String> {
        let text = call.line.as_deref().map_or_else(|| call.added_text(), Into::into);
        self.0.iter().find_map(|alternative| alternative.text.telling_line(&text)).map(Into::into)
    }
}

/// To a rule, `Edit` is all tools that write a file, `Read` all that show one, and `Bash` all that run a line.
pub fn kind_of_tool(tool: &str) -> &str {
    let kinds = [
        ("Write", "Edit"),
        ("MultiEdit", "Edit"),
        ("NotebookEdit", "Edit"),
        ("Grep", "Read"),
        ("Monitor", "Bash"),
        ("PowerShell", "Bash"),
    ];
    kinds.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(tool)).map_or(tool, |(_, kind)| kind)
}

/// A `*` stands for any part of a name, and an MCP server's name for all of its tools.
fn is_tool_named(wanted: &str, name: &str) -> bool {
    let is_its_server =
        wanted.starts_with("mcp__") && name.strip_prefix(wanted).is_some_and(|it| it.starts_with("__"));
    let fits_around_star = |(start, end): (&str, &str)| {
        name != Call::FINISHING && name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
    };
    [name, kind_of_tool(name)].iter().any(|it| wanted.eq_ignore_ascii_case(it))
        || is_its_server
        || wanted.split_once('*').is_some_and(fits_around_star)
}
