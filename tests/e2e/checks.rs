//! What a lesson's check can say, and how it is tried, narrowed and exported. The matcher's own cases are in core.

use serde_json::{Value, json};

use crate::support::lessons::{LESSONS, told};
use crate::support::*;

const CLIENT: &str = "breach: {tool: Stop, paths: api/**, requires: make client}";

fn finish_turn(session: &Session, reply: &str, was_sent_back: bool) -> Value {
    session.send(
        "Stop",
        json!({"last_assistant_message": reply, "prompt_id": fresh_id(), "stop_hook_active": was_sent_back}),
    )
}

#[test]
fn claude_is_sent_back_once_a_turn_and_never_after_an_interrupt() {
    let sandbox = Sandbox::new();
    sandbox.guard("client", CLIENT);
    let session = sandbox.session("a");
    session.say("Add an endpoint");
    session.edited("api/cart.ts", "a", "b");
    let answer = finish_turn(&session, "Done.", false);
    assert_eq!((&answer["decision"], &answer["hookSpecificOutput"]), (&json!("block"), &Value::Null));
    assert_has(answer["reason"].as_str().unwrap(), "`make client` must pass");
    assert_eq!(finish_turn(&session, "I cannot.", true), Value::Null);
    assert_eq!(finish_turn(&session, "Still not.", false), Value::Null);

    session.say("And another");
    session.edited("api/cart.ts", "b", "c");
    session.ran("make client", "ok");
    assert_eq!(finish_turn(&session, "Done too.", false), Value::Null);

    session.say("And a third");
    session.edited("api/cart.ts", "c", "d");
    session.send("Interrupt", json!({"prompt_id": fresh_id()}));
    assert_eq!(finish_turn(&session, "Stopped.", false), Value::Null);
}

#[test]
fn a_whole_reply_is_checked_at_each_level() {
    let reply = format!("It should work now. {}", "Here are the details. ".repeat(100));
    for (level, context, has_message) in [
        ("watch", None, false),
        ("remind", Some("say in one line why"), false),
        ("ask", Some("Ask the user"), true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.teach(
            "proof",
            &format!("home: CLAUDE.md\nbreach: {{tool: Stop, content: should work now}}\nenforce: {level}"),
            "Test it.",
        );
        if level == "ask" {
            sandbox.cli(&["accept", "--yes", &sandbox.proposed("ask")]).ok();
        }
        let answer = finish_turn(&sandbox.session("a"), &reply, false);
        assert_eq!(
            (answer["decision"].is_null(), answer["systemMessage"].is_string()),
            (true, has_message),
            "{answer}"
        );
        match context {
            Some(words) => assert_has(told(answer), words),
            None => assert_lacks(told(answer), "before you finish"),
        }
        eventually("the breach is counted", || sandbox.events().iter().any(|it| it["kind"] == "breach"));
    }
}

#[test]
fn a_branch_is_looked_up_where_the_command_runs() {
    let sandbox = Sandbox::new();
    sandbox.commit("first");
    sandbox.git(&["switch", "-C", "main"]);
    sandbox.git(&["worktree", "add", "-b", "feature", "../other"]);
    sandbox.guard("main", "breach: {command: git commit, branch: main}");
    let session = sandbox.session("a");
    let lines = ["git commit", "cd ../other && git commit", "git -C ../other commit"];
    assert_eq!(lines.map(|line| session.decision_on(line)), ["deny", "", ""]);
    sandbox.git(&["switch", "-c", "own"]);
    sandbox.git(&["-C", "../other", "switch", "main"]);
    assert_eq!(lines.map(|line| session.decision_on(line)), ["", "deny", "deny"]);
}

#[test]
fn searches_long_edits_and_mcp_tools_are_seen_live() {
    let sandbox = Sandbox::new();
    sandbox.guard("env", "breach: {tool: Read, paths: .env*}");
    sandbox.guard("log", "breach:\n- {paths: src, content: 'console\\.(log|debug)'}\n- {tool: mcp__hub__merge, argument: base, content: main}");
    sandbox.guard("browser", "breach: {command: git push, requires: mcp__browser}");
    let session = sandbox.session("a");
    let decision = |tool: &str, input: Value| session.announce(tool, input, &fresh_id()).0;
    assert_eq!(decision("Grep", json!({"pattern": "KEY", "glob": ".env"})), "deny");
    assert_eq!(decision("Grep", json!({"pattern": ".env", "path": ".gitignore"})), "");
    let (file, filler) = (sandbox.project.join("src/a.js"), "a();\n".repeat(500));
    assert_eq!(
        decision(
            "Write",
            json!({"file_path": file, "content": format!("{filler}console.debug(1)\n{filler}")})
        ),
        "deny"
    );
    assert_eq!(
        decision(
            "Edit",
            json!({"file_path": file, "old_string": "console.log(1)", "new_string": "console.log(1)\nb()"})
        ),
        ""
    );
    assert_eq!(
        ["main", "dev"].map(|base| decision("mcp__hub__merge", json!({"base": base, "title": "main"}))),
        ["deny", ""]
    );

    let batch = |response: &str| json!({"tool_calls": [{"tool_name": "mcp__browser__open", "tool_use_id": fresh_id(), "tool_response": response}]});
    session.send("PostToolBatch", batch("Permission to use mcp__browser__open has been denied."));
    assert_eq!(session.decision_on("git push"), "deny");
    session.send("PostToolBatch", batch("opened"));
    assert_eq!(session.decision_on("git push"), "");
}

#[test]
fn a_replay_reads_the_log_for_what_the_record_cut_and_says_unknown_without_it() {
    let sandbox = Sandbox::new();
    let filler = "a();\n".repeat(100);
    let write = |id: &str, middle: &str| {
        let input = json!({"file_path": sandbox.project.join("src/a.js"), "content": format!("{filler}{middle}\n{filler}")});
        [
            json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": "Write", "input": input}]}}),
            json!({"message": {"content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]}}),
        ]
    };
    sandbox.log_session(&sandbox.project, 1, &[write("a", "console.log(total)"), write("b", "b()")].concat());
    sandbox.cli(&["import", "claude-code"]).ok();
    let replay = || sandbox.cli(&["try", "{paths: src, content: console.log(}"]).ok();
    assert_has(replay(), "would have fired 1 time in 2 calls.\n");
    assert_has(replay(), "console.log(total)");
    std::fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
    assert_has(replay(), "fired 0 times in 2 calls. Of 2 calls the record has too little to tell.");
}

#[test]
fn examples_stay_with_the_lesson_and_hold_each_revision_to_them() {
    let sandbox = Sandbox::new();
    sandbox.session("old").ran("git commit -m a", "");
    sandbox.session("old").ran("git commit -nm b", "");
    let evidence = sandbox.correct("Never commit with --no-verify");
    let draft = |command: &str| {
        json!({"title": "Hooks", "evidence": [evidence], "text": "Let the hooks run.", "breach": {"command": command},
        "examples": {"breaks": "git commit --no-verify", "keeps": "git commit -m a"}})
    };
    assert_has(sandbox.draft(draft("git commit")).refused(), "objects to its example `git commit -m a`");
    let id = sandbox.draft(draft("git commit --no-verify")).answer()["id"].take();
    let shown = sandbox.cli(&["accept", id.as_str().unwrap()]).out;
    assert!(shown.contains("fired 1 time in 2 calls") && shown.contains("git commit -nm b"), "{shown}");
    sandbox.cli(&["accept", "--yes", id.as_str().unwrap()]).ok();

    assert_has(sandbox.cli(&["try", "hooks"]).ok(), "It gets its 2 examples right.");
    assert_has(
        sandbox.cli(&["try", "hooks", "git commit -n", "touch ran"]).ok(),
        "Breaks it: git commit -n\nPasses:    touch ran\n",
    );
    assert!(!sandbox.project.join("ran").exists());
    let revision = json!({"title": "Other", "evidence": [evidence], "lesson": "hooks", "breach": {"command": "git push"}});
    assert_has(sandbox.draft(revision).refused(), "lets through its example");
}

#[test]
fn a_check_that_is_often_waived_proposes_to_leave_those_calls_out() {
    for (waived, title, afterwards) in
        [("npm install -g pnpm", "Narrow", ["", "deny"]), ("npm install", "Lower", ["", ""])]
    {
        let sandbox = Sandbox::new();
        sandbox.guard("pnpm", "breach: {command: npm install}");
        let session = sandbox.session("a");
        for _ in 0..3 {
            sandbox.cli(&["waive", "pnpm"]).ok();
            assert_eq!(session.decision_on(waived), "");
        }
        sandbox.cli(&["accept", "--yes", &sandbox.proposed(title)]).ok();
        let decisions = || [waived, "npm install zod"].map(|line| session.decision_on(line));
        assert_eq!(decisions(), afterwards, "{}", sandbox.read(format!("{LESSONS}/pnpm.md")));
    }
}

#[test]
fn only_checks_that_the_clients_rules_can_say_are_exported() {
    let sandbox = Sandbox::new();
    sandbox.guard("pnpm", "breach: [{tool: Edit, paths: api/gen}, {tool: mcp__db}]");
    sandbox.guard("push", "breach: {command: git push}");
    sandbox.guard("env", "breach: {tool: Read, paths: .env}");
    sandbox.guard("main", "breach: {command: git commit, branch: main}");
    sandbox.teach("watched", "breach: {command: yarn}", "No yarn.");
    let exported = sandbox.cli(&["export", "permissions"]);
    let rules = ["Edit(/api/gen)", "Edit(/api/gen/**)", "mcp__db"];
    assert_eq!(
        serde_json::from_str::<Value>(&exported.out).unwrap(),
        json!({"permissions": {"deny": rules}})
    );
    assert_eq!(exported.err.matches("Left out").count(), 3);
}
