//! A change that waits for the user's yes, with its evidence.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Lesson, Signal, SignalKind, Time};

super::text_id!(ProposalId);

/// A set of small file edits with its evidence. Once accepted, it is a change with the same id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: ProposalId,
    pub title: String,
    pub created_at: Time,
    #[serde(default)]
    pub by: Proposer,
    pub evidence: Vec<Evidence>,
    pub edits: Vec<Edit>,
    /// The rule that the edits add or reword, if there is one. It gets a file unless it is plain.
    pub lesson: Option<Lesson>,
    #[serde(default)]
    pub reflection: Reflection,
    /// What the daemon has worked out for the user to see: a replay on history, a cost.
    #[serde(default)]
    pub notes: Vec<String>,
    /// How long a trial of it would take, if one is on offer.
    #[serde(default)]
    pub trial_days: Option<u32>,
}

impl Proposal {
    /// How many sessions its evidence comes from.
    pub fn sessions(&self) -> usize {
        self.evidence
            .iter()
            .map(|it| &it.session)
            .filter(|session| !session.is_empty())
            .collect::<HashSet<_>>()
            .len()
    }

    /// The id comes from `name`, so that the same proposal made twice is one.
    pub fn new(
        name: &str,
        by: Proposer,
        title: String,
        evidence: Vec<Evidence>,
        edits: Vec<Edit>,
        created_at: Time,
    ) -> Self {
        let id = ProposalId(crate::text::short_id('p', &[name]));
        Self {
            id,
            title,
            created_at,
            by,
            evidence,
            edits,
            lesson: None,
            reflection: Reflection::default(),
            notes: Vec::new(),
            trial_days: None,
        }
    }
}

/// What a change does to the instructions.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reflection {
    #[default]
    Discovery,
    Optimization,
    Defect,
    Lapse,
    NeverLoaded,
    Supersession,
}

impl Evidence {
    pub fn of(signal: Signal, session: String) -> Self {
        Self { id: signal.id.0, kind: signal.kind, quote: signal.quote, at: signal.at, session, case: None }
    }

    /// Something that is so now, and belongs to no session.
    pub fn observed(id: &str, kind: SignalKind, quote: String, at: Time) -> Self {
        Self { id: id.into(), kind, quote, at, session: String::new(), case: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proposer {
    /// Claude or a script, through `propose`.
    #[default]
    Caller,
    /// The fix of a finding, which is withdrawn when this checkout no longer has it.
    Check {
        checkout: std::path::PathBuf,
    },
    Forge,
    /// Changes no file: accepting lets a lesson that is already there ask or deny.
    Guard {
        checkout: std::path::PathBuf,
        lesson: String,
        hash: String,
    },
    /// Stricter enforcement of a rule that keeps being broken.
    #[serde(rename = "ladder")]
    Escalation,
    Import,
    /// A command, from what recurs in good runs.
    Pattern,
    /// A lesson that helped in other projects.
    Transfer,
    /// Accepting it takes back a change that seems to do harm.
    Undo {
        change: ProposalId,
    },
}

impl ProposalId {
    /// Two clones may get the same proposal, and each decides on its own.
    pub fn in_project(&self, project: impl std::fmt::Display) -> Self {
        Self(crate::text::short_id('p', &[&project.to_string(), &self.0]))
    }

    /// For the same edits made a second time.
    pub fn successor(&self) -> Self {
        Self(crate::text::short_id('p', &[&self.0]))
    }

    /// The id of the proposal that would undo this change.
    pub fn undoing(&self) -> Self {
        Self(crate::text::short_id('p', &["undo", &self.0]))
    }
}

/// A copy of what was cited, which stays with the change after the signal has expired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub id: String,
    pub kind: SignalKind,
    pub quote: String,
    pub at: Time,
    /// The client's id for the session.
    pub session: String,
    /// The call that it was about, which later revisions of the lesson are held against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<super::Happening>,
}

/// Paths are relative to the checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Edit {
    Create {
        path: String,
        text: String,
    },
    Replace {
        path: String,
        old: String,
        new: String,
    },
    Delete {
        path: String,
        version: String,
    },
    /// Lines for the end of a section, or of the file. It applies whatever else has been added since.
    Add {
        path: String,
        under: Option<String>,
        text: String,
    },
    /// A section, as it then is, goes to another file. With `paths`, that is a rules file for those.
    Move {
        path: String,
        section: String,
        to: String,
        paths: Vec<String>,
    },
}

impl Edit {
    pub fn path(&self) -> &str {
        let (Self::Create { path, .. }
        | Self::Replace { path, .. }
        | Self::Delete { path, .. }
        | Self::Add { path, .. }
        | Self::Move { path, .. }) = self;
        path
    }
}
