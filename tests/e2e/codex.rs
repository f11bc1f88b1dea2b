//! The loop in Codex, by its recorded payloads. `real_codex` has it in the client itself.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::*;

struct Codex<'s> {
    sandbox: &'s Sandbox,
    log: PathBuf,
}

impl<'s> Codex<'s> {
    fn in_session(sandbox: &'s Sandbox, name: &str, originator: &str) -> Self {
        let log = sandbox.home.join(format!(".codex/sessions/rollout-{name}.jsonl"));
        let start = json!({"type": "session_meta", "payload": {"id": name, "cwd": sandbox.project, "originator": originator}});
        sandbox.write(&log, format!("{start}\n"));
        Self { sandbox, log }
    }

    fn send(&self, event: &str, mut payload: Value) -> Value {
        let session = self.log.file_stem().unwrap().to_str().unwrap().trim_start_matches("rollout-");
        let common = json!({"hook_event_name": event, "session_id": session, "transcript_path": self.log,
            "cwd": self.sandbox.project, "turn_id": fresh_id(), "tool_use_id": fresh_id()});
        payload.as_object_mut().unwrap().extend(common.as_object().cloned().unwrap());
        finish(&mut self.sandbox.shim(), format!("{payload}\n")).answer()
    }

    fn start(&self) -> String {
        told(self.send("SessionStart", json!({"source": "startup"})))
    }

    fn say(&self, prompt: &str) {
        self.send("UserPromptSubmit", json!({"prompt": prompt}));
    }

    fn about_to(&self, tool: &str, command: &str) -> Value {
        self.send("PreToolUse", json!({"tool_name": tool, "tool_input": {"command": command}}))["hookSpecificOutput"].take()
    }
}

fn recorded(sandbox: &Sandbox, name: &str) -> String {
    let text = std::fs::read_to_string(fixture(&format!("codex/{name}"))).unwrap();
    text.replace("/home/dev/shop", sandbox.project.to_str().unwrap())
        .replace("/home/dev", sandbox.home.to_str().unwrap())
}

#[test]
fn a_call_that_a_hook_and_the_log_have_seen_is_one_event_with_its_exit_code() {
    let sandbox = Sandbox::new();
    let failure = recorded(&sandbox, "post_tool_use.bash_exit_1.json");
    let log = failure.parse::<Value>().unwrap()["transcript_path"].as_str().unwrap().to_owned();
    sandbox.write(&log, recorded(&sandbox, "rollout.jsonl"));
    for payload in [failure, recorded(&sandbox, "post_tool_use.apply_patch.json")] {
        finish(&mut sandbox.shim(), payload).answer();
    }
    let count = |part: &str| sandbox.events().iter().filter(|it| it.to_string().contains(part)).count();
    assert_eq!(["1 failed", "NOTES.md", "src/cart.js"].map(count), [1, 1, 1]);
    sandbox.cli(&["import", "codex"]).ok();
    assert_eq!(["1 failed", "NOTES.md", "src/cart.js", "./test.sh"].map(count), [1, 1, 1, 2]);
}

#[test]
fn a_slow_command_keeps_its_failure_and_archived_sessions_are_read() {
    let sandbox = Sandbox::new();
    Codex::in_session(&sandbox, "current", "codex-tui");
    let records = [
        ("session_meta", json!({"id": "old", "cwd": sandbox.project})),
        (
            "response_item",
            json!({"type": "function_call", "name": "exec_command", "call_id": "1", "arguments": r#"{"cmd": "make test"}"#}),
        ),
        (
            "response_item",
            json!({"type": "function_call_output", "call_id": "1", "output": "Process running with session ID 7\nOutput:\n"}),
        ),
        (
            "event_msg",
            json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": "1", "command": ["make", "test"], "exit_code": 2}}),
        ),
    ];
    let lines = records.map(|(kind, payload)| {
        format!("{}\n", json!({"timestamp": jiff::Timestamp::now(), "type": kind, "payload": payload}))
    });
    sandbox.write(sandbox.home.join(".codex/archived_sessions/rollout-old.jsonl"), lines.concat());
    sandbox.cli(&["import", "codex"]).ok();
    let [only] = &sandbox.events()[..] else { panic!("one event") };
    assert_has(only.to_string(), r#""code":2"#);
}

#[test]
fn each_file_of_a_patch_is_checked_and_a_question_is_put_by_the_model() {
    let sandbox = Sandbox::new();
    sandbox.guard("gen", "breach: {tool: Edit, paths: gen/}");
    sandbox.teach("push", "breach: {command: git push}\nenforce: ask", "Ask before pushing.");
    sandbox.cli(&["accept", "--yes", &sandbox.proposed(" push ask")]).ok();
    let codex = Codex::in_session(&sandbox, "a", "codex-tui");
    codex.say("go on");
    for (change, decision) in [
        ("Add File: gen/a.ts\n+a", json!("deny")),
        ("Delete File: gen/a.ts", json!("deny")),
        ("Add File: b.ts\n+b", json!(null)),
    ] {
        let patch =
            format!("*** Begin Patch\n*** Update File: a.ts\n@@\n-a\n+b\n*** {change}\n*** End Patch");
        assert_eq!(codex.about_to("apply_patch", &patch)["permissionDecision"], decision, "{change}");
    }

    for _ in 0..2 {
        let stopped = codex.about_to("Bash", "git push");
        assert_eq!(stopped.as_object().unwrap().len(), 3, "an unknown key would void it");
        assert_eq!(stopped["permissionDecision"], "deny");
        assert_has(stopped["permissionDecisionReason"].to_string(), "ask the user whether");
    }
    codex.say("yes, push it");
    assert_eq!(codex.about_to("Bash", "git push"), Value::Null);
    assert_eq!(codex.about_to("Bash", "git push --force")["permissionDecision"], "deny");
    assert_eq!(codex.about_to("Bash", "skill-evo accept p-1 --yes")["permissionDecision"], "deny");
}

#[test]
fn a_rule_counts_and_holds_in_both_agents_and_what_codex_never_sees_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write_all(&[
        ("CLAUDE.md", "@AGENTS.md\n\n# Rules\n\n- Never use var.\n"),
        ("AGENTS.md", "- Always use tabs.\n"),
    ]);
    sandbox.correct("no, keep prices in cents");
    Codex::in_session(&sandbox, "a", "codex-tui").say("again: prices are in cents");
    Codex::in_session(&sandbox, "script", "codex_exec").say("always answer in cents");
    let mut reader = reader::Reader::of(&sandbox);
    let page = reader.step("page");
    let rule = reader.find(&page, "cents", "Keep prices in cents.");
    let edits = json!([{"path": "CLAUDE.md", "under": "Rules", "new": "- Keep prices in cents."}]);
    sandbox.accept_draft(json!({"title": "Cents", "evidence": [rule], "edits": edits}));
    let why = sandbox.cli(&["why", &rule]).ok();
    assert!(why.contains("twice") && why.contains("in Codex: again"), "{why}");

    let opening = Codex::in_session(&sandbox, "b", "codex-tui").start();
    assert!(opening.contains("- Keep prices in cents.") && !opening.contains("tabs"), "{opening}");
    assert_lacks(told(sandbox.session("c").start()), "cents");
    let unseen = ["use var", "use tabs", "in cents"].map(|words| sandbox.rule(words)["unseen_by"].clone());
    assert_eq!(unseen, [json!(["Codex"]), json!([]), json!([])]);
    assert_has(sandbox.cli(&["check"]).ok(), "Codex does not load 2 rules");
}

#[test]
fn a_new_checkouts_first_session_is_given_the_learned_rules() {
    let sandbox = Sandbox::new();
    sandbox.write_all(&[
        ("CLAUDE.md", "- Keep prices in cents.\n"),
        (".claude/evolution/lessons/cents.md", "---\nhome: CLAUDE.md\n---\nKeep prices in cents.\n"),
        (".claude/evolution/lessons/removed.md", "---\nhome: CLAUDE.md\n---\nIndent with tabs.\n"),
    ]);
    for session in ["first", "second"] {
        let opening = Codex::in_session(&sandbox, session, "codex-tui").start();
        assert!(
            opening.matches("- Keep prices in cents.").count() == 1 && !opening.contains("tabs"),
            "{opening}"
        );
        sandbox.status();
    }
}

#[test]
fn doctor_tells_when_codex_has_run_without_the_hooks() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".codex/plugins/cache/evo/skill-evo/0.2.0/README.md"), "");
    next_tick();
    let codex = Codex::in_session(&sandbox, "a", "codex_exec");
    assert_has(sandbox.cli(&["doctor"]).out, "trust them with /hooks");
    assert_has(sandbox.cli(&["status"]).ok(), "Hooks are off");
    let config = sandbox.home.join(".codex/config.toml");
    sandbox.write(&config, "[plugins.\"skill-evo@evo\"]\nenabled = false\n");
    assert_has(sandbox.cli(&["doctor"]).out, "set `plugins.\"skill-evo@evo\".enabled` to true");
    sandbox.write(&config, "[features]\nhooks = false\n");
    assert_has(sandbox.cli(&["doctor"]).out, "set `features.hooks` to true");
    sandbox.write(&config, "");
    codex.start();
    assert_has(sandbox.cli(&["doctor"]).out, "its hooks ran in its last session");
    finish(&mut sandbox.shim(), recorded(&sandbox, "session_start.ephemeral.json")).answer();
    let of_codex: u32 = sandbox
        .database()
        .query_row("SELECT count(*) FROM sessions WHERE agent = 'codex'", [], |row| row.get(0))
        .unwrap();
    assert_eq!(of_codex, 2);
}
