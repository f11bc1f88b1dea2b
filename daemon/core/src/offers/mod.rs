//! When skill-evo may address the user without being asked.

pub mod backoff;
pub mod trigger;
