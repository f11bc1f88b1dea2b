//! One list of rules, wherever they stand.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn each_kind_of_file_is_read_and_says_when_it_loads() {
    let sandbox = Sandbox::new();
    let (always, never) = (json!({"when": "always"}), json!({"when": "never"}));
    let with_paths = |paths: &[&str]| json!({"when": "paths", "paths": paths});
    let with_skill = |name| json!({"when": "skill", "name": name});
    let files = [
        ("CLAUDE.md", "# Always\n\n@docs/style.md and @README\n\n```\nNever this.\n```\n", always.clone()),
        ("docs/style.md", "@more.txt\n\n", always.clone()),
        ("docs/more.txt", "", always.clone()),
        ("README", "", always.clone()),
        ("CLAUDE.local.md", "", always.clone()),
        ("AGENTS.md", "", never),
        ("web/CLAUDE.md", "", with_paths(&["web/**"])),
        (".claude/rules/team/git.md", "", always.clone()),
        (
            ".claude/rules/db.md",
            "---\npaths:\n  - \"db/*.{sql,py}\"\n  - m/**\n---\n",
            with_paths(&["db/*.{sql,py}", "m/**"]),
        ),
        (".claude/skills/ship/SKILL.md", "---\ndescription: Use when shipping.\n---\n", with_skill("ship")),
        (".claude/commands/db/reset.md", "", with_skill("db:reset")),
        (".claude/evolution/lessons/a.md", "---\nwhen: {topic: refund}\n---\n", json!({"when": "occasion"})),
        ("~/.claude/CLAUDE.md", "@~/notes.md\n\n", always.clone()),
        ("~/notes.md", "", always.clone()),
        ("~/.claude/rules/mine.md", "", always),
        ("~/.claude/skills/own/SKILL.md", "", with_skill("own")),
    ];
    for (number, (path, start, _)) in files.iter().enumerate() {
        let file =
            path.strip_prefix("~/").map_or(sandbox.project.join(path), |inside| sandbox.home.join(inside));
        sandbox.write(file, format!("{start}Always use tool{number}.\n"));
    }
    let rules = sandbox.list("rules");
    for (number, (path, start, loads)) in files.iter().enumerate() {
        let found = rules.iter().find(|it| it["text"] == format!("Always use tool{number}.")).expect(path);
        assert_eq!(
            json!([found["file"], found["line"], found["loads"]]),
            json!([path, start.lines().count() + 1, loads])
        );
    }
    assert_eq!(rules.len(), files.len(), "{rules:?}");
    assert_has(sandbox.cli(&["rules"]).ok(), "web/CLAUDE.md (once Claude reads web/**)");
}

#[test]
fn an_id_survives_a_move_and_a_light_rewording() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Run the linter before each commit.\n- Keep prices in cents.\n");
    sandbox.session("first").start();
    let id = sandbox.rule("linter")["id"].take();
    sandbox.write("CLAUDE.md", "- Keep prices in cents.\n");
    sandbox
        .write(".claude/rules/git.md", "\u{feff}# Git\r\n\r\n1. **Run** the linter before each commit\r\n");
    assert_eq!(sandbox.rule("linter")["id"], id);
    sandbox.write(".claude/rules/git.md", "Always run the linter before you commit code.\n");
    assert_eq!(sandbox.rule("linter")["id"], id);
    sandbox.write(".claude/rules/git.md", "Do not run the linter before each commit.\n");
    assert_ne!(sandbox.rule("linter")["id"], id);
}

#[test]
fn an_item_under_a_prohibition_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "**Do NOT:**\n- Merge pull requests yourself\n");
    let texts: Vec<Value> = sandbox.list("rules").iter().map(|it| it["text"].clone()).collect();
    assert_eq!(texts, ["Do NOT: Merge pull requests yourself"]);
}

#[test]
fn a_lesson_and_its_line_are_one_rule() {
    let sandbox = Sandbox::new();
    let edits = json!([{"path": "CLAUDE.md", "new": "# Shop\n- Install with pnpm.\n"}]);
    sandbox.accept_draft(
        json!({"title": "pnpm", "evidence": [sandbox.correct("no, use pnpm here")], "edits": edits}),
    );
    let [rule] = &sandbox.list("rules")[..] else { panic!("not one rule") };
    assert_eq!(json!([rule["file"], rule["line"], rule["lesson"]]), json!(["CLAUDE.md", 2, "project/pnpm"]));
    assert_has(sandbox.cli(&["why", rule["id"].as_str().unwrap()]).ok(), "no, use pnpm here");
    assert_eq!(sandbox.web().json("GET /api/v1/rules", "").1["items"][0], *rule);
}
