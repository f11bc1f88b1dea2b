//! The pass: Claude reads all that the user has said, and links it to rules. The counting is done here.

pub mod page;
pub mod recap;
pub mod remarks;
pub mod repeats;
pub mod results;
mod shorten;
pub mod topics;
pub mod turns;
