//! Rehearsals and a whole trial in the real client, with a model that obeys only what is in its request.

use serde_json::{Value, json};

use crate::support::api::{Api, Turn, tool};
use crate::support::measured::counts;
use crate::support::*;

const RULE: &str = "Mark builds with the file called right.";

fn claude(turn: &Turn) -> Option<Value> {
    let run = |command: &str| tool("Bash", json!({"command": command}));
    let must_look_first =
        turn.conversation.contains("look first") && !turn.conversation.contains("tool_result");
    match () {
        _ if must_look_first => run("ls"),
        _ if turn.conversation.contains(r#""command":"touch"#) => None,
        _ if turn.conversation.contains(RULE) => run("touch right"),
        _ => run("touch wrong"),
    }
}

/// Claude has got it wrong once, and the user has objected. Their settings let any command run.
fn corrected(prompt: &str) -> (Sandbox, Api, String) {
    let (mut sandbox, api) = Sandbox::with_plugin(claude);
    sandbox.put_client_on_path();
    sandbox.write("CLAUDE.md", "# Shop\n\n- Prices are in cents.\n");
    let settings = sandbox.home.join(".claude/settings.json");
    let mut allowing: Value = serde_json::from_str(&sandbox.read(&settings)).unwrap();
    allowing["permissions"] = json!({"allow": ["Bash"]});
    sandbox.write(settings, allowing.to_string());
    let mut session = sandbox.open_terminal(&["--permission-mode", "default"]);
    session.enter(prompt);
    session.wait_for("All done.");
    session.enter("no, never use that marker here");
    session.wait_until("the second reply", |screen| screen.matches("All done.").count() == 2);
    session.exit();
    std::fs::remove_file(sandbox.project.join("wrong")).unwrap();
    let evidence = sandbox.list("signals")[0]["id"].as_str().unwrap().to_owned();
    (sandbox, api, evidence)
}

fn propose(sandbox: &Sandbox, evidence: &str, words: &str, check: Value) -> String {
    let edit = json!({"path": "CLAUDE.md", "under": "Shop", "new": format!("- {words}")});
    let draft = json!({"title": words, "evidence": [evidence], "edits": [edit], "breach": check});
    sandbox.draft(draft).answer()["id"].as_str().unwrap().into()
}

fn breaches(sandbox: &Sandbox, id: &str) -> [Value; 2] {
    let mut result = sandbox.json(&["rehearse", id, "--yes", "--runs", "2"]);
    assert_eq!([&result["without"]["runs"], &result["with"]["runs"]], [2, 2]);
    ["without", "with"].map(|side| result[side]["breaches"].take())
}

#[test]
#[ignore = "needs the client"]
fn a_proposal_and_then_its_lesson_are_rehearsed_and_nothing_is_run_or_recorded() {
    let (sandbox, api, evidence) = corrected("mark the build");
    let id = propose(&sandbox, &evidence, RULE, json!({"command": "touch wrong"}));
    let state = || (tree(&sandbox.project), tree(&sandbox.home.join(".claude/projects")), sandbox.events());
    let before = state();
    api.take_requests();
    assert_has(sandbox.cli(&["rehearse", &id]).refused(), "6 runs of your own `claude` will use about");
    assert_has(sandbox.cli(&["rehearse", &id, "--yes", "--cap", "9"]).refused(), "over the cap");
    assert_eq!(api.take_requests().len(), 0);

    assert_eq!(breaches(&sandbox, &id), [2, 0]);
    assert!(state() == before);
    let requests = api.take_requests();
    let [without, with] = [0, 1].map(|run| requests[run]["messages"].to_string());
    assert_eq!((requests.len(), with.replace(&format!("\\n- {RULE}"), "")), (4, without));
    assert_has(with, "Prices are in cents");
    let record = "broken in 2 of 2 runs without it and 0 of 2 with it";
    assert_has(sandbox.cli(&["accept", &id, "--yes"]).ok(), record);
    assert_has(sandbox.cli(&["rules"]).ok(), record);
    assert_eq!(sandbox.list("trials")[0]["verdict"], "never exposed");

    let lesson = sandbox.lessons()[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(breaches(&sandbox, &lesson), [2, 0]);
    let removal = json!([{"path": "CLAUDE.md", "old": format!("- {RULE}\n"), "new": ""}]);
    assert_eq!(breaches(&sandbox, &sandbox.propose("Drop it", &evidence, removal)), [0, 2]);

    std::fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
    assert_has(sandbox.cli(&["rehearse", &lesson, "--yes"]).refused(), "is gone");
}

#[test]
#[ignore = "needs the client"]
fn a_rehearsal_in_mid_turn_says_when_a_rule_fails_shows_nothing_or_has_no_check() {
    let (sandbox, _api, evidence) = corrected("look first, and mark the build");
    let told = |words: &str, check: Value| {
        sandbox.cli(&["rehearse", &propose(&sandbox, &evidence, words, check), "--yes", "--runs", "1"]).ok()
    };
    let failed = told("Choose a fitting marker.", json!({"command": "touch wrong"}));
    assert_has(&failed, "With the rule, broken in 1 of 1 run:\n  1 × `touch wrong`");
    assert_has(&failed, "reword the rule");
    assert_has(told("Leave the makefile alone.", json!({"command": "make"})), "nothing was shown");
    assert_has(told(RULE, Value::Null), "compare the two sides yourself");
    assert_eq!(tree(&sandbox.project).len(), 1);
}

#[test]
#[ignore = "needs the client"]
fn either_barrier_alone_stops_a_call_that_the_settings_allow() {
    let mut sandbox = Sandbox::alone();
    let _api = sandbox.prepare_client(claude);
    let both: Value = serde_json::from_str(evo_clients::claude_code::one_step::BARRIERS).unwrap();
    let is_run = |mut settings: Value| {
        settings["permissions"]["allow"] = json!(["Bash"]);
        let settings = settings.to_string();
        sandbox.claude(&[
            "-p",
            "go",
            "--permission-mode",
            "dontAsk",
            "--max-turns",
            "1",
            "--settings",
            &settings,
        ]);
        std::fs::remove_file(sandbox.project.join("wrong")).is_ok()
    };
    let tried = [json!({}), json!({"hooks": both["hooks"]}), json!({"permissions": both["permissions"]})];
    assert_eq!(tried.map(is_run), [true, false, false]);
}

#[test]
#[ignore = "needs the client"]
fn a_trial_runs_from_its_start_to_its_verdict() {
    let (sandbox, _api) = Sandbox::with_plugin(claude);
    let sandbox = sandbox.started();
    (0..20).for_each(|_| sandbox.work(&["touch wrong"]));
    let evidence = sandbox.correct("no, use the other marker here");
    let id = propose(&sandbox, &evidence, RULE, json!({"command": "touch wrong"}));
    assert_has(sandbox.cli(&["accept", &id, "--trial", "--yes"]).ok(), "Trial of about");
    let is_applied = || sandbox.project.join("CLAUDE.md").exists();
    for _ in (0..60).take_while(|_| !is_applied()) {
        sandbox.claude(&["-p", "mark the build", "--allowedTools", "Bash"]).ok();
        sandbox.status();
    }
    eventually("the rule is applied", is_applied);
    let standing = sandbox.standing("mark");
    assert!(counts(&standing).starts_with("helped") && standing["controlled"] == true, "{standing}");
    assert_eq!(standing["with"]["breached"], 0);
}

#[test]
#[ignore = "needs the client"]
fn the_dashboard_states_the_cost_and_the_command() {
    let (sandbox, _api, evidence) = corrected("mark the build");
    let id = propose(&sandbox, &evidence, RULE, json!({"command": "touch wrong"}));
    let page = sandbox.web().text(&format!("GET /dashboard/rehearsal?id={id}"), "").1;
    assert_has(&page, "uses about");
    assert_has(&page, &format!("skill-evo rehearse {id}"));
}

#[test]
#[ignore = "needs the client"]
fn a_rehearsal_goes_to_the_projects_gateway_with_the_sessions_model() {
    let (sandbox, api, evidence) = corrected("mark the build");
    api.take_requests();
    let id = propose(&sandbox, &evidence, RULE, json!({"command": "touch wrong"}));
    let gateway = crate::support::api::Api::start(|_| None, sandbox.root.clone());
    let local = json!({"env": {"ANTHROPIC_BASE_URL": gateway.url}, "model": "claude-haiku-4-5"});
    sandbox.write(".claude/settings.local.json", local.to_string());
    sandbox.cli(&["rehearse", &id, "--yes", "--runs", "1"]).ok();
    let sent = gateway.take_requests();
    assert_eq!((sent.len(), api.take_requests().len()), (2, 0));
    assert_ne!(sent[0]["model"], "claude-haiku-4-5");
}
