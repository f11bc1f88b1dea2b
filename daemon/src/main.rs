//! skill-evo: the daemon, its command line and its MCP server. `docs/architecture.md` has the map.

mod agents;
mod analysis;
mod cli;
mod config;
mod engine;
mod findings;
mod hook;
mod html;
mod http;
mod inbox;
mod ingest;
mod install;
mod jobs;
mod log;
#[cfg(test)]
mod manual;
mod mcp;
mod memory;
mod ops;
mod rehearsal;
mod report;
mod rules;
mod schedule;
mod server;
mod snapshot;
mod store;
mod watch;

fn main() -> std::process::ExitCode {
    cli::main()
}
