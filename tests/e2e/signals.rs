//! Signals from words and behaviour, and the lessons that must not be drawn.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::*;

/// Longer than the daemon waits before it looks at a changed file.
const SETTLED: Duration = Duration::from_millis(1_200);

#[test]
fn the_labelled_prompts_are_told_apart() {
    let (sandbox, labelled) = (Sandbox::cold(), std::fs::read_to_string(fixture("prompts.jsonl")).unwrap());
    let output = finish(&mut sandbox.evo(&["classify"]), &labelled).ok();
    let teaches = |line: &str, field| {
        matches!(
            serde_json::from_str::<Value>(line).unwrap()[field].as_str(),
            Some("correction" | "instruction")
        )
    };
    let pairs: Vec<(bool, bool)> = labelled
        .lines()
        .zip(output.lines())
        .map(|(row, got)| (teaches(row, "label"), teaches(got, "kind")))
        .collect();
    assert_eq!(pairs.len(), labelled.lines().count());
    let count = |pair| pairs.iter().filter(|it| **it == pair).count() as f64;
    let found = count((true, true));
    let (precision, recall) =
        (found / (found + count((false, true))), found / (found + count((true, false))));
    println!("n {}, precision {precision:.2}, recall {recall:.2}", pairs.len());
    assert!(precision >= 0.85 && recall >= 0.75);
}

#[test]
fn answers_slips_and_stray_reads_teach_nothing() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    for words in ["no idea", "no problem", "perfect!", "my mistake, I meant staging"] {
        session.reply("Which one should it be?");
        session.say(words);
    }
    let missing = json!({"tool_name": "Read", "tool_input": {"file_path": "/state.rs"}, "error": "File does not exist.", "tool_use_id": "t"});
    session.send("PostToolUseFailure", missing);
    session.used("Read", json!({"file_path": "/lib.rs"}), json!({}));
    session.send("SessionEnd", json!({"reason": "other"}));
    sandbox.cli(&["daemon", "stop"]).ok();
    assert_eq!(sandbox.json(&["signals", "--all"]), json!([]));
    sandbox.correct("no semicolons in this codebase");
}

#[test]
fn a_recovery_can_be_proposed_until_the_first_command_works() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    session.ran("pytest -q | tail -3", "bash: pytest: command not found");
    session.ran("uv run pytest -q | tail -3", "3 passed");
    let recovery = &sandbox.list("signals")[0];
    assert_eq!((&recovery["kind"], &recovery["pending"]), (&json!("recovery"), &json!(true)));
    sandbox.propose(
        "Use uv",
        recovery["id"].as_str().unwrap(),
        json!([{"path": "CLAUDE.md", "new": "Test with `uv run pytest`.\n"}]),
    );
    session.ran("pytest -q | tail -3", "3 passed");
    assert_eq!(sandbox.list("signals"), [Value::Null; 0]);
}

#[test]
fn a_rejection_lowers_the_rank_of_like_words() {
    let sandbox = Sandbox::new();
    let score_in = |id: &str| {
        sandbox.session(id).reply("Done.");
        sandbox.session(id).say("hmm, the header is too dark");
        let rows = sandbox.json(&["signals", "--all"]);
        (rows[0]["id"].as_str().unwrap().to_owned(), rows[0]["score"].as_f64())
    };
    let (signal, before) = score_in("a");
    sandbox
        .cli(&[
            "reject",
            &sandbox.propose("Light", &signal, json!([{"path": "CLAUDE.md", "new": "Light headers.\n"}])),
        ])
        .ok();
    assert!(score_in("b").1 < before);
}

#[test]
fn the_users_edit_is_seen_but_not_a_formatters_a_commands_or_gits() {
    let sandbox = Sandbox::new();
    let (session, written) = (sandbox.session("a"), "a = 1\nprint(a)\nb = 2\nc = 3\n");
    sandbox.write("restored.py", "old\n");
    for step in [&["init"][..], &["add", "."], &["commit", "-m", "first"]] {
        sandbox.git(step);
    }
    for file in ["mine.py", "formatted.py", "scripted.py", "restored.py"] {
        sandbox.write(file, written);
        session.edited(file, "", written);
    }
    session.announce("Bash", json!({"command": "python fix.py"}), "t");
    sandbox.write("scripted.py", "rewritten by a script\n");
    std::thread::sleep(SETTLED);
    session.ran("python fix.py", "");
    sandbox.git(&["restore", "restored.py"]);
    std::thread::sleep(SETTLED);
    sandbox.write("formatted.py", written.replace(" = ", "=").replace('\n', ";\r\n"));
    sandbox.write("mine.tmp", written.replace("print", "log"));
    std::fs::rename(sandbox.project.join("mine.tmp"), sandbox.project.join("mine.py")).unwrap();
    eventually("the edit is seen", || !sandbox.quotes("user_edit").is_empty());
    assert_eq!(
        sandbox.quotes("user_edit"),
        ["The user changed 25% of mine.py after Claude wrote it:\n- print(a)\n+ log(a)"]
    );
    sandbox.write("mine.py", written);
    eventually("it is withdrawn", || sandbox.quotes("user_edit").is_empty());
}

#[test]
fn a_new_package_manager_and_a_lost_dependency_are_seen() {
    let sandbox = Sandbox::new();
    sandbox.write("package.json", r#"{"dependencies": {"moment": "2", "vue": "3"}}"#);
    sandbox.session("a").start();
    eventually("the first look is stored", || {
        sandbox.database().query_row("SELECT 1 FROM toolchains", [], |_| Ok(())).is_ok()
    });
    sandbox.write("package.json", r#"{"dependencies": {"vue": "3"}}"#);
    sandbox.write("pnpm-lock.yaml", "");
    sandbox.session("a").reply("Done.");
    eventually("the change is seen", || {
        sandbox.quotes("toolchain")
            == ["The toolchain changed: added the package manager pnpm; removed moment"]
    });
}

#[test]
fn a_long_session_is_offered_a_review_once_at_a_pause() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    let stop = |text: &str, tasks: Value| {
        session.send("Stop", json!({"last_assistant_message": text, "background_tasks": tasks}))
    };
    session.say("no, use pnpm here");
    sandbox.status();
    assert_eq!(stop("Done.", json!([])), Value::Null);
    (0..9).for_each(|_| drop(session.say("go on")));
    assert_eq!(stop("Which one?", json!([])), Value::Null);
    assert_eq!(stop("Building.", json!([{"id": "b"}])), Value::Null);
    let answer = stop("Done.", json!([]));
    assert_has(answer["systemMessage"].to_string(), "/skill-evo learn");
    assert_eq!(answer.as_object().unwrap().len(), 1, "Claude is not set going again");
    sandbox.database().execute("DELETE FROM voices", []).unwrap();
    assert_eq!(stop("Done again.", json!([])), Value::Null);
}

#[test]
fn learning_from_one_session_ties_a_lesson_to_its_events() {
    let sandbox = Sandbox::new();
    sandbox.correct("no, use tabs");
    let session = sandbox.session("today");
    session.failed("make test", "1 failed: naive datetime");
    session.edited("clock.py", "now()", "now(UTC)");
    session.ran("make test", "4 passed");
    let mut mcp = Mcp::start(sandbox.evo(&["mcp"]));
    let brief = mcp.call("pass", json!({"step": "results", "session": "today"})).unwrap();
    assert_lacks(&brief, "tabs");
    let ids: Vec<&str> = brief.split_whitespace().filter(|word| word.starts_with("e-")).collect();
    assert_eq!(ids.len(), 3, "{brief}");
    let mut propose = |evidence: &[&str]| {
        mcp.call("propose", json!({"title": "UTC", "evidence": evidence, "edits": [{"path": "CLAUDE.md", "new": "Use UTC.\n"}]}))
    };
    assert_has(propose(&ids[..1]).unwrap_err(), "what then worked");
    propose(&ids).unwrap();
    assert_has(sandbox.cli(&["inbox"]).ok(), "`make test` failed: 1 failed: naive datetime");
    session.say("no, name it clock_utc");
    let page = mcp.call("pass", json!({"step": "page", "session": "today"})).unwrap();
    assert_lacks(&page, "tabs");
    reader::Reader(mcp).link(&page, json!([]));
    assert_eq!(sandbox.quotes("correction"), ["no, use tabs"]);
}
