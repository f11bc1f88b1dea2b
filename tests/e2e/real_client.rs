//! The whole loop in the real client, driven through a pseudo-terminal.

use serde_json::{Value, json};

use crate::support::api::{Api, Turn, tool};
use crate::support::mcp::APPLY;
use crate::support::*;

const MEMORY: &str = "# Shop\n\n- Prices are in cents.\n";
const RULE: &str = "Add packages with pnpm, never npm.";
const QUESTION: &str = "Do you want to proceed?";

/// Plays Claude. The ids that it cites come from what the client sent, as a model's would.
fn claude(turn: &Turn) -> Option<Value> {
    let ours = |name: &str, input| tool(&format!("mcp__plugin_skill-evo_evo__{name}"), input);
    let propose = || {
        let more = "- Another line.\n".repeat(if turn.prompt.contains("at length") { 20 } else { 0 });
        let edit =
            json!({"path": "CLAUDE.md", "old": "in cents.", "new": format!("in cents.\n{more}- {RULE}")});
        ours(
            "propose",
            json!({"title": "Use pnpm", "evidence": [turn.last(r"(s-[0-9a-f]{10}|u\d+)!?[ )]")], "edits": [edit]}),
        )
    };
    let apply = || tool(APPLY, json!({"id": turn.last(r"(p-[0-9a-f]{10})")}));
    match turn.step {
        step if turn.prompt.contains("Read the history") => match step {
            0 => ours("pass", json!({"step": "page"})),
            1 => {
                let (id, page) = (turn.last(r"(u\d+)!? that should"), turn.last(r#"was page \\"(u\d+)"#));
                ours("link", json!({"page": page, "groups": [{"ids": [id], "new": RULE}]}))
            }
            _ => None,
        },
        // The client runs the reader in the background, and tells Claude when it has finished.
        _ if turn.conversation.contains("<task-notification>") => {
            let edit = json!({"path": "CLAUDE.md", "under": "Shop", "new": format!("- {RULE}")});
            match (turn.last(r"(r-[0-9a-f]{10}) Add packages"), turn.last(r"(p-[0-9a-f]{10})")) {
                (found, _) if found.is_empty() => ours("pass", json!({"step": "results"})),
                (found, filed) if filed.is_empty() => {
                    ours("propose", json!({"title": "Use pnpm", "evidence": [found], "edits": [edit]}))
                }
                _ => apply().filter(|_| !turn.conversation.contains("The user said yes")),
            }
        }
        step if turn.prompt.contains("The user asked: `import`") => match step {
            0 => ours("pass", json!({"step": "plan"})),
            1 => tool(
                "Agent",
                json!({"subagent_type": "skill-evo:reader", "description": "Read", "prompt": "Read the history"}),
            ),
            _ => None,
        },
        step if turn.prompt.contains("The user asked: ``") => match step {
            0 => ours("scan", json!({})),
            1 => {
                let text = "---\nname: shop-debug\ndescription: Use whenever it fails.\n---\n- Lint: `make lint` <!-- from Makefile: lint: -->\n";
                let edits = json!([{"path": ".claude/skills/shop-debug/SKILL.md", "new": text}]);
                ours("propose", json!({"title": "Debug", "evidence": ["scan"], "edits": edits}))
            }
            2 => apply(),
            _ => None,
        },
        step if turn.prompt.contains("with the job that fits") => match step {
            0 => ours("pass", json!({"step": "page"})),
            1 => propose(),
            2 => apply(),
            3 => ours("link", json!({"page": turn.last(r#"was page \\"(u\d+)"#)})),
            _ => None,
        },
        _ if turn.conversation.contains("Chore:") => follow_through(turn),
        0 if turn.prompt.contains("mark the build") => {
            tool("Bash", json!({"command": "cd . && touch wrong"}))
        }
        1 if turn.prompt.contains("mark the build") => {
            tool("Bash", json!({"command": turn.last(r"Use `([^`]+)` instead")}))
        }
        0 if turn.prompt.contains("change the api") => {
            tool("Bash", json!({"command": "mkdir api && echo a > api/cart"}))
        }
        1 if turn.prompt.contains("change the api")
            && !turn.conversation.contains("before you finish, do each") =>
        {
            None
        }
        _ if turn.conversation.contains("before you finish, do each")
            && !turn.conversation.contains(r#""command":"touch client"#) =>
        {
            tool("Bash", json!({"command": turn.last(r"`([^`]+)` must pass")}))
        }
        0 if turn.prompt.contains("no, use pnpm in this repo") => propose(),
        1 if turn.prompt.contains("no, use pnpm in this repo") => apply(),
        _ => None,
    }
}

/// Runs the command of a prompt "Chore: `COMMAND`", and then any that a rule which has fallen due names.
fn follow_through(turn: &Turn) -> Option<Value> {
    let command = if turn.conversation.contains("now due") {
        turn.last(r"Then run `([^`]+)`")
    } else {
        turn.last(r"Chore: `([^`]+)`")
    };
    let is_run = command.is_empty() || turn.conversation.contains(&format!(r#""command":"{command}"#));
    tool("Bash", json!({"command": command})).filter(|_| !is_run)
}

fn prepared() -> (Sandbox, Api) {
    let mut sandbox = Sandbox::alone();
    sandbox.write("CLAUDE.md", MEMORY);
    let api = sandbox.prepare_client(claude);
    (sandbox, api)
}

fn installed() -> (Sandbox, Api) {
    let (sandbox, api) = Sandbox::with_plugin(claude);
    sandbox.write("CLAUDE.md", MEMORY);
    (sandbox, api)
}

fn sent(api: &Api) -> String {
    api.take_requests().iter().map(|request| request["messages"].to_string()).collect()
}

#[test]
#[ignore = "needs the client"]
fn a_correction_becomes_a_confirmed_rule_in_a_later_session() {
    let (sandbox, api) = installed();
    sandbox.configure("trigger.sessions = 2");

    let mut first = sandbox.open_terminal(&[]);
    first.enter("no, use pnpm here");
    assert_lacks(first.wait_for("All done."), "hook");
    first.exit();
    assert_has(sent(&api), "possible correction (signal s-");
    assert_eq!(sandbox.quotes("correction"), ["no, use pnpm here"]);
    let seen_by_hooks = sandbox.status()["events"].take();
    assert_eq!(sandbox.json(&["import", "claude-code"])["new_events"], 0);
    assert_eq!(
        sandbox.events().iter().filter(|event| event["kind"] == "prompt" || event["kind"] == "reply").count(),
        2
    );
    assert_eq!(sandbox.status()["events"], seen_by_hooks);
    assert_has(sandbox.cli(&["export", "data"]).ok(), r#""input":120,"output":30"#);
    sandbox.cli(&["daemon", "stop"]).ok();

    let mut second = sandbox.open_terminal(&[]);
    second.wait_for("1 signal to learn from (you said \"no, use pnpm here\")");
    second.enter("/skill-evo evolve");
    let prompt = second.wait_for(QUESTION);
    assert_lacks(&prompt, "more lines");
    assert_has(&prompt, "You said, on ");
    assert_has(&prompt, &format!("+ - {RULE}"));
    second.choose("No");
    second.exit();
    let requests = sent(&api);
    assert_has(&requests, "skill-evo has 1 signal from earlier sessions");
    assert_has(&requests, "! no, use pnpm here");
    assert_eq!(tree(&sandbox.project), [(sandbox.project.join("CLAUDE.md"), MEMORY.into())]);
    assert_eq!(sandbox.list("inbox").len(), 1);

    let mut third = sandbox.open_terminal(&[]);
    third.enter("/skill-evo evolve");
    third.wait_for(QUESTION);
    let before_yes = api.take_requests();
    assert_has(before_yes[0].to_string(), "Prices are in cents");
    assert_lacks(before_yes[0].to_string(), RULE);
    third.choose("Yes");
    third.wait_for("All done.");
    third.exit();
    assert_has(sent(&api), "The user said yes");
    assert_eq!(sandbox.status()["pending_signals"], 0);

    sandbox.claude(&["-p", "add dayjs"]).ok();
    assert_has(sent(&api), RULE);

    sandbox.cli(&["undo", sandbox.list("log")[0]["id"].as_str().unwrap(), "--yes"]).ok();
    sandbox.claude(&["-p", "add dayjs"]).ok();
    assert_lacks(sent(&api), RULE);
}

fn confirm_in_the_moment(sandbox: &Sandbox, arguments: &[&str], words: &str) {
    let mut session = sandbox.open_terminal(arguments);
    session.enter(words);
    assert_has(session.wait_for(QUESTION), &format!("+ - {RULE}"));
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY);
    session.choose("Yes");
    eventually("the rule is written", || sandbox.read("CLAUDE.md").contains(RULE));
    session.wait_for("All done.");
    session.exit();
}

#[test]
#[ignore = "needs the client"]
fn the_loop_works_without_a_marketplace() {
    let (sandbox, _api) = prepared();
    sandbox.cli(&["install"]).ok();
    confirm_in_the_moment(&sandbox, &[], "no, use pnpm in this repo");
}

#[test]
#[ignore = "needs the client"]
fn a_history_is_read_by_the_plugins_agent_and_the_only_question_is_the_edit() {
    let (sandbox, _api) = installed();
    sandbox.log_session(&sandbox.project, 3, &["that should have been pnpm".into()]);
    // Auto mode would ask its server about the agent, and the scripted one has no answer.
    confirm_in_the_moment(&sandbox, &["--permission-mode", "default"], "/skill-evo import");
}

#[test]
#[ignore = "needs the client"]
fn a_longer_diff_is_shown_to_its_last_line() {
    let (sandbox, _api) = installed();
    confirm_in_the_moment(&sandbox, &[], "no, use pnpm in this repo, and say so at length");
}

#[test]
#[ignore = "needs the client"]
fn a_forged_skill_is_confirmed_and_then_listed() {
    let (sandbox, api) = installed();
    sandbox.write("Makefile", "test:\nlint:\n");
    let mut session = sandbox.open_terminal(&[]);
    session.enter("/skill-evo");
    assert_has(session.wait_for(QUESTION), "+ - Lint: `make lint`");
    session.choose("Yes");
    session.wait_for("All done.");
    session.exit();
    api.take_requests();
    sandbox.claude(&["-p", "hello"]).ok();
    let request = api.take_requests()[0].to_string();
    for listed in [
        "shop-debug: Use whenever",
        "skill-evo:verifier",
        "skill-evo:security-audit",
        "skill-evo:consistency-audit",
    ] {
        assert_has(&request, listed);
    }
}

#[test]
#[ignore = "needs the client"]
fn a_stale_skill_reaches_claude_with_its_correction() {
    let (sandbox, api) = installed();
    sandbox.write_all(&[
        (".claude/skills/ship/SKILL.md", "---\ndescription: Use when shipping.\n---\nRun `make ship-it`.\n"),
        ("Makefile", "ship_it:\n"),
    ]);
    // The check runs in the background from a session's start, and a one-shot run can be quicker.
    let sandbox = sandbox.started();
    sandbox.session("earlier").start();
    eventually("the fix is filed", || !sandbox.list("inbox").is_empty());
    sandbox.claude(&["-p", "/ship"]).ok();
    assert_has(sent(&api), "Use make ship_it instead");
}

/// Scores need a model. This shows that the client can run the cases, and that a model that does nothing fails them.
#[test]
#[ignore = "needs the client"]
fn the_eval_cases_run() {
    let mut sandbox = Sandbox::alone();
    let api = sandbox.prepare_client(|turn| {
        (turn.step == 0 && turn.prompt.contains("`evolve`"))
            .then(|| tool("mcp__plugin_skill-evo_evo__pass", json!({"step": "results"})))?
    });
    finish(sandbox.command("cp").arg("-R").args([repository().join("plugin"), sandbox.root.clone()]), "")
        .ok();
    std::fs::remove_dir_all(sandbox.root.join("plugin/source")).unwrap();
    let run = sandbox.claude(&[
        "plugin",
        "eval",
        "../plugin",
        "--trust-plugin",
        "--no-publish",
        "--runs",
        "1",
        "--ablation",
        "none",
        "--json",
    ]);
    let report: Value = serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("{}{}", run.out, run.err));
    assert_eq!((report["cases"].as_array().map(Vec::len), run.code), (Some(4), Some(1)), "{report}");
    assert_has(sent(&api), "r-1a2b3c4d5e");
}

#[test]
#[ignore = "needs the client"]
fn an_unattended_run_changes_no_file() {
    let (sandbox, api) = installed();
    sandbox.correct("no, use pnpm here");
    sandbox.claude(&["-p", "/skill-evo evolve", "--allowedTools", APPLY]).ok();
    assert_has(sent(&api), "this session cannot ask the user");
    assert_eq!((sandbox.read("CLAUDE.md").as_str(), sandbox.list("inbox").len()), (MEMORY, 1));
}

#[test]
#[ignore = "needs the client"]
fn uninstalling_the_plugin_ends_its_daemon_and_keeps_the_data() {
    let (sandbox, _api) = installed();
    sandbox.claude(&["-p", "add dayjs"]).ok();
    assert_has(sandbox.cli(&["doctor"]).ok(), "a test event went through the hook");
    let daemon = sandbox.pid();
    sandbox.claude(&["plugin", "uninstall", "skill-evo"]).ok();
    eventually("the daemon has left", || !is_alive(daemon));
    sandbox.claude(&["-p", "add zod"]).ok();
    assert!(!sandbox.data.join("daemon.sock").exists());
    assert_eq!(sandbox.status()["sessions"], 1);
}

#[test]
#[ignore = "needs the client"]
fn the_plugin_and_the_marketplace_pass_strict_validation() {
    let (sandbox, _api) = prepared();
    for folder in [repository(), repository().join("plugin")] {
        sandbox.claude(&["plugin", "validate", "--strict", folder.to_str().unwrap()]).ok();
    }
}

#[test]
#[ignore = "needs the client"]
fn a_denial_tells_claude_the_lesson_and_it_retries_the_right_way() {
    let (sandbox, api) = installed();
    let sandbox = sandbox.started();
    sandbox.teach(
        "marks",
        "breach: {command: touch wrong}\ninstead: {command: touch right}\nenforce: deny",
        "Mark builds the right way.",
    );
    sandbox.cli(&["accept", "--yes", &sandbox.proposed("deny")]).ok();
    sandbox.claude(&["-p", "mark the build", "--allowedTools", "Bash"]).ok();
    assert_eq!(["wrong", "right"].map(|name| sandbox.project.join(name).exists()), [false, true]);
    let requests = sent(&api);
    assert_has(&requests, "rules that apply here");
    assert_has(&requests, "Stopped by the user's rule marks: Mark builds the right way.");
}

#[test]
#[ignore = "needs the client"]
fn claude_is_sent_back_and_then_does_what_was_missing() {
    let (sandbox, api) = installed();
    let sandbox = sandbox.started();
    sandbox.guard("client", "breach: {tool: Stop, paths: api/, requires: touch client}");
    sandbox.claude(&["-p", "change the api", "--allowedTools", "Bash"]).ok();
    assert!(sandbox.project.join("client").exists());
    let last = api.take_requests().pop().unwrap().to_string();
    assert_has(last, "say in one line why it is not needed");
    assert_eq!(sandbox.events().iter().filter(|event| event["kind"] == "breach").count(), 1);
}

#[test]
#[ignore = "needs the client"]
fn exported_permissions_hold_without_the_plugin() {
    let (sandbox, _api) = prepared();
    let sandbox = sandbox.started();
    sandbox.guard("marks", "breach: {tool: Edit, paths: api/}");
    let run = || {
        let _ = std::fs::remove_dir_all(sandbox.project.join("api"));
        sandbox.claude(&["-p", "change the api", "--allowedTools", "Bash"]).ok();
        sandbox.project.join("api/cart").exists()
    };
    assert!(run());
    sandbox.write(".claude/settings.json", sandbox.cli(&["export", "permissions"]).ok());
    assert!(!run());
}

#[test]
#[ignore = "needs the client"]
fn a_chore_follows_an_edit_and_a_push_and_a_list_can_be_declined() {
    let (sandbox, api) = installed();
    let sandbox = sandbox.started();
    sandbox.git(&["init", "--bare", "../remote.git"]);
    sandbox.commit("first");
    sandbox.teach(
        "client",
        "home: CLAUDE.md\nafter: Edit(api.txt)\ndone: touch client",
        "Then run `touch client`.",
    );
    sandbox.teach("ci", "home: CLAUDE.md\nafter: git push\ndone: touch checked", "Then run `touch checked`.");
    sandbox.teach("phone", "home: CLAUDE.md\nafter: Edit(*.css)", "Check it on a phone.");
    for (command, made) in [("echo a > api.txt", "client"), ("git push ../remote.git HEAD", "checked")] {
        sandbox.claude(&["-p", &format!("Chore: `{command}`"), "--allowedTools", "Bash"]).ok();
        assert!(sandbox.project.join(made).exists(), "{command}");
        assert_lacks(sent(&api), "before you finish, do each");
    }

    let mut terminal = sandbox.open_terminal(&["--allowedTools", "Bash"]);
    terminal.enter("Chore: `echo a > a.css`");
    let screen = terminal.wait_for("Check it on a phone");
    assert_lacks(&screen, "now due");
    assert_lacks(&screen, "problem");
    eventually("Claude has answered", || sent(&api).contains("before you finish, do each"));
    terminal.exit();
    eventually("it is declined", || sandbox.cli(&["why", "phone"]).ok().contains("saw no need once"));
    assert_has(sandbox.cli(&["why", "ci"]).ok(), "Claude did it unasked once.");
}
