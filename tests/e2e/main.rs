//! The product through its real programs. Ignored tests need the client or a release build;
//! `.ci/run` runs them.

mod audits;
mod capture;
mod check;
mod distribution;
mod faults;
mod forge;
mod import;
mod install;
mod privacy;
mod proposals;
mod real_client;
mod signals;
mod stale;
mod status;
mod support;
mod transcripts;
mod trigger;
mod upgrades;
