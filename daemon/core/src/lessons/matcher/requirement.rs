//! A call as `requires`, `after` and `done` name it, and whether a session has made it.

use std::borrow::{Borrow, Cow};

use globset::GlobSet;

use super::command::CommandPattern;
use super::paths::globs;
use super::{Act, Fit, LOOKBACK, Surroundings, is_tool_named, kind_of_tool};
use crate::lessons::delivery::same_skill;
use crate::model::{Author, Event, Happening};
use crate::text::{pattern, unquoted};

pub enum Requirement {
    Command(CommandPattern),
    /// An MCP tool, or an agent.
    Tool(String),
    Skill(String),
    Read(GlobSet),
    Edit(GlobSet),
    /// A test's output that is saved to a file is none.
    AnyEdit,
}

impl Requirement {
    /// `make test`, `mcp__browser__*`, `Skill(review)`, `Read(DESIGN.md)`, `Edit(docs/)` or `Edit`.
    pub fn new(written: &str) -> Self {
        Self::parse(written).unwrap_or_else(|_| Self::Command(CommandPattern::new(written)))
    }

    /// The error says what to write in its place.
    pub fn parse(written: &str) -> Result<Self, String> {
        let paths = |pattern: &str| globs(&[pattern.into()]).map_err(|error| error.to_string());
        let written = unquoted(written);
        if pattern!(r#"\),? +\w+\(|\A[^"']*, |&&|\|\|| *; "#).is_match(written) {
            return Err(format!(
                "`{written}` is several calls; write a list such as [a, b], any of which will do. For all of them, write a check for each"
            ));
        }
        let called = written.strip_suffix(')').and_then(|it| it.split_once('('));
        Ok(
            match called
                .filter(|(tool, _)| !tool.contains(' '))
                .map(|(tool, inside)| (kind_of_tool(tool), unquoted(inside)))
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
                None if pattern!(r"\A[A-Z]\w+[(\[{]").is_match(written) => {
                    return Err(format!(
                        "`{written}` is no call; write it within round brackets, as in Edit(src/**)"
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
            | (Self::Edit(paths), Act::Edit(path) | Act::IdleEdit(path) | Act::Output(path)) => {
                paths.is_match(path)
            }
            (Self::AnyEdit, Act::Edit(_) | Act::IdleEdit(_)) => true,
            _ => false,
        })
    }

    /// What an act says of whether this is done, if it says anything. A command may run in a container or
    /// beside other targets, as in `make lint client`: to take it for done costs less than to object wrongly.
    fn shown_by(&self, act: &Act) -> Option<Shown> {
        let is_it =
            |command| matches!(self, Self::Command(it) if it.fits(command) || it.is_spread_over(command));
        match act {
            Act::Run(command) if is_it(command) && command.in_background => Some(Shown::Begun),
            Act::Run(command) => is_it(command).then_some(Shown::Done),
            Act::Failure { command, .. } if !is_it(command) => None,
            Act::Failure { is_alone: true, .. } => Some(Shown::Failed),
            Act::Failure { is_last: true, .. } => Some(Shown::FailedOrSkipped),
            Act::Failure { .. } => Some(Shown::Unknown),
            _ => [(Fit::Yes, Shown::Done), (Fit::Unknown, Shown::Unknown)]
                .into_iter()
                .find(|it| it.0 == self.fit(act))
                .map(|it| it.1),
        }
    }

    pub fn is_begun_by(&self, act: &Act) -> bool {
        matches!(self.shown_by(act), Some(Shown::Done | Shown::Begun))
    }

    /// The last run decides. Each act comes with its age, and so does the answer. `may_have_ended` is asked
    /// of a run in the background.
    pub fn last_outcome<A: Borrow<Act>>(
        &self,
        latest_first: impl Iterator<Item = (usize, A)>,
        may_have_ended: impl Fn(usize) -> bool,
    ) -> Option<(Fit, usize)> {
        let mut best = Fit::Yes;
        for (age, act) in latest_first {
            match self.shown_by(act.borrow()) {
                Some(Shown::Done) => return Some((best, age)),
                Some(Shown::Unknown) => return Some((Fit::Unknown, age)),
                Some(Shown::Begun) if may_have_ended(age) => return Some((Fit::Unknown, age)),
                Some(Shown::Failed) => return Some((Fit::No, age)),
                Some(Shown::FailedOrSkipped) => best = Fit::Unknown,
                Some(Shown::Begun) | None => {}
            }
        }
        None
    }

    /// Whether it was done before a call, and still counts. `in_line` is what that call does first.
    pub fn is_met(&self, in_line: &[Act], around: &dyn Surroundings) -> Fit {
        let (earlier, checkout) = (around.earlier(), around.checkout());
        let acts_at = |place: usize| Act::of_event(earlier, place, checkout);
        // An act of the line has the age 0, and those of the latest event the age 1.
        let places = (0..earlier.len()).rev().filter(|place| self.may_be_in(&earlier[*place].what));
        let own = in_line.iter().rev().map(|act| (0, Cow::Borrowed(act)));
        let recorded = places.flat_map(|it| {
            acts_at(it).into_iter().rev().map(move |act| (earlier.len() - it, Cow::Owned(act)))
        });
        let may_have_ended = |age: usize| earlier[earlier.len() - age..].iter().any(tells_of_background);
        let Some((outcome, age)) = self.last_outcome(own.chain(recorded), may_have_ended) else {
            return if earlier.len() < LOOKBACK { Fit::No } else { Fit::Unknown };
        };
        let is_outdated = || {
            let later_acts = |acts: &[Act]| {
                acts.iter().rev().take_while(|act| self.shown_by(act).is_none()).any(Act::changes_the_project)
            };
            later_acts(in_line)
                || (earlier.len() - age..earlier.len()).rev().any(|place| later_acts(&acts_at(place)))
        };
        outcome.and(|| Fit::from(self.outlasts_edits() || !is_outdated()))
    }

    /// Most lines are about other programs, and need no parsing.
    fn may_be_in(&self, what: &Happening) -> bool {
        match (self, what) {
            (Self::Command(pattern), Happening::Command { command, .. }) => {
                command.contains(pattern.program())
            }
            (Self::Tool(_) | Self::Skill(_), Happening::Command { .. }) => false,
            _ => true,
        }
    }
}

#[derive(Clone, Copy)]
enum Shown {
    Done,
    /// In the background.
    Begun,
    Failed,
    FailedOrSkipped,
    Unknown,
}

/// The client has woken Claude with a task's end, or Claude has read a task's output.
fn tells_of_background(event: &Event) -> bool {
    match &event.what {
        Happening::Prompt { author, .. } => *author == Author::Machine,
        Happening::Read { path: text, .. } | Happening::Command { command: text, .. } => {
            text.contains("/tasks/")
        }
        _ => false,
    }
}
