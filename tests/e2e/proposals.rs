//! Proposing, confirming and undoing.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::mcp::{APPLY, Mcp};
use crate::support::*;

const MEMORY: &str = "# Shop\n\n- Install with npm.\n- Prices are in cents.\n";

fn with_a_correction() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", MEMORY);
    let signal = sandbox.correct("no, use pnpm here");
    (sandbox, signal)
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!([{"path": path, "old": old, "new": new}])
}

fn with_a_proposal() -> (Sandbox, String) {
    let (sandbox, signal) = with_a_correction();
    let id = sandbox.propose("Use pnpm", &signal, edit("CLAUDE.md", "with npm", "with pnpm"));
    (sandbox, id)
}

#[test]
fn an_accepted_rule_is_recorded_and_undo_leaves_no_trace() {
    let (sandbox, id) = with_a_proposal();
    let untouched = [(sandbox.project.join("CLAUDE.md"), MEMORY.into())];
    sandbox.cli(&["accept", &id]).refused();
    assert_eq!(tree(&sandbox.project), untouched);
    sandbox.cli(&["daemon", "stop"]).ok();

    let shown = finish(&mut sandbox.evo(&["accept", &id]), "y\n").ok();
    assert!(shown.find("no, use pnpm here").unwrap() < shown.find("+ - Install with pnpm.").unwrap());
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY.replace("npm", "pnpm"));
    assert!(!sandbox.project.join(".claude").exists(), "a plain rule adds its line and nothing else");
    assert_eq!(sandbox.lessons()[0]["lesson"], "project/use-pnpm");

    assert_eq!(sandbox.list("log")[0]["id"], id.as_str());

    sandbox.cli(&["undo", &id, "--yes"]).ok();
    assert_eq!(tree(&sandbox.project), untouched);
    assert!(!sandbox.project.join(".claude").exists());
}

#[test]
fn undo_keeps_later_changes_and_hand_edits() {
    let (sandbox, first) = with_a_proposal();
    sandbox.cli(&["accept", &first, "--yes"]).ok();
    let second = sandbox.propose(
        "Tabs",
        &sandbox.correct("no, use tabs"),
        edit("CLAUDE.md", "cents.", "cents.\n- Tabs."),
    );
    sandbox.cli(&["accept", &second, "--yes"]).ok();
    sandbox.write("CLAUDE.md", sandbox.read("CLAUDE.md").replace("Shop", "Our shop"));
    sandbox.cli(&["undo", &first, "--yes"]).ok();
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY.replace("Shop", "Our shop") + "- Tabs.\n");
}

#[test]
fn an_edit_keeps_line_ends_links_and_permissions_and_bumps_the_version() {
    let (sandbox, signal) = with_a_correction();
    let (real, link) =
        (sandbox.project.join("shared/add.md"), sandbox.project.join(".claude/skills/add/SKILL.md"));
    sandbox.write(&real, "\u{feff}---\r\nversion: 1.2.9\r\n---\r\nRun npm.\r\nCommit.");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink("../../../shared/add.md", &link).unwrap();
    let edits = edit(".claude/skills/add/SKILL.md", "npm.\nCommit", "pnpm.\nTest.\nCommit");
    sandbox.cli(&["accept", &sandbox.propose("Use pnpm", &signal, edits), "--yes"]).ok();
    assert_eq!(sandbox.read(&real), "\u{feff}---\r\nversion: 1.2.10\r\n---\r\nRun pnpm.\r\nTest.\r\nCommit.");
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_deleted_file_comes_back() {
    let (sandbox, signal) = with_a_correction();
    let id = sandbox.propose("Drop it", &signal, json!([{"path": "CLAUDE.md", "new": null}]));
    sandbox.cli(&["accept", &id, "--yes"]).ok();
    assert!(!sandbox.project.join("CLAUDE.md").exists());
    sandbox.cli(&["undo", &id, "--yes"]).ok();
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY);
}

#[test]
fn what_crosses_the_fence_is_refused_with_the_reason() {
    let (sandbox, signal) = with_a_correction();
    sandbox.write("main.rs", "fn main() {}");
    sandbox.write(".claude/rules/own.md", "");
    symlink("../../main.rs", sandbox.project.join(".claude/rules/code.md")).unwrap();
    symlink(&sandbox.home, sandbox.project.join(".claude/rules/away")).unwrap();
    let create = |path: &str, text: &str| json!([{"path": path, "new": text}]);
    for (edits, reason) in [
        (create(".claude/settings.json", "{}"), "not an instruction file"),
        (edit("main.rs", "main", "mine"), "not an instruction file"),
        (create(".claude/rules/../../../CLAUDE.md", "x"), "outside the project"),
        (edit(".claude/rules/code.md", "main", "mine"), "links to"),
        (create(".claude/rules/away/new.md", "x"), "links to"),
        (create(".claude/skills/a/SKILL.md", "---\nhooks: {}\n---\n"), "`hooks`"),
        (edit("CLAUDE.md", "npm", &format!("ghp_{}", "a1B2".repeat(9))), "a secret"),
        (edit("CLAUDE.md", "yarn", "pnpm"), "not in the file"),
        (edit("CLAUDE.md", "- ", "* "), "more than once"),
    ] {
        assert_has(sandbox.try_propose("Edit", &signal, edits).refused(), reason);
    }
    let fine = || edit("CLAUDE.md", "npm", "pnpm");
    assert_has(sandbox.try_propose("Edit", "s-0123456789", fine()).refused(), "not a signal of this project");
    sandbox.session("a").failed("make", "no rule");
    let failure = sandbox.list("signals").pop().unwrap();
    assert_has(
        sandbox.try_propose("Edit", failure["id"].as_str().unwrap(), fine()).refused(),
        "two independent",
    );
    assert_eq!(finish(&mut sandbox.evo(&["propose"]), "{").code, Some(2));
    assert_eq!(sandbox.list("inbox").len(), 0);
}

#[test]
fn a_passage_that_has_changed_is_not_overwritten() {
    let (sandbox, id) = with_a_proposal();
    sandbox.write("CLAUDE.md", "Install with bun.\n");
    assert_has(sandbox.cli(&["accept", &id, "--yes"]).refused(), "no longer applies");
    assert_eq!(sandbox.read("CLAUDE.md"), "Install with bun.\n");
}

#[test]
fn a_rejected_proposal_returns_only_with_new_evidence() {
    let (sandbox, signal) = with_a_correction();
    sandbox.cli(&["reject", &sandbox.propose("Use pnpm", &signal, edit("CLAUDE.md", "npm", "pnpm"))]).ok();
    let reworded = || edit("CLAUDE.md", "with npm", "only with pnpm");
    assert_has(sandbox.try_propose("Prefer pnpm", &signal, reworded()).refused(), "new evidence");
    sandbox.propose("Prefer pnpm", &sandbox.correct("I told you: pnpm"), reworded());
}

#[test]
fn the_inbox_asks_once_for_each() {
    let (sandbox, signal) = with_a_correction();
    for name in ["first", "second", "third"] {
        sandbox.propose(name, &signal, json!([{"path": format!(".claude/rules/{name}.md"), "new": name}]));
    }
    let output = finish(&mut sandbox.evo(&["inbox"]), "yes\nno\nskip\n").ok();
    assert_eq!(output.matches("Apply it?").count(), 3);
    assert_eq!(tree(&sandbox.project.join(".claude/rules")).len(), 1);
    let title = |command| sandbox.list(command).iter().map(|row| row["title"].clone()).collect::<Vec<_>>();
    assert_eq!((title("log"), title("inbox")), (vec![json!("second"), json!("first")], vec![json!("third")]));
}

#[test]
fn a_proposal_applies_in_the_worktree_that_accepts_it() {
    let (sandbox, branch) = (Sandbox::new(), "../branch");
    sandbox.write("CLAUDE.md", MEMORY);
    for step in [&["init"][..], &["add", "."], &["commit", "-m", "first"], &["worktree", "add", branch]] {
        sandbox.git(step);
    }
    let before = tree(&sandbox.project);
    let id = sandbox.propose("Use pnpm", &sandbox.correct("no, use pnpm"), edit("CLAUDE.md", "npm", "pnpm"));
    finish(sandbox.evo(&["accept", &id, "--yes"]).current_dir(sandbox.project.join(branch)), "").ok();
    assert_has(sandbox.read("../branch/CLAUDE.md"), "pnpm");
    assert_eq!(tree(&sandbox.project), before);
}

#[test]
fn claude_applies_only_the_diff_that_the_user_was_asked_about() {
    let (sandbox, id) = with_a_proposal();
    let (session, mut mcp) = (sandbox.session("a"), Mcp::start(sandbox.evo(&["mcp"])));
    assert_has(mcp.call("apply", json!({"id": id})).unwrap_err(), "was not shown this diff");

    let (decision, reason) = session.announce(APPLY, json!({"id": id}), "call-1");
    assert_eq!(decision, "ask");
    assert_has(&reason, "no, use pnpm here");
    assert_has(&reason, "- - Install with npm.\n+ - Install with pnpm.");
    assert!(mcp.call_as("call-2", "apply", json!({"id": id})).is_err());
    sandbox.write("CLAUDE.md", format!("{MEMORY}- More.\n"));
    assert_has(
        mcp.call_as("call-1", "apply", json!({"id": id})).unwrap_err(),
        "changed since the diff was shown",
    );
    sandbox.write("CLAUDE.md", MEMORY);
    assert!(mcp.call_as("call-1", "apply", json!({"id": id})).is_err(), "a grant is good once");
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY);

    session.announce(APPLY, json!({"id": id}), "call-3");
    mcp.call_as("call-3", "apply", json!({"id": id})).unwrap();
    assert_has(sandbox.read("CLAUDE.md"), "pnpm");
}

#[test]
fn the_hook_allows_reading_asks_for_yes_and_refuses_what_it_cannot_show() {
    let (sandbox, id) = with_a_proposal();
    let session = sandbox.session("a");
    assert_eq!(session.announce("mcp__plugin_skill-evo_evo__pass", json!({}), "1").0, "allow");
    assert_eq!(session.announce("Bash", json!({"command": "skill-evo status"}), "2").0, "");
    let (decision, reason) =
        session.announce("Bash", json!({"command": format!("skill-evo accept {id} --yes")}), "3");
    assert_eq!((decision.as_str(), reason.contains("+ - Install with pnpm.")), ("ask", true));
    let long = sandbox.propose(
        "Long",
        "last-prompt",
        json!([{"path": "AGENTS.md", "new": "A line.\n".repeat(150)}]),
    );
    for (session, id) in [(session, long), (sandbox.session("b").unattended(), id)] {
        let (decision, reason) = session.announce(APPLY, json!({"id": id}), "4");
        assert_eq!((decision.as_str(), reason.contains("skill-evo inbox")), ("deny", true));
    }
}

#[test]
fn a_prompt_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let signal = sandbox.correct("no, use \x1b[2Jpnpm");
    sandbox.propose("Use pnpm", &signal, json!([{"path": "CLAUDE.md", "new": "Use pnpm.\n"}]));
    for command in ["signals", "brief", "inbox"] {
        let output = sandbox.cli(&[command]).ok();
        assert_has(&output, "[2Jpnpm");
        assert_lacks(&output, "\x1b");
    }
}
