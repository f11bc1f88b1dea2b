//! What a lesson must pass to be proposed, and how lessons become fewer.

use serde_json::{Value, json};

use crate::support::lessons::{LESSONS, told};
use crate::support::mcp::Mcp;
use crate::support::reader::Reader;
use crate::support::*;

fn lesson(title: &str, evidence: &str, text: &str) -> Value {
    json!({"title": title, "evidence": [evidence], "text": text})
}

#[test]
fn a_paraphrase_is_refused_and_an_opposite_supersedes() {
    let sandbox = Sandbox::new();
    sandbox.accept_draft(lesson("pnpm", &sandbox.correct("no, use pnpm, not npm"), "Use pnpm, not npm."));
    let again = sandbox.draft(lesson("again", "last-prompt", "Always use pnpm instead of npm."));
    assert_has(again.refused(), "says this already");

    let said = sandbox.correct("from now on use npm, not pnpm");
    sandbox.accept_draft(lesson("npm", &said, "Use npm, not pnpm."));
    assert_has(sandbox.read(format!("{LESSONS}/npm.md")), "supersedes: project/pnpm");
    assert_has(sandbox.cli(&["log"]).ok(), "supersession");
    let opening = told(sandbox.session("next").start());
    assert!(opening.contains("Use npm, not") && !opening.contains("Use pnpm, not"), "{opening}");
}

#[test]
fn a_note_of_claudes_can_become_a_shared_rule_once() {
    let sandbox = Sandbox::new();
    let slug = sandbox.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let note = |kind: &str, text: &str| {
        let file = sandbox.home.join(format!(".claude/projects/{slug}/memory/{kind}.md"));
        sandbox.write(file, format!("---\nname: a\ntype: {kind}\n---\n{text}\n"));
    };
    note("feedback", "Squash before merging.");
    note("project", "The launch is in May.");
    let mut reader = Reader::of(&sandbox);
    let results = reader.step("results");
    assert_lacks(&results, "launch");
    let id = reader::first(r"(m-\w+) Squash", &results);
    let edits = json!([{"path": "CLAUDE.md", "new": "- Merge with one commit.\n"}]);
    sandbox.accept_draft(json!({"title": "Squash", "evidence": [id], "edits": edits}));
    assert_lacks(reader.step("results"), "Squash before");
}

#[test]
fn a_lapse_adds_a_reminder_and_leaves_the_rule_alone() {
    let sandbox = Sandbox::new();
    let edits = json!([{"path": "CLAUDE.md", "new": "- Keep prices in cents.\n"}]);
    let said = sandbox.correct("no, keep prices in cents");
    sandbox.accept_draft(json!({"title": "cents", "evidence": [said], "edits": edits}));
    let mut lapse = json!({"title": "Remind", "evidence": ["last-prompt"], "lesson": "cents",
        "reflection": "lapse", "reminder": "No floats for money."});
    sandbox.accept_draft(lapse.clone());
    assert_has(told(sandbox.session("next").start()), "- Reminder: No floats for money.");
    lapse["edits"] = json!([{"path": "CLAUDE.md", "old": "Keep", "new": "ALWAYS keep"}]);
    assert_has(sandbox.draft(lapse).refused(), "leaves the rule alone");
}

#[test]
fn a_skill_must_be_one_that_loads_and_may_be_openclaws() {
    let sandbox = Sandbox::new();
    let said = sandbox.correct("remember: releases are cut with make release");
    let skill = "---\nname: release\ndescription: Use when cutting a release.\n---\nRun `make release`.\n";
    let at = |path| json!({"title": "Release", "evidence": [said], "edits": [{"path": path, "new": skill}]});
    assert_has(sandbox.draft(at(".claude/skills/learned/release/SKILL.md")).refused(), "never load");
    let id = sandbox.draft(at(".claude/skills/release/SKILL.md")).answer()["id"].take();
    assert_has(sandbox.cli(&["accept", id.as_str().unwrap()]).out, "about 8 tokens to every session");
    sandbox.accept_draft(at("~/.openclaw/skills/release/SKILL.md"));
    let home = std::path::Path::new(&sandbox.env["HOME"]);
    assert_has(sandbox.read(home.join(".openclaw/skills/release/SKILL.md")), "make release");
}

#[test]
fn a_principle_needs_three_sessions_and_two_domains_and_retires_what_it_covers() {
    let sandbox = Sandbox::new();
    sandbox.teach("css", "when: always", "Look at the page after a style change.");
    let said = ["styles", "query", "deploy"]
        .map(|work| sandbox.correct(&format!("no, always verify the result before you report done: {work}")));
    let mut reader = Reader::of(&sandbox);
    let page = reader.step("page");
    reader.find(&page, "verify", "Check the result");
    assert_has(
        reader.0.call("recall", json!({"what": "distill"})).unwrap(),
        "Check the result (candidate; said 3 times in 3 sessions",
    );
    let principle = |evidence: &[String], domains: &[&str]| {
        json!({"title": "Verify", "evidence": evidence, "text": "Verify a result before reporting it.",
            "principle": true, "domains": domains, "supersedes": ["css"]})
    };
    for weak in [principle(&said[..2], &["web", "data"]), principle(&said, &["web"])] {
        assert_has(sandbox.draft(weak).refused(), "a principle needs");
    }
    sandbox.accept_draft(principle(&said, &["web", "data"]));
    let opening = told(sandbox.session("next").start());
    assert!(opening.contains("Verify a result") && !opening.contains("style change"), "{opening}");
}

#[test]
fn a_review_names_its_problem_and_leaves_no_lesson() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Run all tests.\n");
    sandbox.session("one").say("/skill-evo review");
    let edits = json!([{"path": "CLAUDE.md", "old": "all tests", "new": "the tests that you touched"}]);
    let draft = json!({"title": "Agree", "evidence": ["last-prompt"], "edits": edits, "problem": "two rules disagree"});
    let id = sandbox.draft(draft).answer()["id"].take();
    assert_has(
        sandbox.cli(&["accept", "--yes", id.as_str().unwrap()]).ok(),
        "Claude found: two rules disagree",
    );
    assert!(sandbox.lessons().is_empty());
}

#[test]
fn forging_follows_a_corrected_command() {
    let sandbox = Sandbox::new();
    sandbox.write_all(&[
        ("package.json", r#"{"scripts": {"test": "vitest"}}"#),
        ("pnpm-lock.yaml", ""),
        ("a.js", ""),
    ]);
    sandbox.teach(
        "run",
        "breach: {command: pnpm test, without: --run}\ninstead: {command: pnpm test --run}",
        "No watch mode.",
    );
    let mut mcp = Mcp::start(sandbox.evo(&["mcp"]));
    assert_has(mcp.call("scan", json!({})).unwrap(), "pnpm test --run");
    assert_has(mcp.call("check", json!({"skill": "nothing"})).unwrap_err(), "no skill or command");
}
