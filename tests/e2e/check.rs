//! `check`: its output, its fixes, and the daemon's watch.

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::*;

const SKILL: &str = ".claude/skills/cart/SKILL.md";
const MEMORY: &str = "# Shop\r\n\r\n- `./src/cart.ts`\r\n- `./src/cart.ts` and `src/tax.ts`\r\n";

fn committed() -> Sandbox {
    let sandbox = Sandbox::cold();
    let skill = "---\ndescription: Use when changing the cart.\n---\nRead [it](../../../src/cart.ts).\n";
    sandbox.write_all(&[
        ("CLAUDE.md", MEMORY),
        (SKILL, skill),
        ("src/cart.ts", "cart"),
        ("src/tax.ts", "tax"),
    ]);
    sandbox.commit("first");
    sandbox
}

fn moved() -> Sandbox {
    let sandbox = committed();
    sandbox.git(&["mv", "src/cart.ts", "src/order.ts"]);
    sandbox
}

#[test]
fn each_format_has_the_place_the_proof_and_the_fix_with_no_daemon() {
    let sandbox = moved();
    let report = |format| sandbox.cli(&["check", "CLAUDE.md", "--format", format]).out;
    for part in [
        "error[dead-path]",
        "CLAUDE.md:3:4",
        "^^^^^^^^^^^^^",
        "proof: a staged change moved src/cart.ts",
        "fix: src/order.ts",
        "2 errors",
    ] {
        assert_has(report("text"), part);
    }
    assert!(report("github").starts_with("::error file=CLAUDE.md,line=3,col=4,title=dead-path::"));
    let sarif: Value = serde_json::from_str(&report("sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["results"][1]["locations"][0]["physicalLocation"]["region"]["startLine"], 4);
    assert_eq!(sandbox.cli(&["check", "nowhere"]).code, Some(2));
    assert!(!sandbox.data.join("daemon.lock").exists());
}

#[test]
fn a_comment_or_a_setting_silences_a_finding() {
    let sandbox = moved();
    let lines = [
        "`src/cart.ts` <!-- skill-evo: ignore -->",
        "",
        "<!-- skill-evo: ignore dead-path -->",
        "`src/cart.ts`",
        "`src/cart.ts` <!-- skill-evo: ignore size -->",
    ];
    sandbox.write("CLAUDE.md", lines.join("\n"));
    let places = || {
        sandbox
            .findings()
            .iter()
            .map(|it| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(places(), [format!("{SKILL}:4"), "CLAUDE.md:5".into()]);
    sandbox.configure(&format!("check.ignore = [{}]", sandbox.findings()[0]["id"]));
    assert_eq!(places(), ["CLAUDE.md:5"]);
}

#[test]
fn a_linked_file_is_reported_once_under_its_real_name() {
    let sandbox = moved();
    std::fs::rename(sandbox.project.join("CLAUDE.md"), sandbox.project.join("AGENTS.md")).unwrap();
    std::os::unix::fs::symlink("AGENTS.md", sandbox.project.join("CLAUDE.md")).unwrap();
    assert_eq!(
        sandbox.findings().iter().map(|it| it["file"].as_str().unwrap()).collect::<Vec<_>>(),
        [SKILL, "AGENTS.md", "AGENTS.md"]
    );
}

#[test]
fn fixes_ask_first_and_can_be_undone() {
    let sandbox = moved();
    sandbox.git(&["mv", "src/tax.ts", "src/vat.ts"]);
    let before = tree(&sandbox.project);
    assert_has(sandbox.cli(&["check", "--fix"]).out, "+ - `./src/order.ts`");
    assert_eq!(tree(&sandbox.project), before);
    sandbox.cli(&["check", "--fix", "--yes"]).ok();
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY.replace("cart", "order").replace("tax", "vat"));
    assert_has(sandbox.read(SKILL), "(../../../src/order.ts)");
    assert_eq!((sandbox.list("inbox").len(), tree(&sandbox.project).len()), (0, before.len()));
    sandbox
        .list("log")
        .iter()
        .for_each(|change| drop(sandbox.cli(&["undo", change["id"].as_str().unwrap(), "--yes"]).ok()));
    assert_eq!(tree(&sandbox.project), before);
}

#[test]
fn a_committed_move_puts_its_fix_in_the_inbox_and_a_revert_takes_it_out() {
    let sandbox = committed().started();
    let session = sandbox.session("a");
    session.start();
    let load = || session.send("UserPromptExpansion", json!({"command_name": "cart"}));
    assert_eq!(load(), Value::Null);
    sandbox.git(&["mv", "src/cart.ts", "src/order.ts"]);
    sandbox.commit("Rename");
    eventually("the fix waits", || sandbox.list("inbox").len() == 1);
    assert_has(load()["hookSpecificOutput"]["additionalContext"].to_string(), "Use src/order.ts instead");
    assert_has(sandbox.session("b").start().to_string(), "a fix ready");
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY);
    sandbox.git(&["revert", "HEAD"]);
    eventually("it is withdrawn", || sandbox.list("inbox").is_empty());
    assert_eq!(load(), Value::Null);

    sandbox.git(&["revert", "HEAD"]);
    eventually("it is back", || sandbox.list("inbox").len() == 1);
    sandbox.cli(&["reject", sandbox.list("inbox")[0]["id"].as_str().unwrap()]).ok();
    sandbox.git(&["mv", "src/tax.ts", "src/vat.ts"]);
    sandbox.commit("Rename more");
    eventually("another fix waits", || !sandbox.list("inbox").is_empty());
    assert_eq!(
        sandbox.list("inbox").iter().map(|it| it["title"].clone()).collect::<Vec<_>>(),
        ["Replace src/tax.ts with src/vat.ts"]
    );
}

#[test]
fn claude_can_cite_a_finding_but_not_invent_one() {
    let sandbox = moved();
    let mut mcp = Mcp::start(sandbox.evo(&["mcp"]));
    let report = mcp.call("check", json!({"skill": "cart"})).unwrap();
    assert_has(&report, "1 finding.");
    assert_has(&report, "Fix filed as p-");
    let edits = || json!([{"path": SKILL, "old": "Read [it](../../../src/cart.ts).", "new": "Read the order module."}]);
    sandbox.try_propose("Reword", "f-0123456789", edits()).refused();
    sandbox.propose("Reword", sandbox.findings()[0]["id"].as_str().unwrap(), edits());
}

#[test]
fn the_plugins_own_prompts_have_no_finding() {
    let sandbox = Sandbox::cold();
    std::fs::create_dir(sandbox.project.join(".claude")).unwrap();
    for folder in ["skills", "agents"] {
        std::os::unix::fs::symlink(
            repository().join("plugin").join(folder),
            sandbox.project.join(".claude").join(folder),
        )
        .unwrap();
    }
    assert_has(sandbox.cli(&["check"]).ok(), "Checked 7 files: no findings");
}

#[test]
fn a_bad_config_is_named() {
    let sandbox = Sandbox::cold();
    sandbox.configure("check.ignore = ['dead_path']");
    assert_has(sandbox.cli(&["check", "--format", "github"]).err, "`dead_path` is no finding's id");
}

#[test]
fn a_rejected_fix_is_not_applied_by_a_later_yes_to_all() {
    let sandbox = Sandbox::new();
    sandbox.write_all(&[
        ("CLAUDE.md", "Run `npm run build-web`.\n"),
        ("package.json", r#"{"scripts": {"build:web": "vite"}}"#),
    ]);
    assert_has(finish(&mut sandbox.evo(&["check", "--fix"]), "n\n").out, "Rejected");
    sandbox.cli(&["check", "--fix", "--yes"]);
    assert_eq!(sandbox.read("CLAUDE.md"), "Run `npm run build-web`.\n");
}
