//! The product through its real programs. Ignored tests need the client or a release build;
//! `.ci/run` runs them.

mod capture;
mod distribution;
mod faults;
mod import;
mod install;
mod privacy;
mod proposals;
mod real_client;
mod signals;
mod status;
mod support;
mod transcripts;
mod trigger;
mod upgrades;
