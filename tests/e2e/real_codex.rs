//! All of the loop in the real Codex, installed from a git URL on a machine without Rust.

use serde_json::{Value, json};

use crate::support::api::{Turn, tool};
use crate::support::codex::call;
use crate::support::*;

fn script(turn: &Turn) -> Option<Value> {
    let shell = |line: &str| call("exec_command", json!({"cmd": line}));
    let ours = |name: &str, input| call(&format!("mcp__skill_evo__{name}"), input);
    let edits = json!([{"path": "AGENTS.md", "under": "Rules", "new": "- Never touch wrong."}]);
    let rule = json!({"title": "Marks", "evidence": ["last-prompt"], "edits": edits, "enforce": "deny",
        "breach": {"command": "touch wrong"}, "instead": {"command": "touch right"}});
    match (turn.step, |words| turn.prompt.contains(words)) {
        (0, says) if says("never touch wrong") => ours("propose", rule),
        (1, says) if says("never touch wrong") || says("ask again") => {
            ours("apply", json!({"ids": [turn.last(r"(p-[0-9a-f]{10})")]}))
        }
        (0, says) if says("ask again") => ours("propose", json!({"with": [turn.last(r"(p-[0-9a-f]{10})")]})),
        (0, says) if says("mark the build") => shell("touch wrong"),
        (1, says) if says("mark the build") => shell(&turn.last(r"Use `([^`]+)` instead")),
        (0, says) if says("change the api") => {
            call("apply_patch", json!("*** Begin Patch\n*** Add File: api/cart\n+a\n*** End Patch"))
        }
        (0, says) if says("before you finish") => shell("touch client"),
        (0, says) if says("in the other agent") => tool("Bash", json!({"command": "touch wrong"})),
        _ => None,
    }
}

#[test]
#[ignore = "needs the clients"]
fn a_rule_is_learned_and_kept_in_codex_and_stops_a_call_in_claude_code() {
    let mut sandbox = Sandbox::alone();
    let api = sandbox.prepare_client(script);
    sandbox.prepare_codex(&api);
    sandbox.write("AGENTS.md", "# Rules\n");
    sandbox.commit("first");
    sandbox.git(&["init", "--bare", sandbox.root.join("evo.git").to_str().unwrap()]);
    sandbox.publish_sources(&repository());
    sandbox.publish_programs(&repository().join("plugin"));
    let marketplace = format!("{}/evo.git", api.url);
    sandbox.codex(&["plugin", "marketplace", "add", &marketplace]).ok();
    sandbox.codex(&["plugin", "add", "skill-evo@skill-evo"]).ok();

    let mut session = sandbox.open_codex();
    session.wait_for("Trust all");
    session.press("2\r");
    session.wait_for("›");
    session.enter("no, never touch wrong");
    for (answer, is_applied) in [("\r", false), ("\x1b[A\r", true)] {
        assert_has(session.wait_for("Apply this?"), "+ - Never touch wrong.");
        session.press(answer);
        session.wait_until("the turn's end", |screen| {
            !screen.contains("Apply this?") && !screen.contains("to interrupt")
        });
        assert_eq!(sandbox.read("AGENTS.md").contains("Never touch"), is_applied, "{}", session.screen());
        if !is_applied {
            session.enter("ask again");
        }
    }
    drop(session);
    assert_has(sandbox.cli(&["log"]).ok(), "no, never touch wrong");

    sandbox.codex(&["exec", "mark the build"]).ok();
    assert_eq!(["wrong", "right"].map(|it| sandbox.project.join(it).exists()), [false, true]);

    sandbox.teach("client", "after: Edit(api/**)\ndone: touch client", "Rebuild the client.");
    api.take_requests();
    sandbox.codex(&["exec", "change the api"]).ok();
    assert!(sandbox.project.join("client").exists());
    assert_eq!(
        api.take_requests().last().unwrap().to_string().matches("before you finish, do each").count(),
        1
    );
    assert_has(sandbox.cli(&["doctor"]).out, "its hooks ran in its last session");

    sandbox.install_plugin(&marketplace);
    sandbox.claude(&["-p", "--allowedTools", "Bash", "--", "in the other agent"]).ok();
    assert_has(api.take_requests().last().unwrap().to_string(), "Stopped by the user's rule");
    assert!(!sandbox.project.join("wrong").exists());
}
