//! What a call is judged in: its checkout, its session so far, and the files and branches as they are.

use super::LOOKBACK;
use crate::model::{Call, Event};
use crate::text::path::resolve;
use crate::text::pattern;

/// Each is asked for only if it decides. Paths begin with `/` or `~`.
pub trait Surroundings {
    fn checkout(&self) -> &str;

    /// The session's events before the call, in the order of time, and `LOOKBACK` at most.
    fn earlier(&self) -> &[Event];

    fn place(&self, path: &str) -> Place {
        Place::by_name(path, self.checkout())
    }

    /// The branch of the repository that holds the path.
    fn branch_at(&self, path: &str, call: &Call) -> Option<String>;

    /// Whether one HEAD is for both folders.
    fn share_a_branch(&self, a: &str, b: &str) -> bool {
        self.place(a).worktree == self.place(b).worktree
    }

    /// What a file holds before the call.
    fn text_of(&self, _path: &str) -> Option<String> {
        None
    }

    /// The session is another project's, so only what is done inside this one counts.
    fn is_visited(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    /// The project's worktree that holds it, if any does.
    pub worktree: Option<String>,
    /// From the root of that, or else as it was given.
    pub path: String,
}

impl Place {
    /// Without a look at the disk, so only worktrees in their usual folders are told.
    pub fn by_name(path: &str, checkout: &str) -> Self {
        let below = path
            .strip_prefix(checkout)
            .filter(|rest| rest.is_empty() || rest.starts_with('/') || checkout.is_empty());
        let Some(below) = below.filter(|_| !path.starts_with(['~', '.']) || checkout.is_empty()) else {
            return Self { worktree: None, path: path.into() };
        };
        let nested = pattern!(r"\A/(?:\.claude/|\.)?worktrees/[^/]+").find(below).map_or(0, |it| it.end());
        Self {
            worktree: Some([checkout, &below[..nested]].concat()),
            path: below[nested..].trim_start_matches('/').into(),
        }
    }

    pub fn is_inside(&self) -> bool {
        self.worktree.is_some()
    }
}

/// `path` as it is reached from the folder where a call begins.
pub fn absolute(start: &str, path: &str) -> String {
    resolve(if path.starts_with('~') { "" } else { start }, path)
}

/// A moment in a session on record.
pub struct Recorded<'a> {
    pub checkout: &'a str,
    pub earlier: &'a [Event],
}

impl Surroundings for Recorded<'_> {
    fn checkout(&self) -> &str {
        self.checkout
    }

    fn earlier(&self) -> &[Event] {
        &self.earlier[self.earlier.len().saturating_sub(LOOKBACK)..]
    }

    fn branch_at(&self, path: &str, call: &Call) -> Option<String> {
        call.branch.clone().filter(|_| self.share_a_branch(path, call.start(self.checkout)))
    }
}
