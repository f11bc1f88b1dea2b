//! What must not be stored: secrets, and what the user has asked to have forgotten.

pub mod redact;
pub mod tombstone;
