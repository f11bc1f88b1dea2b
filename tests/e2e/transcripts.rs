//! A live session's transcript, read beside its hooks.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

const SESSION: &str = "9264020f-96cb-464c-9132-da16bb42a63b";

fn log(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join("my_app v1.2").join(format!("{SESSION}.jsonl"))
}

fn append(sandbox: &Sandbox, bytes: impl AsRef<[u8]>) {
    std::fs::create_dir_all(log(sandbox).parent().unwrap()).unwrap();
    std::fs::File::options()
        .create(true)
        .append(true)
        .open(log(sandbox))
        .unwrap()
        .write_all(bytes.as_ref())
        .unwrap();
}

fn hook(sandbox: &Sandbox, event: &str, mut payload: Value) {
    payload["transcript_path"] = json!(log(sandbox));
    sandbox.session(SESSION).send(event, payload);
}

fn prompt_line(sandbox: &Sandbox, turn: &str, text: &str, source: &str) -> String {
    let line = json!({"type": "user", "sessionId": SESSION, "cwd": sandbox.project, "promptId": turn, "promptSource": source,
        "timestamp": jiff::Timestamp::now(), "message": {"content": text}});
    format!("{line}\n")
}

fn said(sandbox: &Sandbox) -> Vec<String> {
    let words = |event: Value| {
        ["text", "feedback", "note"].iter().find_map(|field| event[*field].as_str().map(str::to_owned))
    };
    sandbox.events().into_iter().filter(|event| event["author"] != "machine").filter_map(words).collect()
}

#[test]
fn a_log_read_in_pieces_fills_in_what_hooks_missed_and_doubles_nothing() {
    let (sandbox, whole) = (Sandbox::new(), Sandbox::new());
    let recorded = std::fs::read(fixture("transcripts/interactive_corrections.jsonl")).unwrap();
    hook(&whole, "SessionStart", json!({}));
    append(&whole, &recorded);
    hook(&sandbox, "SessionStart", json!({}));
    hook(
        &sandbox,
        "UserPromptSubmit",
        json!({"prompt": "Install the deps", "prompt_id": "326101b8-7475-4556-862d-e598818dd234"}),
    );
    let rejection = serde_json::from_slice(
        &std::fs::read(fixture("payloads/post_tool_batch.rejected_with_feedback.json")).unwrap(),
    );
    hook(&sandbox, "PostToolBatch", rejection.unwrap());
    for piece in recorded.chunks(1_999) {
        append(&sandbox, piece);
        sandbox.status();
    }
    assert_eq!(sandbox.status()["skipped"], json!({}));
    assert_eq!(
        (sandbox.status()["events"].take(), said(&sandbox).len()),
        (whole.status()["events"].take(), said(&whole).len())
    );
    let typed = [
        "Install the deps",
        "no, use pnpm here",
        "Make a log folder",
        "next time put it under var/",
        "Clean the build",
        "Run the slow tests",
        "Why does this fail?",
        "Reformat the cart",
        "actually use tabs",
        "/deploy staging",
        "Pick a package manager",
        "Build in the background",
        "/evo:skill-evo review",
    ];
    assert_eq!(said(&whole), typed);
    assert_eq!(sandbox.quotes("instruction"), ["next time put it under var/"]);
}

#[test]
fn the_log_says_which_skill_was_in_effect_and_what_each_message_cost() {
    let sandbox = Sandbox::new();
    let recorded = sandbox
        .read(fixture("transcripts/headless_tools.jsonl"))
        .replace("02209f54-a97a-4a27-b65f-c3ea961f48b4", SESSION);
    hook(&sandbox, "SessionStart", json!({}));
    sandbox.cli(&["daemon", "stop"]).ok();
    append(&sandbox, &recorded);
    let deployed = sandbox.events().into_iter().find(|event| event["command"] == "echo deployed").unwrap();
    assert_eq!(deployed["skill"], "deploy");
    let lines = recorded.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let messages: std::collections::HashSet<String> = lines
        .filter(|line| line["type"] == "assistant")
        .map(|line| line["message"]["id"].to_string())
        .collect();
    assert_eq!(sandbox.cli(&["export", "data"]).ok().matches(r#""type":"usage""#).count(), messages.len());
}

#[test]
fn the_log_unmasks_a_scheduled_prompt() {
    let sandbox = Sandbox::new();
    hook(&sandbox, "UserPromptSubmit", json!({"prompt": "never push on Fridays", "prompt_id": "1"}));
    assert_eq!(sandbox.status()["pending_signals"], 1);
    append(&sandbox, prompt_line(&sandbox, "1", "never push on Fridays", "system"));
    assert_eq!((sandbox.status()["pending_signals"].take(), sandbox.events().len()), (json!(0), 1));
}

#[test]
fn a_prompt_queued_in_one_turn_and_logged_in_the_next_is_one() {
    let sandbox = Sandbox::new();
    hook(&sandbox, "UserPromptSubmit", json!({"prompt": "no, use tabs", "prompt_id": "running"}));
    append(&sandbox, prompt_line(&sandbox, "next", "no, use tabs", "typed"));
    sandbox.cli(&["import", "claude-code", log(&sandbox).to_str().unwrap()]).ok();
    assert_eq!(said(&sandbox), ["no, use tabs"]);
}

#[test]
fn the_log_does_not_bring_back_what_was_said_during_a_pause() {
    let sandbox = Sandbox::new();
    hook(&sandbox, "SessionStart", json!({}));
    sandbox.configure("capture.paused = true");
    hook(&sandbox, "UserPromptSubmit", json!({"prompt": "private", "prompt_id": "1"}));
    let line = prompt_line(&sandbox, "1", "private", "typed");
    sandbox.configure("");
    append(&sandbox, line);
    assert_eq!(said(&sandbox), [""; 0]);
}
