//! skill-evo: the daemon, its command line and its MCP server. `docs/architecture.md` has the map.

mod advise;
mod capture;
mod check;
mod cli;
mod config;
mod evolve;
mod forge;
mod html;
mod http;
mod install;
mod lessons;
mod log;
mod mcp;
mod measure;
mod migrate;
mod model;
mod observe;
mod ops;
mod patterns;
mod project;
mod report;
mod route;
mod server;
mod signals;
mod store;
mod text;

fn main() -> std::process::ExitCode {
    cli::main()
}
