//! Secrets, settings, and getting rid of data.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

#[test]
fn planted_secrets_are_stored_nowhere() {
    let sandbox = Sandbox::new();
    let (session, body) = (sandbox.session("a"), "Zq8xT3vLm9Kp2Wn7Rb4Yc6Hd1Js5Fg0AeUi9");
    let planted = [
        format!("ghp_{body}"),
        format!("sk-ant-api03-{body}"),
        format!("-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----"),
        format!("postgres://app:{body}@db/shop"),
        format!("--password {body}"),
        format!("STRIPE_SECRET={body}"),
        format!("Authorization: Bearer {body}"),
        format!("{body}@gmail.com"),
        "4242 4242 4242 4242".into(),
    ];
    for secret in &planted {
        session.say(&format!("no, use {secret} here"));
        session.ran(&format!("run {secret}"), secret);
        session.failed("deploy", secret);
        session.edited("a.txt", secret, secret);
        session.reply(secret);
        session.used("Skill", json!({"skill": secret}), json!({}));
        session.send("SessionEnd", json!({"reason": secret}));
    }
    session.ran("cat .env", &format!("ANYTHING={body}"));
    session.edited(".env.local", "", body);
    session.ran("git show 3f786850e387550fdab836ed7e6dc881de23001b", "");
    let export = sandbox.cli(&["export", "data"]).ok();
    assert_eq!(sandbox.events().len(), planted.len() * 7 + 3);
    for part in [&body[..12], &body[24..], "4242 4242"] {
        assert_lacks(&export, part);
        assert_eq!(files_holding(&sandbox.data, part), [""; 0].map(std::path::PathBuf::from));
    }
    assert_has(&export, "3f786850e387550fdab836ed7e6dc881de23001b");
    let mode = |name| fs::metadata(sandbox.data.join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["", "daemon.sock", "skill-evo.db", "daemon.log"].map(mode), [0o700, 0o600, 0o600, 0o600]);
}

#[test]
fn pausing_excluding_and_sampling_apply_at_once() {
    let sandbox = Sandbox::new();
    let (here, elsewhere) = (sandbox.session("a"), sandbox.session("b").at(&sandbox.home));
    sandbox.cli(&["pause"]).ok();
    elsewhere.say("paused");
    sandbox.cli(&["resume"]).ok();
    sandbox.cli(&["pause", "--project"]).ok();
    here.say("paused");
    elsewhere.say("kept");
    sandbox.configure("exclude = ['~']\ncapture.tool_sample = 0.0");
    elsewhere.say("excluded");
    here.ran("make", "");
    here.failed("make", "kept");
    let status = sandbox.status();
    assert_eq!(
        (&status["events"], &status["skipped"]),
        (&json!(2), &json!({"excluded": 1, "paused": 2, "sampled_out": 1}))
    );
}

#[test]
fn a_bad_setting_is_named_and_undoes_no_exclusion() {
    let sandbox = Sandbox::new();
    sandbox.configure("exclude = ['~']");
    sandbox.status();
    sandbox.configure("exclude = ['~']\n[trigger]\nsesions = 2");
    sandbox.cli(&["daemon", "stop"]).ok();
    assert_has(sandbox.cli(&["status"]).ok(), "line 3, `sesions = 2`");
    assert_has(sandbox.session("a").start().to_string(), "line 3, `sesions = 2`");
    sandbox.session("b").at(&sandbox.home).say("private");
    assert_eq!(sandbox.status()["skipped"]["excluded"], 1);
}

#[test]
fn what_is_forgotten_is_in_no_file() {
    for subject in [&["project"][..], &["session", "secretive"], &["phrase", "Bluebird"]] {
        let sandbox = Sandbox::new();
        let session = sandbox.session("secretive");
        session.say("no, use bluebird for the archive");
        sandbox.status();
        sandbox.cli(&["cleanup", "--days", "0", "--archive"]).ok();
        session.say("no, use bluebird here");
        let signal = sandbox.list("signals")[0]["id"].as_str().unwrap().to_owned();
        sandbox.propose("Use it", &signal, json!([{"path": "CLAUDE.md", "new": "Use it.\n"}]));
        sandbox.session("other").at(&sandbox.home).say("unrelated");
        sandbox.write(sandbox.data.join("backups/schema-1.db"), "bluebird");

        sandbox.cli(&[&["forget"], subject].concat()).refused();
        assert_eq!(sandbox.status()["events"], 2);
        sandbox.cli(&[&["forget"], subject, &["--yes"]].concat()).ok();
        assert_eq!(files_holding(&sandbox.data, "bluebird").len(), 0, "{subject:?}");
        assert_eq!(sandbox.status()["events"], 1);
    }
}

#[test]
fn a_forgotten_phrase_is_not_captured_again() {
    let sandbox = Sandbox::new();
    sandbox.cli(&["forget", "phrase", "project bluebird", "--yes"]).ok();
    sandbox.session("a").say("ship Project Bluebird today");
    assert_eq!(sandbox.status()["skipped"], json!({"forgotten": 1}));
}

#[test]
fn events_expire_before_signals_and_evidence_never_does() {
    let sandbox = Sandbox::new();
    let id = sandbox.propose(
        "Use pnpm",
        &sandbox.correct("no, use pnpm"),
        json!([{"path": "CLAUDE.md", "new": "pnpm\n"}]),
    );
    sandbox.cli(&["accept", &id, "--yes"]).ok();
    sandbox.correct("no, use tabs");
    let age = |days: i64| {
        let older = |table| format!("UPDATE {table} SET ingested_at = ingested_at - {};", days * 86_400_000);
        sandbox.database().execute_batch(&["events", "signals"].map(older).concat()).unwrap();
        sandbox.json(&["cleanup", "--dry-run"])
    };
    assert_eq!(age(29), json!({"events": 0, "signals": 0, "archive": null}));
    assert_eq!(age(2), json!({"events": 2, "signals": 0, "archive": null}));
    assert_eq!(sandbox.status()["events"], 2);
    sandbox.cli(&["daemon", "stop"]).ok();
    sandbox.database().execute("UPDATE jobs SET ran_at = ran_at - 86400000", []).unwrap();
    eventually("the daemon has expired them", || sandbox.status()["events"] == 0);
    assert_eq!(sandbox.quotes("correction"), ["no, use tabs"]);
    age(60);
    let archive = sandbox.json(&["cleanup", "--archive"]);
    assert_has(sandbox.read(archive["archive"].as_str().unwrap()), "no, use tabs");
    assert_eq!(sandbox.list("signals").len(), 0);
    assert_has(sandbox.cli(&["log"]).ok(), "no, use pnpm");
}

#[test]
fn forgetting_takes_its_own_quotes_and_leaves_all_else_usable() {
    let sandbox = Sandbox::new();
    let evidence = ["no, use pnpm here", "no, use pnpm for bluebird"].map(|words| sandbox.correct(words));
    sandbox.accept_draft(json!({"title": "Use pnpm", "evidence": evidence, "edits": [{"path": "CLAUDE.md", "new": "Use pnpm.\n"}]}));
    sandbox.propose(
        "Use tabs",
        &sandbox.correct("no, use tabs"),
        json!([{"path": "AGENTS.md", "new": "Use tabs.\n"}]),
    );
    let state = || ["log", "inbox", "trials"].map(|command| sandbox.list(command));
    let before = state();
    for subject in [["phrase", "zebra crossing"], ["project", "../home"]] {
        assert_has(
            sandbox.cli(&["forget", subject[0], subject[1], "--yes"]).ok(),
            "0 events, 0 signals and 0 proposals",
        );
        assert_eq!(state(), before);
    }
    sandbox.cli(&["forget", "phrase", "bluebird", "--yes"]).ok();
    let [log, inbox, _] = state();
    assert_eq!((&log[0]["evidence"], &inbox), (&json!([before[0][0]["evidence"][0]]), &before[1]));
    assert_has(sandbox.cli(&["export", "data"]).ok(), r#""paths":["CLAUDE.md"]"#);
    sandbox.cli(&["undo", "--yes", log[0]["id"].as_str().unwrap()]).ok();
}
