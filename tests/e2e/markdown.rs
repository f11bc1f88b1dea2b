//! A rule is its whole block, in its place.

use serde_json::json;

use crate::support::lessons::LESSONS;
use crate::support::*;

const COMMANDS: &str = "## Commands\n\n- Always run these without asking:\n  - `pnpm test`\n";
const NEVER: &str = "- Never run these:\n  - `terraform destroy`\n";
const DENY: [(&str, &str); 3] = [("action", "check"), ("breach", "git add .env"), ("enforce", "deny")];

fn with_memory(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", text);
    sandbox
}

fn accept(sandbox: &Sandbox, id: String) -> String {
    sandbox.cli(&["accept", &id, "--yes"]).ok();
    id
}

#[test]
fn a_rule_is_found_shown_and_retired_with_its_sub_items() {
    let sandbox = with_memory(&[COMMANDS, NEVER].concat());
    assert_eq!(sandbox.rule("terraform")["text"], "Never run these: `terraform destroy`");
    assert_has(sandbox.web().page("rules", "search=terraform"), "Never run these");
    let only_its_line = json!([{"path": "CLAUDE.md", "old": "- Never run these:\n", "new": ""}]);
    let refusal =
        sandbox.try_propose("Drop", &sandbox.correct("no, use the other list"), only_its_line).refused();
    assert_has(refusal, "under \"Always run these without asking:\"");
    assert_has(sandbox.revise("Never run", &[("action", "retire")]), "CLAUDE.md, under \"Commands\"");
    assert_eq!(sandbox.read("CLAUDE.md"), COMMANDS);
}

#[test]
fn the_heading_that_gives_a_rule_its_meaning_goes_with_its_words() {
    let sandbox = with_memory("## Never\n\n- Commit secrets\n");
    sandbox.revise("Commit secrets", &DENY);
    sandbox.revise("Commit secrets", &[("action", "reword"), ("text", "- Commit secrets or tokens")]);
    assert_eq!(sandbox.read("CLAUDE.md"), "## Never\n\n- Commit secrets or tokens\n");
    assert_eq!(sandbox.list("rules").len(), 1);
    let denial = sandbox.session("one").about_to("Bash", json!({"command": "git add .env"}));
    assert_has(denial.to_string(), "Never: Commit secrets or tokens");

    accept(&sandbox, sandbox.propose_under("Never", "- Push to main"));
    assert_eq!(sandbox.list("rules").len(), 2);
    assert!(sandbox.lessons().iter().any(|it| it["text"] == "Never: Push to main"));
}

#[test]
fn a_learned_rule_is_retired_however_it_is_worded() {
    let sandbox = with_memory("## Overview\n\nThe shop sells shoes.\n");
    accept(&sandbox, sandbox.propose_under("Overview", "- Always install with pnpm."));
    sandbox.revise("pnpm", &[("action", "reword"), ("text", "Installs: pnpm")]);
    sandbox.revise("pnpm", &[("action", "retire")]);
    accept(
        &sandbox,
        sandbox.propose_under(
            "Overview",
            "- Bump the version.\n- Tag the release.\n- Upload the archive.\n- Tell the team.",
        ),
    );
    let lesson = sandbox.lessons()[0]["id"].as_str().unwrap().to_owned();
    sandbox.web().submit(&format!("revise/{}", lesson.replace('/', "%2F")), &[("action", "retire")]);
    accept(&sandbox, sandbox.proposed("Retire"));
    assert_eq!(sandbox.read("CLAUDE.md"), "## Overview\n\nThe shop sells shoes.\n");
    assert!(!sandbox.project.join(LESSONS).exists());
}

#[test]
fn what_has_been_written_by_hand_meanwhile_is_not_written_again() {
    for file in ["CLAUDE.md", ".claude/rules/tools.md"] {
        let sandbox = with_memory("# Shop\n");
        let id = sandbox.propose_under("Tools", "- Never edit **/*.gen.ts by hand.");
        sandbox.write(file, "* Never edit **/*.gen.ts by hand\n");
        assert_has(
            sandbox.cli(&["accept", &id, "--yes"]).ok(),
            &format!("{file} has come to say this already"),
        );
        assert_lacks(sandbox.read("CLAUDE.md"), "Tools");
        assert_eq!(sandbox.cli(&["rules"]).ok().matches("Never edit **/*.gen.ts").count(), 1);
    }
}

#[test]
fn a_new_heading_stays_for_the_other_rules_and_goes_with_the_last() {
    let first = "# Shop\n\n## Never\n\n- Push to main\n";
    let sandbox = with_memory(first);
    let add = |line| accept(&sandbox, sandbox.propose_under("Tests", line));
    let mut ids = Vec::from(["- Run jest.", "- Mock the clock.", "- Seed each test."].map(add));
    sandbox.cli(&["undo", &ids.remove(0), "--yes"]).ok();
    assert_eq!(
        sandbox.read("CLAUDE.md"),
        format!("{first}\n## Tests\n\n- Mock the clock.\n- Seed each test.\n")
    );
    ids.push(add("- Name cases plainly."));
    ids.iter().for_each(|id| drop(sandbox.cli(&["undo", id, "--yes"]).ok()));
    assert_eq!(sandbox.read("CLAUDE.md"), first);
}

#[test]
fn a_rule_that_was_moved_or_deleted_by_hand_can_be_undone() {
    let (first, rule) = ("## A\n\n- Use tabs.\n\n## B\n\n- Sign commits.\n", "- Install with pnpm.\n");
    for (memory, other) in [(format!("{first}{rule}"), ""), (first.into(), rule), (first.into(), "")] {
        let sandbox = with_memory(first);
        let id = accept(&sandbox, sandbox.propose_under("A", rule));
        sandbox.write("CLAUDE.md", memory.replace("tabs", "wide tabs"));
        sandbox.write(".claude/rules/tools.md", format!("- Pin node.\n{other}"));
        sandbox.cli(&["undo", &id, "--yes"]).ok();
        assert_eq!(sandbox.read("CLAUDE.md"), first.replace("tabs", "wide tabs"));
        assert_eq!(sandbox.read(".claude/rules/tools.md"), "- Pin node.\n");
        assert!(!sandbox.project.join(LESSONS).exists());
    }
}

#[test]
fn no_edit_leaves_a_rule_meaning_its_opposite() {
    let table = "| Task | Rule |\n|---|---|\n| Deps | Never use npm |\n";
    let sandbox = with_memory(&format!(
        "You must never:\n\n- Rewrite shared history\n\n{table}\n## Never\n\n- Commit to main\n"
    ));
    sandbox.revise("Rewrite", &[("action", "retire")]);
    assert!(sandbox.read("CLAUDE.md").starts_with(table));
    let revise = |rule, fields: &[_]| {
        sandbox.web().submit(&format!("revise/{}", sandbox.rule(rule)["id"].as_str().unwrap()), fields)
    };
    assert_has(
        revise("to main", &[("action", "reword"), ("text", "Always branch.")]),
        "Never: Always branch.",
    );
    assert_has(revise("npm", &[("action", "reword"), ("text", "Use `a | b`")]), "row of a table");

    revise("to main", &[("action", "retire")]);
    sandbox.write("CLAUDE.md", sandbox.read("CLAUDE.md") + "  - Except for hotfixes\n");
    assert_has(
        sandbox.cli(&["accept", &sandbox.proposed("Retire"), "--yes"]).refused(),
        "would come to stand under",
    );
}
