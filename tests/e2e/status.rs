//! `status`, on the command line and over HTTP.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::Value;

use crate::support::*;

fn get(sandbox: &Sandbox, headers: &str) -> String {
    let url = sandbox.status()["daemon"]["url"].as_str().unwrap().to_owned();
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
    let mut stream = TcpStream::connect(&url["http://".len()..]).unwrap();
    write!(stream, "GET /status HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn http_gives_counts_and_no_words_or_paths() {
    let sandbox = Sandbox::new();
    sandbox.correct("no, use pnpm here");
    let response = get(&sandbox, "Host: localhost:7386");
    let status: Value = serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
    assert_eq!((status["events"].as_u64(), status["pending_signals"].as_u64()), (Some(1), Some(1)));
    assert_eq!(status["daemon"]["version"], env!("CARGO_PKG_VERSION"));
    assert!(status["last_event"].is_string() && status["trigger"] == "idle", "{status}");
    assert_lacks(&response, "pnpm");
    assert_lacks(&response, "shop");
}

#[test]
fn a_web_page_is_refused() {
    let sandbox = Sandbox::new();
    for headers in ["Host: localhost.example.com", "Host: localhost\r\nOrigin: https://example.com"] {
        assert!(get(&sandbox, headers).starts_with("HTTP/1.1 403"), "{headers}");
    }
}

#[test]
fn a_busy_port_stops_nothing() {
    let (mut sandbox, taken) = (Sandbox::cold(), TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox.env.insert("SKILL_EVO_PORT", taken.local_addr().unwrap().port().to_string().into());
    sandbox.correct("no, use pnpm here");
    assert_has(get(&sandbox, "Host: localhost"), "\"events\":1");
    assert_has(sandbox.cli(&["doctor"]).out, "free the port");
}
