//! `status`, on the command line and over HTTP.

use std::net::TcpListener;

use serde_json::Value;

use crate::support::*;

fn get(sandbox: &Sandbox) -> String {
    sandbox.web().raw("GET /status", "Host: localhost:7386", "").1
}

#[test]
fn http_gives_counts_and_no_words_or_paths() {
    let sandbox = Sandbox::new();
    sandbox.correct("no, use pnpm here");
    let response = get(&sandbox);
    let status: Value = serde_json::from_str(&response).unwrap();
    assert_eq!((status["events"].as_u64(), status["pending_signals"].as_u64()), (Some(1), Some(1)));
    assert_eq!(status["daemon"]["version"], env!("CARGO_PKG_VERSION"));
    assert!(status["last_event"].is_string() && status["trigger"] == "idle", "{status}");
    assert_lacks(&response, "pnpm");
    assert_lacks(&response, "shop");
}

#[test]
fn a_busy_port_stops_nothing() {
    let (mut sandbox, taken) = (Sandbox::cold(), TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox.env.insert("SKILL_EVO_PORT", taken.local_addr().unwrap().port().to_string().into());
    sandbox.correct("no, use pnpm here");
    assert_has(get(&sandbox), "\"events\":1");
    assert_has(sandbox.cli(&["doctor"]).out, "free the port");
}

#[test]
fn the_id_that_a_resuming_client_drops_is_no_session() {
    let sandbox = Sandbox::new();
    sandbox.session("real").say("Go on");
    sandbox
        .session("dropped")
        .send("InstructionsLoaded", serde_json::json!({"file_path": sandbox.project.join("CLAUDE.md")}));
    assert_eq!([&sandbox.status()["sessions"], &sandbox.json(&["report"])["totals"]["sessions"]], [1, 1]);
}
