//! How likely some words are to hold a correction or a standing instruction.

mod plain;

use serde::Serialize;

use plain::Plain;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Correction,
    Instruction,
    None,
}

/// What came just before the words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation<'a> {
    /// The end of Claude's last reply.
    pub previous: &'a str,
    /// The words were typed while turning a call down.
    pub rejected: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Judgement {
    pub kind: Kind,
    pub score: f64,
    /// The user asked in so many words for this to be kept.
    #[serde(skip)]
    pub requested: bool,
}

impl Judgement {
    pub fn is_candidate(&self) -> bool {
        self.score >= 0.1
    }
}

pub fn judge(words: &str, situation: &Situation) -> Judgement {
    let plain = plain::read(&words.to_lowercase().replace('’', "'"));
    let (kind, score) = match plain {
        Some(Plain::Request) => (Kind::Instruction, 0.95),
        Some(Plain::Rule) => (Kind::Instruction, 0.85),
        Some(Plain::Correction) => (Kind::Correction, 0.85),
        Some(Plain::Harmless) => (Kind::None, 0.0),
        None if situation.rejected => (Kind::Correction, 0.7),
        None if situation.previous.is_empty() => (Kind::None, 0.0),
        None => (Kind::None, 0.1),
    };
    Judgement { kind, score, requested: plain == Some(Plain::Request) }
}
