//! History from three clients.

use serde_json::{Value, json};

use crate::support::*;

fn lines(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

/// As old clients wrote it, with no prompt ids. Each prompt is its own uuid.
fn claude_log(sandbox: &Sandbox, session: &str, day: &str, prompts: &[(&str, &str)]) -> String {
    let line = |(uuid, text): &(&str, &str)| json!({"type": "user", "sessionId": session, "cwd": sandbox.project, "uuid": uuid, "timestamp": format!("{day}T10:00:00Z"), "message": {"content": text}});
    lines(prompts.iter().map(line))
}

fn keep(sandbox: &Sandbox, session: &str, prompts: &[(&str, &str)]) {
    sandbox.write(
        sandbox.home.join(format!(".claude/projects/-shop/{session}.jsonl")),
        claude_log(sandbox, session, "2026-01-05", prompts),
    );
}

#[test]
fn history_is_offered_once_and_a_fork_adds_only_what_is_new() {
    let sandbox = Sandbox::new();
    keep(&sandbox, "a", &[("1", "no, use pnpm"), ("2", "I told you: pnpm")]);
    keep(
        &sandbox,
        "b",
        &[("3", "no, use pnpm here"), ("4", "<teammate-message>no, use npm</teammate-message>")],
    );
    assert_has(sandbox.session("first").start()["systemMessage"].to_string(), "import");
    assert_eq!(sandbox.session("second").at(&sandbox.home).start(), Value::Null);
    assert_has(sandbox.cli(&["import", "claude-code"]).ok(), "3 signals to learn from");

    eventually("the last of the first jobs is done", || {
        sandbox.status()["jobs"].as_array().unwrap().last().is_some_and(|job| job["succeeded"] == true)
    });
    let before = sandbox.status();
    keep(&sandbox, "fork", &[("1", "no, use pnpm"), ("2", "I told you: pnpm")]);
    assert_eq!(sandbox.json(&["import", "claude-code"])["new_events"], 0);
    assert_eq!(sandbox.status(), before);
    keep(&sandbox, "fork", &[("1", "no, use pnpm"), ("5", "no, just use pnpm")]);
    assert_has(sandbox.cli(&["import", "claude-code"]).ok(), "4 signals to learn from");
}

#[test]
fn what_expired_or_was_forgotten_is_not_imported_again() {
    let sandbox = Sandbox::new();
    keep(&sandbox, "a", &[("1", "no, use pnpm")]);
    keep(&sandbox, "b", &[("2", "no, use tabs")]);
    sandbox.cli(&["import", "claude-code"]).ok();
    sandbox.cli(&["forget", "session", "a", "--yes"]).ok();
    sandbox.cli(&["cleanup", "--days", "0"]).ok();
    assert_eq!(sandbox.json(&["import", "claude-code"])["new_events"], 0);
}

#[test]
fn broken_lines_are_counted_and_old_ones_can_be_left_out() {
    let sandbox = Sandbox::new();
    let today = jiff::Timestamp::now().to_string();
    let [old, new] = [("2020-01-01", "old"), (&today[..10], "new")]
        .map(|(day, text)| claude_log(&sandbox, "a", day, &[(text, text)]));
    let huge = format!("{{\"type\":\"user\",\"x\":\"{}\"}}\n", "x".repeat(50 << 20));
    sandbox.write(
        "a.jsonl",
        format!("\u{feff}{old}not json\n{huge}\n{}{}", new.replace('\n', "\r\n"), &new[..40]),
    );
    let imported = sandbox.json(&["import", "claude-code", "a.jsonl", "--days", "7"]);
    assert_eq!((&imported["new_events"], &imported["broken_lines"]), (&json!(1), &json!(3)));
    assert_eq!(sandbox.status()["skipped"], json!({"broken_line": 2, "oversized_line": 1}));
    assert_eq!(sandbox.json(&["import", "claude-code", "a.jsonl"])["new_events"], 1);
}

fn openclaw_log(sandbox: &Sandbox) -> String {
    let message = |(second, message): (usize, Value)| json!({"type": "message", "timestamp": format!("2026-01-05T10:00:0{second}Z"), "message": message});
    let run = |id, command| json!({"role": "assistant", "content": [{"type": "toolCall", "id": id, "name": "exec", "arguments": {"command": command}}]});
    let messages = [
        json!({"role": "user", "content": "[cron:1] never skip the report"}),
        run("1", "python seed.py"),
        json!({"role": "toolResult", "toolCallId": "1", "isError": true, "content": [{"type": "text", "text": "python: not found\n\nCommand exited with code 127"}]}),
        run("2", "python3 seed.py"),
        json!({"role": "toolResult", "toolCallId": "2", "content": "seeded"}),
        json!({"role": "user", "content": [{"type": "text", "text": "no, use tabs"}]}),
    ];
    lines(
        [json!({"type": "session", "id": "s", "cwd": sandbox.project})]
            .into_iter()
            .chain(messages.into_iter().enumerate().map(message)),
    )
}

fn codex_log(sandbox: &Sandbox) -> String {
    let call = |id, arguments: Value| {
        (
            "response_item",
            json!({"type": "function_call", "name": "shell", "call_id": id, "arguments": arguments.to_string()}),
        )
    };
    let output =
        |id, text| ("response_item", json!({"type": "function_call_output", "call_id": id, "output": text}));
    let items = [
        ("session_meta", json!({"id": "s", "cwd": sandbox.project})),
        (
            "response_item",
            json!({"type": "message", "role": "user", "content": [{"text": "# AGENTS.md\nNever use npm"}]}),
        ),
        call("1", json!({"command": ["bash", "-lc", "python seed.py"]})),
        output("1", "Exit code: 127\nOutput:\npython: not found"),
        call("2", json!({"command": "python3 seed.py"})),
        output("2", r#"{"output": "seeded", "metadata": {"exit_code": 0}}"#),
        ("event_msg", json!({"type": "user_message", "message": "no, use tabs"})),
    ];
    lines(items.into_iter().enumerate().map(|(second, (kind, payload))| json!({"timestamp": format!("2026-01-05T10:00:0{second}Z"), "type": kind, "payload": payload})))
}

/// As releases from late 2026 write it.
fn codex_items(sandbox: &Sandbox) -> String {
    let run = |id, line, code, output| json!({"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", line], "exit_code": code, "aggregated_output": output});
    let items = [
        run("1", "python seed.py", 127, "python: not found"),
        run("2", "python3 seed.py", 0, "seeded"),
        json!({"type": "FileChange", "id": "3", "status": "completed", "changes": {"a.py": {"type": "update", "unified_diff": "@@\n-x\n+y"}}}),
        json!({"type": "UserMessage", "content": [{"type": "text", "text": "no, use tabs"}]}),
    ];
    let line = |(second, item): (usize, Value)| json!({"timestamp": format!("2026-01-05T10:00:0{second}Z"), "type": "event_msg", "payload": {"type": "item_completed", "item": item}});
    let head = json!({"type": "session_meta", "payload": {"id": "s", "cwd": sandbox.project}});
    lines([head].into_iter().chain(items.into_iter().enumerate().map(line)))
}

fn compressed(text: &str) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(text.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest)
}

/// Every other row is compressed.
fn write_openclaw_database(sandbox: &Sandbox) -> rusqlite::Connection {
    let folder = sandbox.home.join(".openclaw/agents/main/agent");
    std::fs::create_dir_all(&folder).unwrap();
    let db = rusqlite::Connection::open(folder.join("openclaw-agent.sqlite")).unwrap();
    db.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE transcript_events (session_id, seq, event_json, created_at, event_zstd)").unwrap();
    for (seq, line) in (0..).zip(openclaw_log(sandbox).lines()) {
        let (plain, packed) = if seq % 2 == 0 { (Some(line), None) } else { (None, Some(compressed(line))) };
        db.execute(
            "INSERT INTO transcript_events VALUES ('s', ?1, ?2, unixepoch() * 1000, ?3)",
            (seq, plain, packed),
        )
        .unwrap();
    }
    db
}

#[test]
fn compressed_logs_and_databases_yield_the_same_signals() {
    type Write = fn(&Sandbox);
    let ways: [(&str, Write); 3] = [
        ("codex", |it| it.write(it.home.join(".codex/sessions/s.jsonl.zst"), compressed(&codex_items(it)))),
        ("openclaw", |it| drop(write_openclaw_database(it))),
        ("openclaw", |it| {
            let log = openclaw_log(it);
            let rows = log.lines().map(|line| json!({"kind": "event", "row": {"event_json": line}}));
            let archive = lines(
                [json!({"kind": "header", "sessionId": "s", "generation": "g"})].into_iter().chain(rows),
            );
            it.write(it.home.join(".openclaw/agents/main/sessions/cold/a.jsonl.zst"), compressed(&archive));
        }),
    ];
    for (source, write) in ways {
        let sandbox = Sandbox::new();
        write(&sandbox);
        sandbox.cli(&["import", source]).ok();
        assert_eq!(
            sandbox.quotes("recovery"),
            ["`python seed.py` failed (python: not found); `python3 seed.py` worked"]
        );
        assert_eq!(sandbox.quotes("correction"), ["no, use tabs"]);
        assert_eq!(sandbox.json(&["import", source])["new_events"], 0);
    }
}

#[test]
fn a_log_that_yields_nothing_is_named_with_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("future.jsonl", codex_items(&sandbox).replace("item_completed", "item_of_next_year"));
    assert_has(sandbox.cli(&["import", "codex", "."]).refused(), "future.jsonl: no prompt, call or reply");
    sandbox.write("good.jsonl", codex_items(&sandbox));
    sandbox.write("damaged.jsonl.zst", "not compressed");
    let report = sandbox.cli(&["import", "codex", "."]).ok();
    ["4 new events", "1 file held nothing", "future.jsonl", "damaged.jsonl.zst"]
        .iter()
        .for_each(|part| assert_has(&report, part));
}

#[test]
fn a_followed_database_is_read_as_it_grows() {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.home.join(".openclaw/agents/main/agent")).unwrap();
    sandbox.cli(&["import", "openclaw", "--follow"]).ok();
    let _kept_open = write_openclaw_database(&sandbox);
    eventually("the session is read", || {
        sandbox
            .database()
            .query_row("SELECT 1 FROM signals WHERE kind = 'correction'", [], |_| Ok(()))
            .is_ok()
    });
}

#[test]
fn other_clients_yield_the_same_signals_from_their_own_folders() {
    for (source, folder, log) in [
        ("openclaw", ".openclaw/agents/main/sessions", openclaw_log as fn(&Sandbox) -> String),
        ("codex", ".codex/sessions/2026", codex_log),
    ] {
        let sandbox = Sandbox::new();
        assert_has(sandbox.cli(&["import", source]).refused(), &format!("no {source} sessions at"));
        let file = sandbox.home.join(folder).join("s.jsonl");
        sandbox.write(&file, log(&sandbox));
        assert_has(
            sandbox.cli(&["import", "claude-code", file.to_str().unwrap()]).refused(),
            &format!("s.jsonl is a log of {source}"),
        );
        sandbox.cli(&["import", source]).ok();
        assert_eq!(sandbox.json(&["import", source])["new_events"], 0);
        assert_eq!(
            sandbox.quotes("recovery"),
            ["`python seed.py` failed (python: not found); `python3 seed.py` worked"]
        );
        assert_eq!(
            (sandbox.quotes("correction"), sandbox.status()["pending_signals"].take()),
            (vec!["no, use tabs".into()], json!(2))
        );
    }
}

#[test]
fn a_file_that_is_no_log_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.jsonl", "{\"text\": \"hello\"}\n");
    assert_has(sandbox.cli(&["import", "codex", "."]).refused(), "notes.jsonl is not a session log");
}

#[test]
fn a_followed_folder_is_read_as_it_grows() {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.home.join(".openclaw/agents/main/sessions")).unwrap();
    sandbox.cli(&["import", "openclaw", "--follow"]).ok();
    sandbox.write(sandbox.home.join(".openclaw/agents/main/sessions/s.jsonl"), openclaw_log(&sandbox));
    // Asked of the database, since a command would itself set the daemon to work.
    eventually("the session is read", || {
        sandbox
            .database()
            .query_row("SELECT 1 FROM signals WHERE kind = 'correction'", [], |_| Ok(()))
            .is_ok()
    });
}
