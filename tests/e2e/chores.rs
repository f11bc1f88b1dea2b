//! Rules with a moment: told when due, listed at the finish, replayed before the yes, and counted afterwards.

use serde_json::{Value, json};

use crate::support::lessons::{LESSONS, told};
use crate::support::reader::{Reader, first};
use crate::support::session::fresh_id;
use crate::support::*;

const TESTS: &str = "home: CLAUDE.md\nafter: Edit(src/**)\ndone: Edit(tests/**)";

fn with_rule(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Always add the tests.\n");
    sandbox.teach("tests", keys, "Always add the tests.");
    sandbox
}

fn call(session: &Session, tool: &str, input: Value) -> String {
    let call =
        json!({"tool_name": tool, "tool_input": input, "tool_response": {}, "tool_use_id": fresh_id()});
    told(session.send("PostToolUse", call))
}

fn edit(session: &Session, path: &str) -> String {
    call(session, "Edit", json!({"file_path": session.folder.join(path), "new_string": "a"}))
}

fn run(session: &Session, command: &str) -> String {
    call(session, "Bash", json!({"command": command}))
}

fn finish_with(session: &Session, mut payload: Value) -> String {
    payload["prompt_id"] = fresh_id().into();
    if payload["last_assistant_message"].is_null() {
        payload["last_assistant_message"] = "Done.".into();
    }
    let answer = session.send("Stop", payload);
    assert_eq!(answer["decision"], Value::Null, "the client shows that as a problem");
    told(answer)
}

fn finish_turn(session: &Session) -> String {
    finish_with(session, json!({}))
}

#[test]
fn a_chore_is_told_once_then_listed_once_and_its_record_says_how_each_turn_ended() {
    let sandbox = with_rule(TESTS);
    let session = sandbox.session("a");
    session.say("Add a cart");
    assert_eq!(edit(&session, "README.md"), "");
    assert_has(edit(&session, "src/a.ts"), "tests: Always add the tests.");
    assert_eq!(edit(&session, "src/b.ts"), "");
    assert_has(finish_turn(&session), "tests: Always add the tests.");
    edit(&session, "tests/a.ts");
    assert_eq!(finish_turn(&session), "");

    session.say("Write the test first");
    edit(&session, "tests/b.ts");
    assert_eq!(edit(&session, "src/b.ts") + &finish_turn(&session), "");

    session.say("Rename it");
    assert_has(edit(&session, "src/a.ts"), "now due");
    assert_has(finish_turn(&session), "before you finish");
    assert_eq!(finish_with(&session, json!({"last_assistant_message": "A rename needs none."})), "");

    session.say("Explain it");
    assert_eq!(finish_turn(&session), "");
    let record = sandbox.cli(&["why", "tests"]).ok();
    assert_has(
        &record,
        "It fell due in 3 turns. Claude did it unasked twice. Sent back for it, Claude saw no need once.",
    );
    assert_has(&record, "and Claude was sent back twice");
    assert_lacks(record, "Broken");
}

#[test]
fn claude_is_sent_back_only_when_it_has_really_finished() {
    let shell = |command: &str| json!({"background_tasks": [{"type": "shell", "command": command}]});
    let cases = [
        ("", json!({"last_assistant_message": "Which one?\n1. Redis\n2. Memory"}), false),
        ("", json!({"permission_mode": "plan"}), false),
        ("", json!({"background_tasks": [{"type": "subagent"}]}), false),
        ("gh run watch", shell("gh run watch"), false),
        ("", shell("make build"), true),
        ("pytest tests/server", shell("pytest tests/server"), false),
        ("npm run build:dev", shell("npm run build:dev"), false),
        ("pnpm dev", shell("pnpm dev"), true),
        ("uvicorn app:app --reload", shell("uvicorn app:app --reload"), true),
        ("", json!({"background_tasks": [{"type": "monitor", "command": "watch-ci"}]}), true),
        ("", json!({"stop_hook_active": true}), true),
    ];
    let sandbox = with_rule(TESTS);
    for (index, (started, payload, is_sent_back)) in cases.into_iter().enumerate() {
        let session = sandbox.session(&index.to_string());
        session.say("Build it");
        run(&session, "make build");
        session.say("Add a cart");
        edit(&session, "src/a.ts");
        run(&session, if started.is_empty() { "ls" } else { started });
        assert_eq!(!finish_with(&session, payload.clone()).is_empty(), is_sent_back, "{payload}");
    }
    let session = sandbox.session("interrupted");
    session.say("Add a cart");
    edit(&session, "src/a.ts");
    session.send("Interrupt", json!({"prompt_id": fresh_id()}));
    assert_eq!(finish_turn(&session), "");
}

#[test]
fn a_command_must_follow_its_cue_and_succeed() {
    let sandbox =
        with_rule("home: CLAUDE.md\nafter: [Bash(git push:*), Edit(ci/**), !Edit(*.md)]\ndone: gh pr checks");
    for (index, (lines, is_sent_back)) in [
        (&["git push && gh pr checks --watch"][..], false),
        (&["gh pr checks; git push"], true),
        (&["git push --dry-run", "echo 'git push'"], false),
        (&["git push", "gh pr checks", "git -C . push"], true),
        (&["git push origin --delete old"], false),
        (&["git push", "op run -- gh pr checks 12"], false),
        (&["git push", "echo gh pr checks"], true),
        (&["echo a > ci/notes.md"], false),
        (&["echo a > ci/run"], true),
    ]
    .into_iter()
    .enumerate()
    {
        let session = sandbox.session(&index.to_string());
        session.say("Ship it");
        lines.iter().for_each(|line| drop(run(&session, line)));
        assert_eq!(!finish_turn(&session).is_empty(), is_sent_back, "{lines:?}");
    }
    let session = sandbox.session("failed");
    session.say("Ship it");
    session.failed("git push", "rejected");
    assert_eq!(finish_turn(&session), "");
}

#[test]
fn one_list_has_five_rules_at_most_and_the_most_asked_for_first() {
    let sandbox = Sandbox::new();
    for name in ["apples", "beans", "corn", "dates", "eggs", "figs"] {
        sandbox.teach(name, "after: Edit(src/**)", &format!("Mind the {name}."));
    }
    sandbox.teach("deploy", "after: Edit(src/**)\nenforce: ask", "Deploy a preview.");
    sandbox.teach("counted", "after: Edit(src/**)\nenforce: watch", "Only count this.");
    let session = sandbox.session("a");
    session.say("Please deploy a preview");
    let prompt = first(r"(u\d+)", &sandbox.cli(&["brief"]).ok());
    sandbox.cli(&["link", "deploy", &prompt]).ok();
    edit(&session, "src/a.ts");
    let list = finish_turn(&session);
    let lines: Vec<&str> = list.lines().skip(1).collect();
    assert_eq!(lines.len(), 5, "{list}");
    assert_has(lines[0], "Deploy a preview. Do not do this unasked");
    assert_has(lines[1], "Hold your own changes against this.");
    assert_lacks(&list, "Only count");
    assert_eq!(sandbox.list("inbox"), [""; 0], "an offer stops no call, and so needs no yes");
}

#[test]
fn the_users_own_push_is_told_at_the_next_prompt_and_claudes_is_not_told_again() {
    let sandbox = Sandbox::with_repository();
    sandbox.teach("ci", "after: git push\ndone: gh pr checks", "Wait for CI.");
    let remote = sandbox.root.join("remote.git");
    sandbox.git(&["init", "--bare", remote.to_str().unwrap()]);
    sandbox.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    sandbox.git(&["checkout", "-b", "feature/cart"]);
    sandbox.write("a", "a");
    sandbox.commit("first");
    let session = sandbox.session("a");
    assert_lacks(told(session.say("Hello there")), "now due");
    sandbox.git(&["push", "origin", "HEAD"]);
    assert_has(told(session.say("What next")), "this branch has been pushed");
    assert_eq!(finish_turn(&session), "", "the turn changed nothing");
    assert_lacks(told(sandbox.session("b").say("And now")), "now due");

    std::thread::sleep(std::time::Duration::from_secs(1));
    sandbox.write("a", "b");
    sandbox.commit("second");
    session.say("Push it");
    sandbox.git(&["push", "origin", "HEAD"]);
    assert_has(run(&session, "git push origin HEAD"), "now due");
    assert_lacks(told(session.say("Thanks")), "now due");
}

#[test]
fn a_rule_that_is_declined_three_times_rests_and_proposes_an_exception() {
    let sandbox = with_rule(TESTS);
    let session = sandbox.session("a");
    session.say("Add a cart");
    edit(&session, "src/cart.ts");
    edit(&session, "tests/cart.ts");
    finish_turn(&session);
    for file in ["src/a.css", "src/ui/b.css", "src/c.css"] {
        session.say("Restyle it");
        edit(&session, file);
        assert_has(finish_turn(&session), "tests:");
        finish_with(&session, json!({"last_assistant_message": "Styles have no tests."}));
    }
    let narrowing = sandbox.proposed("Narrow the moment");
    assert_has(sandbox.cli(&["why", "tests"]).ok(), "it stays off the list until");
    session.say("Add a price");
    assert_has(edit(&session, "src/price.ts"), "now due");
    assert_eq!(finish_turn(&session), "");

    sandbox.cli(&["accept", "--yes", &narrowing]).ok();
    assert_has(sandbox.read(format!("{LESSONS}/tests.md")), "!Edit(*.css)");
    session.say("Restyle it");
    assert_eq!(edit(&session, "src/d.css") + &finish_turn(&session), "");
    edit(&session, "src/price.ts");
    assert_has(finish_turn(&session), "tests:");
}

#[test]
fn quotes_of_any_kind_around_a_call_or_its_glob_change_nothing() {
    for call in
        ["“Edit(src/**)”", "Edit(\"src/**\")", "Edit('src/**')", "Edit(`src/**`)", "\"`Edit(src/**)`\""]
    {
        let sandbox = Sandbox::new();
        sandbox.write(format!("{LESSONS}/tests.md"), format!("---\nafter: {call}\n---\nAdd the tests.\n"));
        let session = sandbox.session("a");
        session.say("Change it");
        assert_has(edit(&session, "src/a.ts"), "Add the tests");
    }
}

#[test]
fn a_moment_that_cannot_work_is_reported_by_its_line() {
    for (keys, reason) in [
        ("done: make", "`after` must name"),
        ("after: Eddit(src)", "is no call"),
        ("after: Edit(src/**", "round brackets"),
        ("after: Edit[src/**]", "round brackets"),
        ("after: git push, gh pr create", "is several calls"),
        ("afer: Edit(src/**)\ndone: make", "write `after`"),
        ("after: \"git push\ndone: make", "quoted"),
        ("after: Edit(*.test.ts), pnpm test", "is several calls"),
        ("after: src/**", "write Edit(src/**)"),
        ("after: Edit(a), Edit(b)", "several calls"),
        ("after: Edit(src/{a)", "src/{a"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(format!("{LESSONS}/bad.md"), format!("---\n{keys}\n---\nA rule.\n"));
        let problems = sandbox.status()["problems"].to_string();
        assert_has(&problems, "bad.md:2");
        assert_has(&problems, reason);
        assert_has(sandbox.cli(&["doctor"]).out, "bad.md:2");
        assert_has(sandbox.cli(&["try", "bad"]).refused(), reason);
    }
}

/// Three sessions in which the user asks for tests, and the candidate for that.
fn asked_for_tests(sandbox: &Sandbox) -> String {
    for (name, file, end) in [("a", "src/a.ts", ""), ("b", "src/b.ts", " please"), ("c", "lib/c.ts", " too")]
    {
        let session = sandbox.session(name);
        session.say(&format!("Build feature {name}"));
        edit(&session, file);
        finish_turn(&session);
        session.say(&format!("add or update some tests{end}"));
        edit(&session, "tests/a.ts");
        finish_turn(&session);
    }
    let mut reader = Reader::of(sandbox);
    let page = reader.step("page");
    reader.find(&page, "some tests", "Add the tests that a change needs.")
}

#[test]
fn a_chore_goes_from_its_replay_to_the_news_that_it_is_no_longer_asked_for() {
    let sandbox = Sandbox::new();
    let candidate = asked_for_tests(&sandbox);
    let edits =
        json!([{"path": "CLAUDE.md", "under": "Work", "new": "- Add the tests that a change needs."}]);
    let draft = json!({"title": "Add tests", "evidence": [candidate], "edits": edits, "after": "Edit(src/**)", "done": "Edit(tests/**)"});
    let id = sandbox.draft(draft).answer()["id"].as_str().unwrap().to_owned();
    let shown = sandbox.cli(&["accept", "--yes", &id]).ok();
    assert_has(&shown, "It would have come up before 2 of the 3 times that you asked, and in 2 of 6 turns.");
    assert_has(&shown, "It falls due after `Edit(src/**)`. Claude is then told, and is sent back once");
    let tried = sandbox.json(&["try", "add-tests"]);
    assert_eq!(["asked", "foreseen", "due", "turns"].map(|key| tried[key].clone()), [3, 2, 2, 6]);
    assert_has(sandbox.cli(&["try", "add-tests"]).ok(), "It followed: Edit(lib/c.ts)");

    for name in ["d", "e", "f", "g", "h"] {
        let session = sandbox.session(name);
        session.say(&format!("Build feature {name}"));
        edit(&session, "src/a.ts");
        edit(&session, "tests/a.ts");
        finish_turn(&session);
    }
    Reader::of(&sandbox).skim();
    let headline = "1.00 times a session before it was written (3 times in 3 reviewed sessions), and 0.00 times since (0 times in 5 reviewed sessions)";
    assert_has(sandbox.cli(&["status"]).ok(), headline);
    assert_has(sandbox.cli(&["report"]).ok(), headline);
    assert_eq!(sandbox.json(&["report"])["totals"]["repeats"], 2);
    let news = sandbox.session("i").start()["systemMessage"].to_string();
    assert_has(
        news,
        "You asked for it 3 times in 3 sessions. Not once in the 5 reviewed since; Claude did it unasked 5 times.",
    );
    sandbox.status();
    assert_lacks(sandbox.session("j").start().to_string(), "Not once");
}

#[test]
fn a_repeat_is_pointed_out_once_a_session_and_claude_can_link_it() {
    let sandbox = Sandbox::new();
    let candidate = asked_for_tests(&sandbox);
    sandbox.status();
    let session = sandbox.session("d");
    assert_lacks(told(session.say("Add a page for the basket")), "may repeat");
    let hint = told(session.say("can you update the tests"));
    assert_has(&hint, &format!("may repeat the rule {candidate}"));
    assert_has(sandbox.cli(&["link", &candidate, &first(r"(s-[0-9a-f]{10})", &hint)]).ok(), "said 4 times");
    assert_lacks(told(session.say("add or update some tests")), "may repeat");
}

#[test]
fn prompts_are_read_in_the_background_only_after_a_yes() {
    let sandbox = Sandbox::new();
    asked_for_tests(&sandbox);
    for name in ["d", "e", "f"] {
        sandbox.session(name).say(&format!("Build feature {name}"));
    }
    sandbox.status();
    let asked = sandbox.session("g").start();
    assert_has(asked["systemMessage"].to_string(), "skill-evo autoread on");
    assert_lacks(told(asked), "skill-evo:reader");
    assert_eq!(sandbox.session("g").decision_on("skill-evo autoread on"), "ask");

    sandbox.cli(&["autoread", "on"]).ok();
    assert_has(told(sandbox.session("h").start()), "skill-evo:reader");
    assert_lacks(sandbox.session("i").start().to_string(), "reader");
}

#[test]
fn a_skill_that_was_made_from_a_procedure_has_a_record() {
    let sandbox = Sandbox::new();
    let candidate = asked_for_tests(&sandbox);
    let edits = json!([{"path": ".claude/commands/cover.md", "new": "Read the diff.\n"}]);
    let timed = json!({"title": "Cover", "evidence": [candidate], "edits": edits, "after": "git commit"});
    assert_has(sandbox.draft(timed).refused(), "give its words as `text`");
    let skill = "---\nname: cover\ndescription: Use whenever tests are wanted.\n---\n1. Read the diff.\n";
    sandbox.accept_draft(json!({"title": "Cover", "evidence": [candidate], "edits": [{"path": ".claude/skills/cover/SKILL.md", "new": skill}]}));
    let session = sandbox.session("d");
    session.say("Build feature d");
    call(&session, "Skill", json!({"skill": "cover"}));
    let record = sandbox.cli(&["why", &candidate]).ok();
    assert_has(&record, "You said this 3 times");
    assert_has(&record, "Loaded in 1 session.");
}

#[test]
fn a_check_that_claude_proposes_reminds_from_the_yes() {
    let sandbox = Sandbox::new();
    let evidence = sandbox.correct("no, use pnpm here");
    let draft = json!({"title": "Use pnpm", "evidence": [evidence], "text": "Use pnpm.", "breach": {"command": "npm install"}});
    assert_has(
        Reader::of(&sandbox).0.call("propose", draft).unwrap(),
        "Its check is set to remind: Claude is told",
    );
}

#[test]
fn a_rule_is_said_as_its_line_stands_now() {
    let sandbox = with_rule(TESTS);
    let said_after = |name: &str, line: &str| {
        next_tick();
        sandbox.write("CLAUDE.md", line);
        let session = sandbox.session(name);
        session.say("Add a cart");
        sandbox.status();
        edit(&session, "src/a.ts") + &finish_turn(&session)
    };
    assert_has(said_after("a", "- Always add the tests.\n"), "Always add the tests.");
    assert_has(said_after("b", "- Always add the tests, briefly.\n"), "Always add the tests, briefly.");
    assert_eq!(said_after("c", "- Prices are in cents.\n"), "");
}

#[test]
fn a_pause_leaves_nothing_due() {
    let sandbox = with_rule(TESTS);
    let session = sandbox.session("a");
    session.say("Add a cart");
    edit(&session, "src/a.ts");
    sandbox.cli(&["pause"]).ok();
    edit(&session, "tests/a.ts");
    assert_eq!(finish_turn(&session), "");
    sandbox.cli(&["resume"]).ok();
    assert_eq!(finish_turn(&session), "");
}

#[test]
fn an_agent_can_be_what_shows_a_chore_done() {
    let sandbox = with_rule("home: CLAUDE.md\nafter: Edit(src/**)\ndone: Agent(tester)");
    for (agent, is_sent_back) in [("tester", false), ("writer", true)] {
        let session = sandbox.session(agent);
        session.say("Add a cart");
        edit(&session, "src/a.ts");
        let call =
            json!({"tool_name": "Agent", "tool_input": {"subagent_type": agent}, "tool_use_id": fresh_id()});
        session.send("PostToolBatch", json!({"tool_calls": [call]}));
        assert_eq!(!finish_turn(&session).is_empty(), is_sent_back);
    }
}
