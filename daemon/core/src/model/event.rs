//! One thing that happened in a session.

use serde::{Deserialize, Serialize};

use super::{TextChange, Time};

/// How much of a reply's end is kept.
pub const REPLY_CHARS: usize = 500;

/// What the user types in answer to this is on record as a note on its approval.
pub const QUESTION_TOOL: &str = "AskUserQuestion";

/// The hash of an event's natural key, the same whoever saw the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId {
    pub key: [u8; 16],
    /// Counts equal prompts within one turn.
    pub occurrence: u32,
}

impl std::fmt::Display for EventId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:032x}.{}", u128::from_be_bytes(self.key), self.occurrence)
    }
}

impl EventId {
    /// The short form by which a proposal cites the event.
    pub fn citation(&self) -> String {
        format!("e-{}", &self.to_string()[..12])
    }
}

/// One thing that happened, redacted and trimmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: EventId,
    pub at: Time,
    /// The skill that was in effect, as the transcript tells.
    pub skill: Option<String>,
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Happening {
    SessionStart {
        source: SessionSource,
    },
    SessionEnd {
        reason: String,
    },
    Prompt {
        text: String,
        author: Author,
        /// Kept apart from `text`, because it is not the user's words.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pasted: Option<String>,
    },
    /// Claude scheduled a prompt, which will arrive looking like a typed one.
    Scheduled {
        text: String,
    },
    Reply {
        end: String,
    },
    Command {
        command: String,
        output: String,
        outcome: Outcome,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        symptom: Option<Symptom>,
        /// A line of the output that calls something deprecated.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        deprecation: Option<String>,
        /// Kept for commands of git, which a lesson may allow on some branches only.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        branch: Option<String>,
        /// It was only begun, and its outcome is that of the beginning.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        in_background: bool,
    },
    Edit {
        path: String,
        preview: String,
        created: bool,
        /// Known where the edit names the text that it replaces.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        change: Option<TextChange>,
        outcome: Outcome,
    },
    Read {
        path: String,
        outcome: Outcome,
    },
    Fetch {
        host: String,
        outcome: Outcome,
    },
    Skill {
        name: String,
        by: Invoker,
        outcome: Outcome,
    },
    /// An MCP tool was called, or an agent, which is named `Agent(NAME)`. The input is not kept.
    Tool {
        name: String,
    },
    /// The user let a call through that fitted a lesson's `breach`.
    Waived {
        lesson: String,
        target: String,
        /// The id of the call's own event.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<String>,
    },
    /// The client loaded an instruction file.
    Loaded {
        path: String,
    },
    Rejection {
        tool: String,
        target: String,
        feedback: Option<String>,
    },
    /// The user allowed a call, and added some words.
    Approval {
        tool: String,
        target: String,
        note: String,
    },
    Interrupt,
    /// The user changed a file that Claude had written. At 0 percent, they changed it back.
    UserEdit {
        path: String,
        percent: u8,
        diff: String,
    },
    /// A call fitted a lesson's `breach`.
    Breach {
        lesson: String,
        target: String,
        /// The id that the call's own event has, or would have had.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<String>,
        /// It was denied, or put to the user.
        caught: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        asked: bool,
        /// What matched lies beyond the part of an edit that is kept, so no earlier session could show it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_past_preview: bool,
    },
    /// The moments of these lessons came, for the first time in the turn.
    Due {
        lessons: Vec<String>,
    },
    /// Claude was finishing, and was given these to settle first.
    SentBack {
        items: Vec<ListItem>,
    },
    /// Someone other than Claude had pushed this branch.
    Pushed {
        branch: String,
    },
    /// Claude was told that this skill may fit the last prompt.
    Hint {
        skill: String,
    },
    Toolchain {
        added: Vec<String>,
        removed: Vec<String>,
    },
}

/// One rule on the list with which Claude is sent back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListItem {
    pub lesson: String,
    /// The file or the call after which it fell due. Absent for a check that was broken.
    pub cue: Option<String>,
}

/// A failure as a command's output shows it, whatever the exit code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symptom {
    pub trouble: Trouble,
    pub line: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    /// The command was wrong: its tool, a flag, a path or the folder.
    Invocation,
    /// It ran, and found the code wanting.
    Work,
    Other,
}

impl Happening {
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    /// Only git's commands keep it.
    pub fn note_branch(&mut self, name: impl FnOnce() -> Option<String>) {
        if let Self::Command { command, branch: branch @ None, .. } = self
            && command.contains("git ")
        {
            *branch = name();
        }
    }

    pub fn typed_prompt(&self) -> Option<&str> {
        match self {
            Self::Prompt { text, author: Author::User, .. } => Some(text),
            _ => None,
        }
    }

    /// What the user typed: as a prompt, or while turning a call down or allowing it.
    pub fn users_words(&self) -> Option<&str> {
        match self {
            Self::Prompt { text, author: Author::User, .. } => Some(text),
            Self::Rejection { feedback, .. } => feedback.as_deref(),
            Self::Approval { note, .. } => Some(note),
            _ => None,
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self, Self::Command { symptom: Some(_), .. })
            || self.outcome().is_some_and(|it| *it != Outcome::Ok)
    }

    /// The outcome, if this is a tool call.
    pub fn outcome(&self) -> Option<&Outcome> {
        match self {
            Self::Command { outcome, .. }
            | Self::Edit { outcome, .. }
            | Self::Read { outcome, .. }
            | Self::Fetch { outcome, .. }
            | Self::Skill { outcome, .. } => Some(outcome),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Failed {
        /// An exit code or an HTTP status.
        code: Option<i32>,
        /// Empty for a command, whose output has it.
        error: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    User,
    Machine,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Invoker {
    User,
    Model,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionSource {
    Clear,
    Resume,
    Fork,
    Compact,
    #[default]
    #[serde(other)]
    Startup,
}

impl SessionSource {
    pub fn is_new_session(self) -> bool {
        matches!(self, Self::Startup | Self::Clear)
    }
}
