//! What a release stored still opens whole, and what it answered is still answered.
//!
//! `tests/fixtures/releases/VERSION` holds both. `record.rs` writes it with that release's own programs.

mod answers;
mod record;

use std::fs::{self, File};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::*;

/// Ids are hashes of the project's path, so a fixture is opened where it was written.
const FIXED_FOLDER: &str = "skill-evo-release";

/// The sandbox, and a lock that keeps other tests out of its folder.
fn fixed_sandbox() -> (File, Sandbox) {
    let lock = File::create(format!("/tmp/{FIXED_FOLDER}.lock")).unwrap();
    lock.lock().unwrap();
    let _ = fs::remove_dir_all(format!("/tmp/{FIXED_FOLDER}"));
    let folder = tempfile::Builder::new().prefix(FIXED_FOLDER).rand_bytes(0).tempdir_in("/tmp").unwrap();
    let mut sandbox = Sandbox::inside(folder, "box");
    sandbox.env.insert("TZ", "UTC".into());
    (lock, sandbox)
}

/// Fixtures spell `.claude` as `_claude`, so that no client takes them for this repository's own.
fn restore(sandbox: &Sandbox, release: &Path) {
    let stored = release.join("files");
    for (file, bytes) in tree(&stored) {
        let path = file.strip_prefix(&stored).unwrap().to_str().unwrap();
        sandbox.write(sandbox.root.join(path.replace("_claude", ".claude").trim_end_matches(".txt")), bytes);
    }
    // However old the fixture grows, its trial is still open and no job is due.
    let make_recent = "UPDATE trials SET body = json_set(body, '$.started', unixepoch() * 1000);
        UPDATE jobs SET ran_at = unixepoch() * 1000";
    sandbox.database().execute_batch(make_recent).unwrap();
}

fn first_release() -> (File, Sandbox, Value) {
    let (release, (lock, mut sandbox)) = (fixture("releases/0.1.0"), fixed_sandbox());
    if let Some(programs) = std::env::var_os("RECORD_RELEASE") {
        record::run(&mut sandbox, programs.into(), &release);
    }
    restore(&sandbox, &release);
    let recorded = serde_json::from_str(&sandbox.read(release.join("answers.json"))).unwrap();
    (lock, sandbox.started(), recorded)
}

#[test]
fn the_first_release_opens_whole_and_is_answered_alike() {
    let (_lock, sandbox, recorded) = first_release();
    let differences = answers::differences(&recorded, &answers::gather(&sandbox));
    assert!(differences.is_empty(), "{}", differences.join("\n"));

    assert!(sandbox.events().iter().any(|event| event["text"] == record::SPOOLED_PROMPT));
    assert_eq!(sandbox.session("guarded").decision_on("git push --force"), "deny");
    let is_in_trial = |number: u32| told(sandbox.session(&number.to_string()).start()).contains("vitest run");
    assert!((0..40).any(is_in_trial), "no session was given the rule on trial");

    // The same input has the same id as before, so nothing is stored twice.
    assert_eq!(sandbox.json(&["import", "claude-skill-evo"])["new_events"], 0);
    let waiting = sandbox.list("inbox");
    let tabs = waiting.iter().find(|it| it["title"] == "Use tabs").unwrap();
    assert_eq!(sandbox.draft(record::tabs_draft(&tabs["evidence"][0]["id"])).answer()["id"], tabs["id"]);
    mcp::Mcp::start(sandbox.evo(&["mcp"])).call("check", json!({})).unwrap();
    let fixes = |inbox: &[Value]| -> Vec<Value> {
        inbox.iter().filter(|it| it["reflection"] == "defect").map(|it| it["id"].clone()).collect()
    };
    assert_eq!(fixes(&sandbox.list("inbox")), fixes(&waiting));

    for change in sandbox.list("log") {
        sandbox.cli(&["undo", "--yes", change["id"].as_str().unwrap()]).ok();
    }
    assert_eq!(sandbox.read("CLAUDE.md"), record::INSTRUCTIONS);
}
