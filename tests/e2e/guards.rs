//! A guard holds whatever else the daemon is doing.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::lessons::{LESSONS, told};
use crate::support::*;

fn guarded() -> Sandbox {
    let sandbox = Sandbox::alone().started();
    sandbox.guard("pnpm", "breach: {command: npm install}");
    sandbox
}

/// Until this is dropped, the daemon's next write waits, and every other write waits behind that one.
struct BusyWriter(rusqlite::Connection, std::process::Child);

impl BusyWriter {
    fn start(sandbox: &Sandbox) -> Self {
        let database = sandbox.database();
        database.execute_batch("BEGIN IMMEDIATE").unwrap();
        let waiting = sandbox.evo(&["status"]).stdout(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(300));
        Self(database, waiting)
    }
}

impl Drop for BusyWriter {
    fn drop(&mut self) {
        self.0.execute_batch("COMMIT").unwrap();
        self.1.wait().unwrap();
    }
}

#[test]
fn while_the_writer_is_busy_hooks_are_answered_and_nothing_is_lost() {
    let sandbox = guarded();
    sandbox.guard("e2e", "breach: {command: git push, requires: make e2e}");
    sandbox.teach("sql", "when: {paths: '*.sql'}", "Never edit an applied migration.");
    sandbox.cli(&["waive", "pnpm"]).ok();
    let session = sandbox.session("one");
    let read = || told(session.about_to("Read", json!({"file_path": sandbox.project.join("1.sql")})));

    let busy = BusyWriter::start(&sandbox);
    assert_has(told(session.start()), "The rule about pnpm");
    assert_eq!([session.decision_on("npm install"), session.decision_on("npm install")], ["", "deny"]);
    assert_eq!(session.decision_on("git push"), "deny");
    session.ran("make e2e", "ok");
    assert_eq!(session.decision_on("git push"), "");
    assert_eq!([read().contains("migration"), read().contains("migration")], [true, false]);
    assert_eq!(fs::read_dir(sandbox.data.join("spool")).unwrap().count(), 2);
    drop(busy);

    let mut kinds: Vec<String> =
        sandbox.events().iter().map(|it| it["kind"].as_str().unwrap().into()).collect();
    kinds.sort();
    assert_eq!(kinds, ["breach", "breach", "command", "session_start", "waived"]);
    assert_eq!((read(), session.decision_on("npm install")), ("".into(), "deny".into()));
    assert_eq!(sandbox.status()["skipped"], json!({}));
}

#[test]
fn guards_hold_in_many_worktrees_of_a_large_project() {
    let sandbox = guarded();
    for number in 0..500 {
        sandbox.write(
            format!("{LESSONS}/n{number}.md"),
            format!("---\nwhen: {{paths: 'p{number}/**'}}\n---\nRule {number}."),
        );
    }
    for number in 0..300 {
        sandbox.write(
            format!(".claude/skills/s{number}/SKILL.md"),
            format!("---\ndescription: Job {number}\n---\nDo it."),
        );
    }
    sandbox.commit("first");
    let worktrees: Vec<_> = (0..8).map(|number| sandbox.root.join(format!("tree{number}"))).collect();
    for (number, folder) in worktrees.iter().enumerate() {
        sandbox.git(&["worktree", "add", folder.to_str().unwrap()]);
        // The project is another one now that it is a repository, so its guard is accepted anew.
        if number == 0 {
            sandbox.cli(&["accept", "--yes", &sandbox.proposed("rule pnpm deny")]).ok();
        }
    }
    for folder in worktrees.iter().cycle().take(40) {
        let session = sandbox.session(folder.to_str().unwrap()).at(folder);
        assert_eq!(session.decision_on("npm install"), "deny", "in {}", folder.display());
    }
}

#[test]
fn a_lesson_past_a_limit_is_refused_by_line_and_harms_no_other() {
    let sandbox = guarded();
    let other = sandbox.root.join("other");
    let nested = format!("---\nwhen: always\nbreach: {}\n---\nDeep.\n", "[".repeat(25_000));
    for folder in [&other, &sandbox.project] {
        sandbox.write(folder.join(LESSONS).join("deep.md"), &nested);
    }
    sandbox.session("elsewhere").at(&other).start();
    assert_eq!(sandbox.session("here").decision_on("npm install"), "deny");
    assert_has(sandbox.cli(&["status"]).ok(), "deep.md:3: brackets are nested more than 64 deep");
    assert!(sandbox.findings().iter().any(|it| it["rule"] == "malformed-lesson" && it["line"] == 3));
}

#[test]
fn a_call_that_went_unchecked_is_counted_where_there_is_a_guard() {
    let sandbox = guarded();
    let (daemon, unguarded) = (sandbox.pid(), sandbox.home.clone());
    signal_process(daemon, Signal::STOP);
    assert_eq!(sandbox.session("a").decision_on("npm install"), "");
    sandbox.session("b").at(unguarded).decision_on("npm install");
    signal_process(daemon, Signal::CONT);

    assert_eq!(sandbox.status()["skipped"]["unchecked_guard"], 1);
    for command in ["status", "doctor"] {
        assert_has(sandbox.cli(&[command]).out, "1 tool call could not be checked in time");
    }
}
