//! skill-evo: the daemon, its command line and its MCP server. `docs/architecture.md` has the map.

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
mod measuring;
mod memory;
mod ops;
mod rehearsal;
mod report;
mod server;
mod snapshot;
mod store;
mod topics;
mod watch;

fn main() -> std::process::ExitCode {
    cli::main()
}
