//! The nouns of skill-evo and all that can be worked out from them.
//!
//! Nothing here reads a file, a database or the clock; `clippy.toml` holds the crate to that.

pub mod instructions;
pub mod lessons;
pub mod measure;
pub mod model;
pub mod offers;
pub mod pass;
pub mod patterns;
pub mod privacy;
pub mod routing;
pub mod rules;
pub mod signals;
pub mod text;
