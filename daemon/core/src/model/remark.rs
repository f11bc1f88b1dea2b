//! What the user has said, and which rule each thing that they said is about.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Conversation, Evidence, RuleId, SignalId, SignalKind, Time};
use crate::text::head_and_tail;

const QUOTE_CHARS: usize = 600;

/// Such as `u12`. It is short because Claude reads one for every prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RemarkId(pub i64);

impl fmt::Display for RemarkId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "u{}", self.0)
    }
}

impl FromStr for RemarkId {
    type Err = ();

    fn from_str(written: &str) -> Result<Self, ()> {
        let digits = written.trim().trim_end_matches('!').strip_prefix('u').ok_or(())?;
        digits.parse().map(Self).map_err(drop)
    }
}

/// One entry of the pass: words of the user's, or a failure with what then worked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// The id that its signal has, or would have.
    pub signal: SignalId,
    pub at: Time,
    pub kind: RemarkKind,
    pub text: String,
    /// The ranker takes it for a correction or an instruction.
    pub is_marked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemarkKind {
    Prompt,
    /// A prompt that follows an interrupt.
    Interruption,
    /// With the call that was turned down, or allowed.
    Rejection(String),
    Approval(String),
    Recovery,
}

impl Remark {
    pub fn is_users_words(&self) -> bool {
        self.kind != RemarkKind::Recovery
    }
}

/// A remark with its place in the record.
#[derive(Clone, Debug)]
pub struct StoredRemark {
    pub id: RemarkId,
    pub remark: Remark,
    /// The client's id for the session.
    pub session: String,
    pub conversation: Conversation,
}

impl StoredRemark {
    pub fn evidence(&self) -> Evidence {
        let Remark { signal, at, text, .. } = &self.remark;
        Evidence {
            id: signal.0.clone(),
            kind: if self.remark.is_users_words() { SignalKind::LowRanked } else { SignalKind::Recovery },
            quote: head_and_tail(text, QUOTE_CHARS).into(),
            at: *at,
            session: self.session.clone(),
            case: None,
        }
    }
}

/// A rule that Claude has found in the user's words, and that is written nowhere yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// It keeps this once it is written.
    pub id: RuleId,
    pub text: String,
    /// Several steps, which belong in a skill or a command.
    pub is_procedure: bool,
    /// It is about the user and not the project, so passes in other projects see it too.
    pub is_personal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Relation {
    /// The remark asks for what the rule says.
    Says,
    /// It takes the rule back.
    Reverses,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub rule: RuleId,
    pub relation: Relation,
    pub remark: StoredRemark,
    /// The identity of the project in which it was said, if that is not the one at hand.
    pub elsewhere: Option<String>,
    pub checkout: String,
}
