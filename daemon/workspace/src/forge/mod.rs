//! Setting a project up. Claude writes; this surveys, verifies, and writes the few facts that need no model.

pub mod drafted;
pub mod facts;
pub mod opportunities;
