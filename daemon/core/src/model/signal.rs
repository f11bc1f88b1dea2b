//! Something in a session that may be worth learning from.

use serde::{Deserialize, Serialize};

use super::Time;

super::text_id!(SignalId);

/// Something in the events that is worth learning from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    pub id: SignalId,
    pub kind: SignalKind,
    /// From 0 to 1.
    pub score: f64,
    /// The user's words where the kind `is_stated`, and otherwise what was observed.
    pub quote: String,
    /// What led up to it. Never the user's words.
    pub context: String,
    pub at: Time,
    pub events: Vec<String>,
    /// The user said "remember:" or "log this", so sessions open with it until it is reviewed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_note: bool,
}

/// A signal with its place in the record.
#[derive(Clone, Debug)]
pub struct Filed {
    pub signal: Signal,
    /// The client's id for the session.
    pub session: String,
    pub conversation: Conversation,
}

/// The same for a session and its forks, which are not independent evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversation(pub i64);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SignalKind {
    Correction,
    Instruction,
    /// A prompt that ranks too low to be either.
    #[serde(rename = "candidate")]
    #[strum(serialize = "candidate")]
    LowRanked,
    Praise,
    Recovery,
    /// A web site that failed one way and worked another.
    Site,
    UserEdit,
    Toolchain,
    Structure,
    Deprecation,
    /// A rule's check was broken, and did not stop the call.
    Lapse,
    /// A skill fitted a prompt and was not used. The context is its name.
    MissedTrigger,
    Failure,
    Interrupt,
    HotFile,
    FrequentCommand,
    /// A sequence of steps that keeps ending badly.
    Pitfall,
    // No detector yields the rest. They are what else a proposal can cite.
    Event,
    Finding,
    Scan,
}

impl SignalKind {
    /// Whether it counts as pending, and so can set off the trigger.
    pub fn teaches(self) -> bool {
        matches!(self, Self::Correction | Self::Instruction | Self::Recovery | Self::Site | Self::Lapse)
    }

    /// Whether the quote is the user's own words.
    pub fn is_stated(self) -> bool {
        matches!(self, Self::Correction | Self::Instruction | Self::LowRanked | Self::Praise)
    }
}
