//! What a command does with branches.

use super::arguments::Arguments;
use super::{SimpleCommand, is_among};

/// Git's commands that leave HEAD on its branch. Any other may be an alias.
const STAYING: &str = "add am apply blame cherry-pick clean commit config describe diff fetch grep log ls-files \
    ls-remote merge merge-base mv notes pull push reflog remote reset restore rev-list rev-parse revert rm shortlog \
    show status submodule tag worktree";

#[derive(Debug, PartialEq)]
pub enum Switch<'c> {
    To(&'c str),
    /// If the name is a branch's. It may be a file's or a commit's.
    Perhaps(&'c str),
    Unknown,
}

#[derive(Debug, PartialEq)]
pub enum Destination<'c> {
    Branch(&'c str),
    /// The one that is checked out.
    Current,
    Every,
    Unknown,
}

impl SimpleCommand {
    /// `None` if it leaves the checkout on its branch.
    pub fn switch(&self) -> Option<Switch<'_>> {
        let arguments = Arguments::of(self.words());
        if self.program() != "git" {
            let is_wrapper_of_git = is_among(self.program(), "gt jj hub git-town");
            return (!self.is_routine()
                && (is_wrapper_of_git || self.words().iter().any(|word| speaks_of_switching(word))))
            .then_some(Switch::Unknown);
        }
        let made =
            ["-b", "-c", "--orphan"].into_iter().find_map(|option| arguments.value_after_subcommand(option));
        let has_paths =
            self.arguments().split(|word| word == "--").nth(1).is_some_and(|paths| !paths.is_empty());
        let switch = match arguments.operands[..] {
            ["checkout" | "switch", ..] if let Some(name) = made => Switch::To(name),
            ["checkout", ..] if has_paths || arguments.operands.len() != 2 => {
                return arguments.has("--detach").then_some(Switch::Unknown);
            }
            ["checkout", "."] => return None,
            ["checkout" | "switch", name]
                if name == "-" || arguments.has("--detach") || arguments.has("--track") =>
            {
                Switch::Unknown
            }
            ["switch", name] => Switch::To(name),
            ["checkout", name] => Switch::Perhaps(name),
            ["branch", ..] if !arguments.has("-m") => return None,
            ["stash", ..] if arguments.operands.get(1) != Some(&"branch") => return None,
            ["rebase", _] | [] => return None,
            [subcommand, ..] if is_among(subcommand, STAYING) => return None,
            _ => Switch::Unknown,
        };
        let is_certain =
            !self.is_conditional && arguments.operands.iter().chain(&made).all(|word| self.knows(word));
        Some(if is_certain { switch } else { Switch::Unknown })
    }

    pub fn makes_a_checkout(&self) -> bool {
        self.arguments().iter().any(|word| ["worktree", "clone", "init"].contains(&word.as_str()))
    }

    /// `None` unless it is `git push`.
    pub fn destinations(&self) -> Option<Vec<Destination<'_>>> {
        let arguments = Some(self).filter(|it| it.program() == "git").map(|it| Arguments::of(it.words()))?;
        let refspecs = arguments.operands.strip_prefix(&["push"])?.get(1..).unwrap_or_default();
        let destination = |(place, name): (usize, &&'_ str)| match *name {
            _ if *name == "tag" || refspecs[..place].last() == Some(&"tag") => None,
            "HEAD" | "@" | "$(git branch --show-current)" | "$(git rev-parse --abbrev-ref HEAD)" => {
                Some(Destination::Current)
            }
            _ if name.is_empty() || name.contains(['*', '$', '`']) => Some(Destination::Unknown),
            _ if name.starts_with("refs/") => None,
            _ => Some(Destination::Branch(arguments.operands[place + 2])),
        };
        Some(match refspecs {
            _ if arguments.has("--all") || arguments.has("--mirror") => vec![Destination::Every],
            [] if self.may_have_more_words => vec![Destination::Unknown],
            [] if arguments.has("--tags") => Vec::new(),
            [] => vec![Destination::Current],
            _ => refspecs.iter().enumerate().filter_map(destination).collect(),
        })
    }
}

/// As in `gh pr checkout`, `gh issue develop` or `./new-branch.sh`.
fn speaks_of_switching(word: &str) -> bool {
    !word.contains(' ')
        && (word == "co" || ["checkout", "switch", "branch", "develop"].iter().any(|it| word.contains(it)))
}
