//! skill-evo: the daemon, its command line and its MCP server. `docs/architecture.md` has the map.

mod advise;
mod cli;
mod config;
mod html;
mod http;
mod install;
mod log;
#[cfg(test)]
mod manual;
mod mcp;
mod observe;
mod ops;
mod report;
mod server;
mod store;

fn main() -> std::process::ExitCode {
    cli::main()
}
