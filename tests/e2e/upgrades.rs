//! Two releases on one data folder.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::*;

/// A copy of both programs that takes itself for a later release.
fn newer_release(sandbox: &Sandbox) -> (PathBuf, String) {
    let (folder, ours) = (sandbox.root.join("newer"), env!("CARGO_PKG_VERSION"));
    let newer = format!("9{}", &ours[1..]);
    fs::create_dir(&folder).unwrap();
    let stamp = regex::bytes::Regex::new(&regex::escape(&format!("skill-evo version {ours}"))).unwrap();
    for name in ["skill-evo", "skill-evo-hook"] {
        let program = fs::read(sandbox.programs.join(name)).unwrap();
        fs::copy(sandbox.programs.join(name), folder.join(name)).unwrap();
        fs::write(
            folder.join(name),
            stamp.replace_all(&program, format!("skill-evo version {newer}").as_bytes()),
        )
        .unwrap();
    }
    (folder, newer)
}

fn starts(sandbox: &Sandbox) -> usize {
    sandbox.read(sandbox.data.join("daemon.log")).matches(" started").count()
}

#[test]
fn a_newer_release_takes_over_once_and_is_never_evicted() {
    let sandbox = Sandbox::alone().started();
    let (folder, newer) = newer_release(&sandbox);
    for _ in 0..100 {
        sandbox.session("new").through(folder.join("skill-evo-hook")).ran("make", "");
        sandbox.session("old").ran("make", "");
    }
    eventually("the newer one runs", || starts(&sandbox) == 2);
    let status = sandbox.status();
    assert_eq!((&status["daemon"]["version"], &status["events"]), (&json!(newer), &json!(200)));
    assert_eq!(starts(&sandbox), 2);
}

#[test]
fn a_newer_hook_beside_an_old_daemon_restarts_nothing() {
    let sandbox = Sandbox::alone().started();
    let (folder, _) = newer_release(&sandbox);
    fs::copy(sandbox.programs.join("skill-evo"), folder.join("skill-evo")).unwrap();
    (0..100).for_each(|_| sandbox.session("a").through(folder.join("skill-evo-hook")).ran("make", ""));
    assert_eq!((sandbox.status()["events"].as_u64(), starts(&sandbox)), (Some(100), 1));
}

#[test]
fn a_newer_schema_is_left_untouched() {
    let sandbox = Sandbox::alone().started();
    sandbox.cli(&["daemon", "stop"]).ok();
    sandbox.database().pragma_update(None, "user_version", 999).unwrap();
    let bytes = || fs::read(sandbox.data.join("skill-evo.db")).unwrap();
    let before = bytes();
    assert_has(sandbox.session("a").start().to_string(), "a newer skill-evo wrote it");
    assert_has(sandbox.cli(&["status"]).refused(), "Update skill-evo");
    assert!(bytes() == before);
}

fn schema(sandbox: &Sandbox) -> Vec<String> {
    let database = sandbox.database();
    let mut statements =
        database.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name").unwrap();
    statements.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// Each dump holds two corrections, an accepted change and a waiting proposal, in `/shop`.
#[test]
fn the_database_of_every_schema_opens_whole() {
    let fresh = schema(&Sandbox::new());
    for number in 1..=tree(&repository().join("migrations")).len() {
        let sandbox = Sandbox::cold();
        sandbox.configure("retention = {event_days = 100000, history_days = 100000}");
        let dump = sandbox.read(fixture(&format!("schemas/{number}.sql")));
        sandbox.database().execute_batch(&dump.replace("/shop", sandbox.project.to_str().unwrap())).unwrap();
        assert_eq!(sandbox.events().len(), dump.matches("INSERT INTO events").count());
        assert_eq!(schema(&sandbox), fresh);
        assert_eq!(sandbox.quotes("correction"), ["no, use tabs"]);
        sandbox.write("CLAUDE.md", "- Install with pnpm.\n");
        for (list, decision) in [("log", "undo"), ("inbox", "accept")] {
            sandbox.cli(&[decision, sandbox.list(list)[0]["id"].as_str().unwrap(), "--yes"]).ok();
        }
        assert_eq!(
            sandbox.read("CLAUDE.md") + &sandbox.read(".claude/rules/tabs.md"),
            "- Install with npm.\nUse tabs.\n"
        );
    }
}

#[test]
fn the_manifest_and_the_launchers_carry_the_programs_version() {
    let version = env!("CARGO_PKG_VERSION");
    let text = |file| fs::read_to_string(repository().join("plugin").join(file)).unwrap();
    assert_has(text(".claude-plugin/plugin.json"), &format!("\"version\": \"{version}\""));
    for launcher in ["libexec/hook", "bin/skill-evo"] {
        assert_has(text(launcher), &format!("\nversion={version}\n"));
    }
}
