use serde::{Deserialize, Serialize};

use super::Time;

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

/// One thing that happened, redacted and trimmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: EventId,
    pub at: Time,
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
    },
    Edit {
        path: String,
        preview: String,
        created: bool,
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
    /// The client loaded an instruction file.
    Loaded {
        path: String,
    },
    Rejection {
        tool: String,
        target: String,
        feedback: Option<String>,
    },
    Interrupt,
}

impl Happening {
    pub fn kind(&self) -> &'static str {
        self.into()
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
