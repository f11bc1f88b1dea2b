//! The product through its real programs. Ignored tests need the client or a release build;
//! `.ci/run` runs them.

mod audits;
mod capture;
mod check;
mod delivery;
mod distribution;
mod faults;
mod forge;
mod gate;
mod import;
mod install;
mod ladder;
mod moving;
mod patterns;
mod privacy;
mod proposals;
mod real_client;
mod signals;
mod skills;
mod stale;
mod status;
mod support;
mod transcripts;
mod trials;
mod trigger;
mod upgrades;
mod verdicts;
