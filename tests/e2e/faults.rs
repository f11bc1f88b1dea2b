//! Faults, each injected into real processes. `Session` checks that every hook exits 0 in silence.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

fn starts(sandbox: &Sandbox) -> usize {
    sandbox.read(sandbox.data.join("daemon.log")).matches(" started").count()
}

fn message(answer: Value) -> String {
    let line = answer["systemMessage"].as_str().unwrap_or_default().to_owned();
    assert_eq!(line.lines().count(), 1, "{answer}");
    line
}

#[test]
fn killing_the_daemon_under_sixteen_sessions_loses_and_doubles_nothing() {
    let (sandbox, sent) = (Sandbox::alone().started(), AtomicUsize::new(0));
    thread::scope(|scope| {
        for number in 0..16 {
            let (session, sent) = (sandbox.session(&number.to_string()), &sent);
            scope.spawn(move || {
                for step in 0..60 {
                    // One turn and one text, so that only the delivery id tells a retry from a repeat.
                    session.send(
                        "UserPromptSubmit",
                        json!({"prompt": "go on", "prompt_id": number.to_string()}),
                    );
                    session.ran(&format!("make {number} {step}"), "ok");
                    sent.fetch_add(2, Ordering::Relaxed);
                }
            });
        }
        for after in [100, 400, 700, 1_000, 1_300] {
            let daemon = sandbox.pid();
            eventually("more is sent", || sent.load(Ordering::Relaxed) >= after);
            signal_process(daemon, Signal::KILL);
            eventually("it has died", || !is_alive(daemon));
        }
    });
    assert_eq!(sandbox.status()["events"], 16 * 120);
    let integrity: String =
        sandbox.database().query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(integrity, "ok");
}

#[test]
fn fifty_cold_hooks_start_one_daemon() {
    let sandbox = Sandbox::alone();
    thread::scope(|scope| {
        for session in (0..50).map(|number| sandbox.session(&number.to_string())) {
            scope.spawn(move || session.say("hello"));
        }
    });
    eventually("a daemon listens", || sandbox.data.join("daemon.sock").exists());
    assert_eq!((sandbox.status()["events"].as_u64(), starts(&sandbox)), (Some(50), 1));
}

#[test]
fn a_frozen_daemon_delays_events_and_is_reported() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.pid();
    signal_process(daemon, Signal::STOP);
    assert_eq!(sandbox.session("a").say("no, use pnpm here"), Value::Null);
    assert_has(message(sandbox.session("b").start()), "the daemon is not answering");
    signal_process(daemon, Signal::CONT);
    assert_eq!(sandbox.status()["events"], 2);
    signal_process(daemon, Signal::STOP);
    sandbox.cli(&["daemon", "stop"]).ok();
    assert!(!is_alive(daemon));
}

fn with_lone_shim() -> Sandbox {
    let mut sandbox = Sandbox::alone();
    fs::copy(sandbox.programs.join("skill-evo-hook"), sandbox.root.join("skill-evo-hook")).unwrap();
    sandbox.programs = sandbox.root.clone();
    sandbox
}

#[test]
fn a_missing_daemon_is_reported_and_its_events_are_kept() {
    let mut sandbox = with_lone_shim();
    sandbox.session("a").say("no, use pnpm here");
    assert_has(message(sandbox.session("b").start()), "cannot run");
    sandbox.programs = Sandbox::cold().programs.clone();
    assert_eq!(sandbox.quotes("correction"), ["no, use pnpm here"]);
}

#[test]
fn a_daemon_that_cannot_start_gets_no_keys_and_no_storm_of_retries() {
    let mut sandbox = with_lone_shim();
    sandbox.env.insert("ANTHROPIC_API_KEY", "made-up".into());
    let (daemon, record) = (sandbox.root.join("skill-evo"), sandbox.home.join("attempts"));
    sandbox.write(&daemon, "#!/bin/sh\necho \"key:$ANTHROPIC_API_KEY\" >>\"$HOME/attempts\"\nexit 1\n");
    fs::set_permissions(daemon, Permissions::from_mode(0o755)).unwrap();
    (0..100).for_each(|_| sandbox.session("a").ran("make", ""));
    assert_has(message(sandbox.session("b").start()), "has not started");
    let attempts = sandbox.read(record);
    assert!((1..=4).contains(&attempts.lines().count()), "{attempts}");
    assert_lacks(attempts, "made-up");
}

#[test]
fn the_spool_is_bounded_and_its_overflow_is_counted() {
    let mut sandbox = with_lone_shim();
    (0..12).for_each(|_| sandbox.session("a").ran("cat big", &"x".repeat(7 << 20)));
    assert_eq!(fs::read_dir(sandbox.data.join("spool")).unwrap().count(), 9);
    sandbox.programs = Sandbox::cold().programs.clone();
    let status = sandbox.status();
    assert_eq!((status["events"].as_u64(), status["skipped"]["spool_overflow"].as_u64()), (Some(9), Some(3)));
    assert_has(message(sandbox.session("b").start()), "3 events found no room");
}

#[test]
fn the_log_is_bounded() {
    let sandbox = Sandbox::cold();
    for file in ["daemon.log", "daemon.log.1"] {
        sandbox.write(sandbox.data.join(file), "x".repeat(1 << 20));
    }
    sandbox.status();
    let logs = tree(&sandbox.data).into_iter().filter(|(file, _)| file.to_string_lossy().contains(".log"));
    assert!(logs.map(|(_, bytes)| bytes.len()).sum::<usize>() < (1 << 20) + 1_000);
}

/// A limit of no bytes a file fails every write, as a full disk does, and needs no privilege.
#[test]
fn a_full_disk_is_reported_and_capture_resumes_after_it() {
    let sandbox = Sandbox::alone().started();
    sandbox.correct("no, use pnpm here");
    sandbox.cli(&["daemon", "stop"]).ok();
    let hook = sandbox.root.join("full-disk");
    sandbox.write(
        &hook,
        format!(
            "#!/bin/sh\ntrap '' XFSZ\nulimit -f 0\nexec '{}/skill-evo-hook'\n",
            sandbox.programs.display()
        ),
    );
    fs::set_permissions(&hook, Permissions::from_mode(0o755)).unwrap();
    assert_eq!(sandbox.session("a").through(&hook).say("hello"), Value::Null);
    assert_has(message(sandbox.session("b").through(&hook).start()), "Events cannot be kept in");
    sandbox.correct("no, use tabs");
    assert_eq!(sandbox.status()["pending_signals"], 2);
}

#[test]
fn an_event_that_the_database_refuses_waits_in_the_spool() {
    let sandbox = Sandbox::new();
    let refuse = "CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT raise(FAIL, 'disk is full'); END";
    sandbox.database().execute_batch(refuse).unwrap();
    sandbox.session("a").say("no, use pnpm here");
    assert_has(message(sandbox.session("b").start()), "disk is full");
    sandbox.database().execute_batch("DROP TRIGGER full").unwrap();
    assert_eq!(sandbox.status()["events"], 2);
}

#[test]
fn a_read_only_folder_is_reported() {
    let sandbox = with_lone_shim();
    fs::create_dir(&sandbox.data).unwrap();
    fs::set_permissions(&sandbox.data, Permissions::from_mode(0o555)).unwrap();
    fs::set_permissions(sandbox.root.parent().unwrap(), Permissions::from_mode(0o755)).unwrap();
    let mut hook = sandbox.shim();
    if rustix::process::geteuid().is_root() {
        hook.uid(65534);
    }
    let answer =
        finish(&mut hook, fs::read(fixture("payloads/session_start.startup.json")).unwrap()).answer();
    assert_has(message(answer), "Permission denied");
}

#[test]
fn a_hook_whose_input_never_ends_still_exits() {
    let sandbox = Sandbox::cold();
    let mut hook = sandbox.shim().stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _held_open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
}

#[test]
fn a_damaged_database_is_set_aside_and_reported() {
    let sandbox = Sandbox::cold();
    sandbox.write(sandbox.data.join("skill-evo.db"), "not a database ".repeat(500));
    assert_has(sandbox.status()["problems"].to_string(), "the database was damaged");
    assert_has(message(sandbox.session("a").start()), "the database was damaged");
    assert_eq!(files_holding(&sandbox.data.join("damaged"), "not a database").len(), 1);
    assert_eq!(sandbox.status()["events"], 1);
}

#[test]
fn an_idle_daemon_leaves() {
    let sandbox = Sandbox::cold();
    sandbox.configure("daemon.idle_hours = 0.0003");
    let daemon = sandbox.pid();
    eventually("it has left", || !is_alive(daemon));
}

#[test]
fn two_client_profiles_run_side_by_side() {
    let [mut personal, mut job] = [Sandbox::cold(), Sandbox::cold()];
    job.env.insert("HOME", personal.home.clone().into());
    job.env.insert("CLAUDE_CONFIG_DIR", personal.home.join("job").into());
    personal.env.remove("SKILL_EVO_HOME");
    job.env.remove("SKILL_EVO_HOME");
    job.correct("no, use pnpm here");
    let daemon = job.pid();
    assert_eq!(personal.status()["events"], 0);
    personal.cli(&["daemon", "stop"]).ok();
    assert_eq!(job.pid(), daemon);
    job.cli(&["daemon", "stop"]).ok();
}
