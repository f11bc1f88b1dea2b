//! The headline: how often the user had to ask for their rules, before those were written and since.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::text::{counted, times};

/// Over the rules that were asked for before they were written, and have had a reviewed session since.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Repetition {
    pub rules: usize,
    pub before: Rate,
    pub since: Rate,
}

/// Rules are written on different days, so each has its own number of sessions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    /// The sum of each rule's own rate.
    pub per_session: f64,
    pub times: usize,
    pub fewest_sessions: u32,
    pub most_sessions: u32,
}

impl Repetition {
    pub fn of<'r>(records: impl Iterator<Item = &'r Record>) -> Option<Self> {
        let is_comparable = |it: &&Record| {
            it.said_before.times > 0
                && it.sessions_before > 0
                && it.reviewed_sessions > 0
                && it.taken_back.is_none()
        };
        let records: Vec<&Record> = records.filter(is_comparable).collect();
        Some(Self {
            rules: records.len(),
            before: Rate::of(records.iter().map(|it| (it.said_before.times, it.sessions_before)).collect())?,
            since: Rate::of(records.iter().map(|it| (it.said_since.times, it.reviewed_sessions)).collect())?,
        })
    }

    pub fn in_words(&self) -> String {
        format!(
            "You asked for {} {:.2} times a session before {} written ({}), and {:.2} times since ({}). That is no controlled comparison.",
            counted(self.rules, "rule"),
            self.before.per_session,
            if self.rules == 1 { "it was" } else { "they were" },
            self.before.basis(),
            self.since.per_session,
            self.since.basis()
        )
    }
}

impl Rate {
    /// From each rule's times and sessions.
    fn of(rules: Vec<(usize, u32)>) -> Option<Self> {
        let sessions = || rules.iter().map(|(_, sessions)| *sessions);
        Some(Self {
            per_session: rules.iter().map(|(times, sessions)| *times as f64 / f64::from(*sessions)).sum(),
            times: rules.iter().map(|(times, _)| times).sum(),
            fewest_sessions: sessions().min()?,
            most_sessions: sessions().max()?,
        })
    }

    fn basis(&self) -> String {
        let from = if self.fewest_sessions < self.most_sessions {
            format!("{} to ", self.fewest_sessions)
        } else {
            String::new()
        };
        format!("{} in {from}{}", times(self.times), counted(self.most_sessions, "reviewed session"))
    }
}
