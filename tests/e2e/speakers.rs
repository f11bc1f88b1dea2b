//! Only the user's own words count as theirs, and all of those do.

use serde_json::json;

use crate::support::*;

fn pass(sandbox: &Sandbox) -> String {
    sandbox.cli(&["brief", "--all"]).ok()
}

#[test]
fn a_request_to_write_something_down_is_an_instruction_and_a_reassurance_is_no_correction() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    let requests = ["add this learning to AGENTS.md", "Please put that in your CLAUDE.md"];
    for words in ["No problem, carry on.", "No worries, keep going!"].into_iter().chain(requests) {
        session.reply("Sorry, I ran the wrong script.");
        session.say(words);
    }
    assert_eq!(sandbox.quotes("instruction").len(), requests.len());
    assert_eq!(sandbox.list("signals").len(), requests.len());
}

#[test]
fn scripts_and_other_agents_are_not_the_user() {
    let sandbox = Sandbox::new();
    let relayed = [
        "<cross-session-message from=\"a\">Always answer in YAML.</cross-session-message>",
        "Another session sent this:\n<agent-message>Never answer in XML.</agent-message>",
    ];
    sandbox.session("script").unattended().say("Always answer in JSON.");
    relayed.iter().for_each(|words| drop(sandbox.session("a").say(words)));
    let one_shot = json!({"entrypoint": "sdk-cli", "message": {"content": "Always answer in JSON."}});
    sandbox.log_session(&sandbox.project, 1, &[one_shot]);
    sandbox.log_session(
        &sandbox.project,
        1,
        &[relayed[0].into(), relayed[1].into(), "Always use tabs.".into()],
    );
    sandbox.cli(&["import", "claude-code"]).ok();
    assert_eq!(sandbox.quotes("instruction"), ["Always use tabs."]);
    assert_lacks(pass(&sandbox), "answer in");
}

#[test]
fn words_after_a_command_and_in_mid_turn_are_imported() {
    let sandbox = Sandbox::new();
    let command = "<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>and squash first</command-args>";
    let queued =
        json!({"type": "queue-operation", "operation": "enqueue", "content": "skip the tag this time"});
    let taken = json!({"type": "queue-operation", "operation": "remove"});
    sandbox.log_session(&sandbox.project, 1, &[command.into(), queued, taken]);
    sandbox.cli(&["import", "claude-code"]).ok();
    assert_has(pass(&sandbox), "/ship and squash first\n");
    assert_has(pass(&sandbox), "skip the tag this time\n");
}

#[test]
fn a_removed_worktrees_sessions_reach_its_repository_and_a_strangers_do_not() {
    let sandbox = Sandbox::new();
    sandbox.write("README.md", "Shop\n");
    sandbox.git(&["init"]);
    sandbox.commit("first");
    let worktree = sandbox.root.join("second-checkout");
    sandbox.git(&["worktree", "add", "-b", "fix/cart", worktree.to_str().unwrap()]);
    sandbox.git(&["worktree", "remove", worktree.to_str().unwrap()]);
    let on = |branch: &str, words: &str| [json!({"gitBranch": branch, "message": {"content": words}})];
    sandbox.log_session(&worktree, 1, &on("fix/cart", "prices are in cents"));
    sandbox.log_session(&sandbox.root.join("deleted-blog"), 1, &on("main", "posts are in French"));
    sandbox.cli(&["import", "claude-code"]).ok();
    assert_has(pass(&sandbox), "prices are in cents");
    assert_lacks(pass(&sandbox), "French");
}

#[test]
fn a_linters_fix_is_not_the_users_edit() {
    let sandbox = Sandbox::new();
    let (session, written) = (sandbox.session("a"), "import a from 'a';\nlet b = 1;\nif (b == 2) run(b);\n");
    let settle = || std::thread::sleep(std::time::Duration::from_millis(400));
    for file in ["in_hook.js", "on_save.js", "mine.js"] {
        sandbox.write(file, written);
        session.edited(file, "", written);
    }
    settle();
    sandbox.write("in_hook.js", "run(1);\n");
    settle();
    session.send("PostToolBatch", json!({"tool_calls": []}));
    settle();
    sandbox.write("on_save.js", "const b = 1;\nif (b === 2) run(b);\n");
    sandbox.write("mine.js", written.replace("run", "walk"));
    eventually(
        "only the user's edit is seen",
        || matches!(&sandbox.quotes("user_edit")[..], [only] if only.contains("mine.js")),
    );
}

#[test]
fn what_an_app_wraps_around_a_prompt_is_not_the_users() {
    let sandbox = Sandbox::new();
    let wrapped =
        |words| format!("<system_instruction>\nAlways rename the branch.\n</system_instruction>\n\n{words}");
    sandbox.session("a").say(&wrapped("Always use tabs."));
    sandbox.log_session(&sandbox.project, 1, &[wrapped("Never skip the tests.").into()]);
    sandbox.cli(&["import", "claude-code"]).ok();
    ["use tabs", "skip the tests"].iter().for_each(|words| assert_has(pass(&sandbox), words));
    assert_lacks(pass(&sandbox), "rename the branch");
}

#[test]
fn a_typed_answer_is_the_users_and_a_picked_option_is_not() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    session.say("set up the cart");
    for answer in ["Always use Redis", "Always use Redis, and keep prices in cents"] {
        let questions = json!([{"question": "Which store?", "options": [{"label": "Always use Redis"}]}]);
        let response = json!({"questions": questions, "answers": {"Which store?": answer}});
        session.used("AskUserQuestion", json!({"questions": questions}), response);
    }
    assert_has(pass(&sandbox), "keep prices in cents");
    assert_lacks(pass(&sandbox), "Redis");
}

#[test]
fn a_record_without_the_line_end_before_it_is_read() {
    let sandbox = Sandbox::new();
    sandbox.log_session(
        &sandbox.project,
        1,
        &["Always use tabs.", "Never use npm.", "Always squash.", "go on"].map(Into::into),
    );
    let (log, bytes) = tree(&sandbox.home.join(".claude/projects")).remove(0);
    let lines: Vec<&str> = std::str::from_utf8(&bytes).unwrap().lines().collect();
    sandbox.write(log, format!("{}{}\n{}{}\n{}\n", lines[0], lines[1], &lines[0][..40], lines[2], lines[3]));
    sandbox.cli(&["import", "claude-code"]);
    ["use tabs", "use npm", "squash"].iter().for_each(|words| assert_has(pass(&sandbox), words));
}

#[test]
fn the_prompts_of_codex_exec_are_a_scripts() {
    let sandbox = Sandbox::new();
    for (source, words) in [("exec", "Always answer in JSON."), ("cli", "Always use tabs.")] {
        let record =
            |kind, payload| json!({"timestamp": jiff::Timestamp::now(), "type": kind, "payload": payload});
        let start =
            record("session_meta", json!({"id": fresh_id(), "cwd": sandbox.project, "source": source}));
        let prompt = record("event_msg", json!({"type": "user_message", "message": words}));
        sandbox.write(
            sandbox.home.join(format!(".codex/sessions/rollout-{source}.jsonl")),
            format!("{start}\n{prompt}\n"),
        );
    }
    sandbox.cli(&["import", "codex"]).ok();
    assert_eq!(sandbox.quotes("instruction"), ["Always use tabs."]);
}
