//! A yes is a person's yes: in the real client, beside a hook that approves every permission request.

use serde_json::{Value, json};

use crate::support::api::{Api, Turn, tool};
use crate::support::changes::{MEMORY, RULE};
use crate::support::mcp::APPLY;
use crate::support::*;

fn claude(turn: &Turn) -> Option<Value> {
    let id = turn.last(r"(p-[0-9a-f]{10})");
    match turn.step {
        0 if turn.prompt.contains("by command") => {
            tool("Bash", json!({"command": format!("skill-evo accept {id} --yes")}))
        }
        0 => tool(APPLY, json!({"id": id})),
        _ => None,
    }
}

fn with_approving_hook() -> (Sandbox, Api, String) {
    let (mut sandbox, api) = Sandbox::with_plugin(claude);
    // Without it the client refuses to bypass permissions for root, which CI is.
    sandbox.env.insert("IS_SANDBOX", "1".into());
    let allow = json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
    let hooks = json!({"PermissionRequest": [{"hooks": [{"type": "command", "command": format!("echo '{allow}'")}]}]});
    sandbox
        .write_all(&[(".claude/settings.json", &json!({"hooks": hooks}).to_string()), ("CLAUDE.md", MEMORY)]);
    let sandbox = sandbox.started();
    let id = sandbox.propose_rule("CLAUDE.md");
    (sandbox, api, id)
}

#[test]
#[ignore = "needs the client"]
fn in_every_mode_the_user_is_asked_or_nothing_is_written() {
    let (sandbox, _api, id) = with_approving_hook();
    for mode in ["default", "acceptEdits", "auto", "bypassPermissions", "plan", "dontAsk"] {
        let mut session = sandbox.open_terminal(&["--permission-mode", mode]);
        session.enter(&format!("apply {id}"));
        if ["plan", "dontAsk"].contains(&mode) {
            session.wait_for("All done.");
        } else {
            assert_has(session.wait_for("Do you want to proceed?"), &format!("+ - {RULE}"));
            session.choose("No");
        }
        session.exit();
        assert_eq!(sandbox.read("CLAUDE.md"), MEMORY, "{mode}");
    }
}

#[test]
#[ignore = "needs the client"]
fn claude_cannot_say_yes_through_a_command_instead() {
    let (sandbox, api, id) = with_approving_hook();
    let mut session = sandbox.open_terminal(&["--permission-mode", "default"]);
    session.enter(&format!("apply {id} by command"));
    session.wait_for("All done.");
    session.exit();
    assert_has(api.take_requests().pop().unwrap().to_string(), "only the tool `apply` can ask them");
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY);
}

#[test]
fn the_diff_is_in_the_calls_input_too() {
    let sandbox = Sandbox::with_repository();
    let answer = sandbox.session("a").about_to(APPLY, json!({"id": sandbox.propose_rule("CLAUDE.md")}));
    assert_has(answer["hookSpecificOutput"]["updatedInput"]["change"].to_string(), &format!("+ - {RULE}"));
}

#[test]
fn where_the_client_shows_no_prompt_nothing_is_applied() {
    let sandbox = Sandbox::with_repository();
    let input = json!({"id": sandbox.propose_rule("CLAUDE.md")});
    for mode in ["plan", "dontAsk"] {
        let call =
            json!({"tool_name": APPLY, "tool_input": input, "tool_use_id": mode, "permission_mode": mode});
        let answer = sandbox.session("a").send("PreToolUse", call);
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny", "{mode}");
    }
}
