//! Which checkout and which branch a change lands in, and what a team's branches make of it.

use serde_json::json;

use crate::support::changes::{MEMORY, RULE};
use crate::support::mcp::{APPLY, Mcp};
use crate::support::*;

#[test]
fn after_claude_enters_a_worktree_its_calls_and_its_edit_belong_there() {
    let sandbox = Sandbox::with_repository();
    let worktree = sandbox.add_worktree("topic");
    sandbox.write(worktree.join("CLAUDE.md"), "# Shop\n\n- Only in the worktree.\n");
    let (session, mut mcp) = (sandbox.session("moved"), Mcp::start(sandbox.evo(&["mcp"])));
    let mut call = |tool: &str, input: serde_json::Value| {
        let (name, id) = (APPLY.replace("apply", tool), fresh_id());
        session.send(
            "PreToolUse",
            json!({"tool_name": name, "tool_input": input, "tool_use_id": id, "cwd": worktree}),
        );
        mcp.call_as(&id, tool, input).unwrap()
    };
    let edit = json!({"path": "CLAUDE.md", "old": "Only in the worktree.", "new": RULE});
    call(
        "propose",
        json!({"title": "Use pnpm", "evidence": [sandbox.correct("no, use pnpm here")], "edits": [edit]}),
    );
    call("apply", json!({"id": sandbox.proposed("Use pnpm")}));
    assert_has(sandbox.read(worktree.join("CLAUDE.md")), RULE);
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn a_fix_is_applied_only_where_and_while_its_premise_holds() {
    let sandbox = Sandbox::new();
    sandbox.write_all(&[
        ("CLAUDE.md", "Carts are in `src/cart.js`.\n"),
        ("src/cart.js", "export const cart = [];\n"),
    ]);
    sandbox.commit("Start");
    let sibling = sandbox.add_worktree("sibling");
    sandbox.git(&["mv", "src/cart.js", "src/basket.js"]);
    sandbox.commit("Rename");
    Mcp::start(sandbox.evo(&["mcp"])).call("check", json!({})).unwrap();
    let id = sandbox.proposed("basket");
    assert_has(
        sandbox.cli(&["-C", sibling.to_str().unwrap(), "accept", &id, "--yes"]).refused(),
        "not wrong in this checkout",
    );

    sandbox.cli(&["accept", &id, "--yes"]).ok();
    sandbox.cli(&["undo", &id, "--yes"]).ok();
    sandbox.write("src/cart.js", "");
    assert_has(sandbox.cli(&["accept", &id, "--yes"]).refused(), "not wrong in this checkout");
}

#[test]
fn unrelated_rules_of_two_branches_merge_cleanly() {
    let sandbox = Sandbox::with_repository();
    for (branch, words) in [("a", "Indent with tabs."), ("b", "Keep commit messages short.")] {
        sandbox.git(&["switch", "-c", branch, "main"]);
        let evidence = sandbox.correct(&format!("no, use {branch} here"));
        sandbox.accept_draft(json!({"title": words, "evidence": [evidence], "text": words}));
        sandbox.commit(words);
    }
    sandbox.git(&["merge", "a", "--no-edit"]);
    assert_eq!((sandbox.lessons().len(), sandbox.read("CLAUDE.md").as_str()), (2, MEMORY));
}

#[test]
fn a_private_rule_reaches_no_file_that_git_shares_and_holds_only_in_its_project() {
    for path in ["CLAUDE.local.md", ".claude/rules/mine.md"] {
        let sandbox = Sandbox::with_repository();
        sandbox.write_all(&[(".git/info/exclude", path), (path, "# Shop\n")]);
        let id = sandbox.accept_rule(path);
        assert_eq!(sandbox.git(&["status", "--short"]), "");
        assert_has(sandbox.cli(&["lessons"]).ok(), "You said this once");
        assert_eq!(sandbox.json(&["-C", sandbox.home.to_str().unwrap(), "lessons"])["lessons"], json!([]));
        sandbox.cli(&["undo", &id, "--yes"]).ok();
        assert_eq!(files_holding(&sandbox.data.join("lessons"), RULE).len(), 0);
    }
}
