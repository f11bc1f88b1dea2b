//! What must not be stored: secrets, and what the user has asked to have forgotten.

pub mod credentials;
pub mod formats;
pub mod redact;
mod sentences;
mod shape;
pub mod stored;
mod suspects;
pub mod tombstone;
