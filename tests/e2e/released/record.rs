//! Writes a release's fixture: `RECORD_RELEASE=FOLDER cargo test released`. The folder holds the release's
//! programs, and has the release's name: its version, a `+` and its commit.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::answers;
use crate::support::measured::{NPM, PNPM};
use crate::support::reader::{Reader, ids};
use crate::support::*;

pub const INSTRUCTIONS: &str = "# Shop\n\n- Build with `pnpm run build-web`.\n";
pub const SPOOLED_PROMPT: &str = "Show the cart";
const CONFIG: &str =
    "[retention]\nevent_days = 100000\nhistory_days = 100000\n\n[trigger]\npending_signals = 7\n";
const PROJECT_FILES: [(&str, &str); 7] = [
    ("CLAUDE.md", INSTRUCTIONS),
    ("package.json", r#"{"name": "shop", "scripts": {"test": "vitest", "build:web": "vite build"}}"#),
    ("pnpm-lock.yaml", ""),
    (
        ".claude/skills/ship/SKILL.md",
        "---\nname: ship\ndescription: Use when shipping a release.\n---\nTag it.\n",
    ),
    (
        ".claude/evolution/lessons/sql.md",
        "---\nwhen: {paths: '*.sql'}\nowner: data\n---\nNever edit a migration.\n",
    ),
    (
        ".claude/evolution/raw/prompts-a.jsonl",
        r#"{"ts":"2026-03-01T10:00:00Z","session_id":"a","prompt":"say \"é\""}"#,
    ),
    (".claude/evolution/evolution-digest.md", "## Confirmed Patterns\n- Prices are in cents.\n"),
];

pub fn tabs_draft(signal: &Value) -> Value {
    json!({"title": "Use tabs", "evidence": [signal], "breach": {"tool": "Edit", "content": "indent: 4"},
        "edits": [{"path": ".claude/rules/tabs.md", "new": "Indent with \"tabs\".\n"}]})
}

pub fn run(mut sandbox: Sandbox, programs: PathBuf) {
    let release = &fixture("releases").join(programs.file_name().unwrap());
    sandbox.programs = programs;
    let sandbox = &sandbox;
    sandbox.configure(CONFIG);
    sandbox.write_all(&PROJECT_FILES);
    sandbox.cli(&["daemon", "start"]).ok();
    use_the_product(sandbox);
    sandbox.cli(&["daemon", "stop"]).ok();
    spool_a_prompt(sandbox);

    let _ = fs::remove_dir_all(release);
    save_files(sandbox, &release.join("files"));
    let answers = serde_json::to_string_pretty(&answers::gather(sandbox)).unwrap();
    sandbox.write(release.join("answers.json"), answers + "\n");
}

fn use_the_product(sandbox: &Sandbox) {
    (0..16).for_each(|index| {
        sandbox.work(if index % 2 == 0 { &[NPM, "vitest"] } else { &[PNPM, "vitest run"] })
    });
    sandbox.session("skill").used("Skill", json!({"skill": "ship"}), json!({}));
    sandbox.cli(&["import", "claude-skill-evo"]).ok();

    sandbox.accept_draft(json!({"title": "Use pnpm", "evidence": [sandbox.correct("no, use pnpm here")],
        "edits": [{"path": "CLAUDE.md", "old": "# Shop\n", "new": "# Shop\n- Install with pnpm.\n"}],
        "breach": {"command": "npm install"}, "instead": {"command": "pnpm add"}}));
    sandbox.accept_draft(
        json!({"title": "No force", "evidence": [sandbox.correct("from now on, never force-push")],
        "text": "Do not force-push.", "breach": {"command": "git push --force"}, "enforce": "deny"}),
    );
    sandbox.accept_draft(json!({"title": "Short", "evidence": [sandbox.correct("from now on, be brief")],
        "text": "Keep replies short.", "global": true}));
    let trial =
        sandbox.draft(json!({"title": "Test once", "evidence": [sandbox.correct("no, use vitest run")],
        "text": "Test with `vitest run`.", "breach": {"command": "vitest", "except": "vitest run"},
        "instead": {"command": "vitest run"}}));
    sandbox.cli(&["accept", "--yes", "--trial", trial.answer()["id"].as_str().unwrap()]).ok();
    sandbox.draft(tabs_draft(&sandbox.correct("no, use tabs").into())).ok();

    read_a_pass(sandbox);
    meet_the_checks(sandbox);

    sandbox.proposed("build:web");
    sandbox.cli(&["analyze"]).ok();
}

/// One candidate is written and said again, one stays unwritten, and a hand-written rule is linked.
fn read_a_pass(sandbox: &Sandbox) {
    let said =
        ["where is the changelog entry?", "the changelog, again", "why no dark theme?", "it was not built"];
    said.iter().for_each(|words| drop(sandbox.session(&fresh_id()).say(words)));
    let mut reader = Reader::of(sandbox);
    let page = reader.step("page");
    let changelog = reader.find(&page, "changelog", "Update the changelog");
    reader.find(&page, "dark theme", "Offer a dark theme");
    reader.link(&page, json!([{"ids": ids(&page, "not built"), "repeats": "CLAUDE.md:4"}]));
    sandbox.accept_draft(json!({"title": "Changelog", "evidence": [changelog],
        "edits": [{"path": ".claude/rules/notes.md", "new": "- Add a line to NEWS for each change.\n"}]}));

    sandbox.session(&fresh_id()).say("you left the changelog out");
    let page = reader.step("page");
    reader.link(&page, json!([{"ids": ids(&page, "changelog"), "repeats": changelog}]));
}

fn meet_the_checks(sandbox: &Sandbox) {
    sandbox.work(&[PNPM, NPM, PNPM]);
    sandbox.work(&[NPM]);
    let session = sandbox.session(&fresh_id());
    session.start();
    assert_eq!(session.decision_on("git push --force"), "deny");
    session.ran("git push", "");
    sandbox.cli(&["waive", "no-force"]).ok();
    session.ran("git push --force", "");
}

/// A hook with no daemon beside it can only spool.
fn spool_a_prompt(sandbox: &Sandbox) {
    let lone_hook = sandbox.root.join("skill-evo-hook");
    fs::copy(sandbox.programs.join("skill-evo-hook"), &lone_hook).unwrap();
    sandbox.session("spooled").through(lone_hook).say(SPOOLED_PROMPT);
}

fn save_files(sandbox: &Sandbox, target: &Path) {
    sandbox.database().execute_batch("VACUUM").unwrap();
    let is_users_data = |file: &Path| {
        file.extension().is_some_and(|it| ["db", "toml", "frame", "md"].iter().any(|kept| it == *kept))
    };
    let data = tree(&sandbox.data).into_iter().filter(|(file, _)| is_users_data(file));
    for (file, bytes) in tree(&sandbox.project).into_iter().chain(data) {
        let path = file.strip_prefix(&sandbox.root).unwrap().to_str().unwrap();
        let suffix = if path.ends_with(".md") { ".txt" } else { "" };
        sandbox.write(target.join(path.replace(".claude", "_claude") + suffix), bytes);
    }
}
