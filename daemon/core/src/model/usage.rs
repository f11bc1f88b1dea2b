//! Token usage.

use super::Time;

/// What one of the model's messages cost. Only transcripts say.
#[derive(Clone, Debug, PartialEq)]
pub struct Usage {
    /// A hash of the message's id.
    pub key: [u8; 16],
    pub at: Time,
    pub skill: Option<String>,
    pub tokens: Tokens,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub input: u32,
    pub output: u32,
    pub cache_read: u32,
    pub cache_write: u32,
}
