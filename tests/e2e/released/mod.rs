//! What a release stored still opens whole, and what it answered is still answered.
//!
//! `tests/fixtures/releases/NAME` holds both. `record.rs` writes it with that release's own programs.

mod answers;
mod record;
mod update;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skill_evo_hook::version::Version;

use crate::support::lessons::told;
use crate::support::measured::counts;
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

/// Each is named by its version, a `+` and its commit.
pub fn releases() -> Vec<PathBuf> {
    let mut releases: Vec<PathBuf> =
        fixture("releases").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    releases.sort();
    releases
}

#[test]
fn todays_version_is_above_every_release() {
    for release in releases() {
        let name = release.file_name().unwrap().to_str().unwrap();
        let version = Version::parse(name.split_once('+').unwrap().0).unwrap();
        assert!(
            Version::current() > version,
            "users of {name} would be told that they have the latest version"
        );
    }
}

#[test]
fn each_release_opens_whole_and_is_answered_alike() {
    if let Some(programs) = std::env::var_os("RECORD_RELEASE") {
        let (_lock, sandbox) = fixed_sandbox();
        return record::run(sandbox, programs.into());
    }
    releases().iter().for_each(|release| opens_whole(release));
}

fn opens_whole(release: &Path) {
    let (_lock, sandbox) = fixed_sandbox();
    restore(&sandbox, release);
    let sandbox = sandbox.started();
    let recorded: Value = serde_json::from_str(&sandbox.read(release.join("answers.json"))).unwrap();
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

/// Each rule's words, with what its record and its verdict count.
fn counts_of(release: &Path, change: &str) -> Vec<String> {
    let (_lock, sandbox) = fixed_sandbox();
    restore(&sandbox, release);
    sandbox.database().execute_batch(change).unwrap();
    let line = |row: Value| {
        let (record, tally) = (&row["record"], &row["record"]["occasions"]);
        let said = format!("said {}+{}", record["said_before"]["times"], record["said_since"]["times"]);
        let calls = format!("calls {}/{}/{}", tally["kept"], tally["broken"], tally["stopped"]);
        format!("{} {said}, {calls}, {}", row["text"].as_str().unwrap(), counts(&row))
    };
    let checked = sandbox.list("rules").into_iter().filter(|row| !row["record"]["occasions"].is_null());
    checked.map(line).collect()
}

#[test]
fn a_releases_records_are_the_same_once_its_events_or_its_sessions_have_expired() {
    let events =
        "INSERT INTO tallies SELECT session, kind, count(*) FROM events GROUP BY 1, 2; DELETE FROM events;";
    let sessions = "PRAGMA foreign_keys = ON; DELETE FROM sessions;";
    let expected = [
        [
            "Install with pnpm. said 1+0, calls 0/0/0, not enough evidence 8/16 0/0",
            "Do not force-push. said 1+0, calls 0/0/0, never exposed 0/0 0/0",
        ],
        [
            "Install with pnpm. said 1+0, calls 2/2/0, not enough evidence 8/16 1/2",
            "Do not force-push. said 1+0, calls 1/0/1, not enough evidence 0/0 1/1",
        ],
    ];
    for (commit, expected) in ["ec04dae", "8c4e75d"].into_iter().zip(expected) {
        for change in ["", events, sessions] {
            assert_eq!(
                counts_of(&fixture(&format!("releases/0.1.0+{commit}")), change),
                expected,
                "{commit}: {change}"
            );
        }
    }
}

#[test]
fn candidates_and_their_links_carry_over() {
    let (_lock, sandbox) = fixed_sandbox();
    restore(&sandbox, &fixture("releases/0.1.0+8c4e75d"));
    let rules = sandbox.cli(&["rules"]).ok();
    assert_has(
        rules.split("NEWS").nth(1).unwrap().lines().nth(1).unwrap(),
        "You said this twice in the day before. You have said it once since",
    );
    assert_has(sandbox.cli(&["why", "CLAUDE.md:4"]).ok(), "it was not built");
    assert_has(reader::Reader::of(&sandbox).step("results"), "Offer a dark theme (said once");
}
