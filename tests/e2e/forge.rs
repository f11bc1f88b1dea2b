//! `scan`, `init`, and the tools behind `/skill-evo`.

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::*;

const PACKAGE: &str = r#"{"name": "@acme/shop-app", "scripts": {"test": "vitest", "lint": "eslint"},
    "dependencies": {"next": "15", "pg": "8"}, "devDependencies": {"vitest": "4", "typescript": "5", "express": "5"}}"#;

fn scanned(files: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::cold();
    sandbox.write_all(files);
    let scan = sandbox.json(&["scan"]);
    let words = ["languages", "frameworks", "databases"]
        .iter()
        .flat_map(|group| scan[group].as_array().unwrap())
        .chain([&scan["package_manager"], &scan["commands"]["test"]]);
    words.map(|word| word.as_str().unwrap_or("?")).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_stack_is_recognised() {
    for (files, expected) in [
        (
            &[("package.json", PACKAGE), ("pnpm-lock.yaml", "")][..],
            "typescript, nextjs, react, postgres, pnpm, pnpm test",
        ),
        (
            &[
                ("package.json", r#"{"scripts": {"test": "x"}}"#),
                ("bun.lock", ""),
                ("apps/api/package.json", r#"{"dependencies": {"hono": "4", "@trpc/server": "11"}}"#),
                ("examples/a/package.json", r#"{"dependencies": {"vue": "3"}}"#),
            ],
            "javascript, hono, trpc, bun, bun run test",
        ),
        (
            &[
                (
                    "pyproject.toml",
                    "[project]\ndependencies = ['FastAPI', 'motor']\n[dependency-groups]\ndev = ['pytest']",
                ),
                ("uv.lock", ""),
            ],
            "python, fastapi, mongodb, uv, uv run pytest",
        ),
        (
            &[("api/requirements.txt", "\u{feff}Django==5\r\nmysqlclient\r\n"), ("api/manage.py", "")],
            "python, django, mysql, pip, cd api && python manage.py test",
        ),
        (
            &[("go.mod", "module a.io/b\nrequire github.com/gogf/gf/v2 v2.0.0\n"), ("Makefile", "test:\n")],
            "go, goframe, go, make test",
        ),
        (
            &[(
                "Cargo.toml",
                "[dependencies]\naxum = \"0.8\"\nsqlx = { version = \"0.8\", features = [\"sqlite\"] }",
            )],
            "rust, axum, sqlite, cargo, cargo test",
        ),
        (
            &[("Package.swift", ""), ("Sources/A.swift", "import UIKit\nimport GRDB\n")],
            "swift, uikit, grdb, swiftpm, swift test",
        ),
        (
            &[("pom.xml", "<artifactId>spring-boot-starter-web</artifactId>"), ("src/A.kt", "")],
            "kotlin, spring-boot, maven, mvn test",
        ),
        (
            &[("Gemfile", "gem 'rails'\ngem 'pg'\ngem 'rspec-rails'")],
            "ruby, rails, postgres, bundler, bundle exec rspec",
        ),
    ] {
        assert_eq!(scanned(files), expected);
    }
}

#[test]
fn an_unknown_stack_or_a_broken_manifest_is_said_to_be_partial() {
    let sandbox = Sandbox::cold();
    assert_has(sandbox.json(&["scan"])["notes"].to_string(), "the stack is unknown");
    assert_has(sandbox.cli(&["init", "--yes"]).ok(), "Nothing to add");
    sandbox.write_all(&[("package.json", "{"), ("a.ts", "")]);
    let scan = sandbox.json(&["scan"]);
    assert_has(scan["notes"].to_string(), "package.json cannot be read");
    assert_eq!(scan["languages"], json!(["typescript"]));
}

fn project() -> Sandbox {
    let sandbox = Sandbox::cold();
    sandbox.write_all(&[
        ("package.json", PACKAGE),
        ("pnpm-lock.yaml", ""),
        ("Dockerfile", ""),
        (".github/workflows/ci.yml", ""),
    ]);
    for step in ["feat: add", "fix(cart): round", "feat: more"] {
        sandbox.write("src/cart/total.test.ts", step);
        sandbox.commit(step);
    }
    sandbox
}

#[test]
fn init_writes_sound_files_once_and_undo_removes_them() {
    let sandbox = project();
    let scan = sandbox.json(&["scan"]);
    let expected = json!({"state": "initialize", "prefix": "shop", "test_runner": "vitest", "docker": true, "ci": ["github-actions"], "layout": ["src"], "commit_style": "conventional", "most_changed": ["src/cart"]});
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&scan[field], value, "{field}"));
    let before = tree(&sandbox.project);
    assert_has(sandbox.cli(&["init", "--dry-run"]).ok(), "+ - Test: `pnpm test`");
    sandbox.cli(&["init"]).ok();
    assert_eq!(tree(&sandbox.project), before);

    sandbox.cli(&["init", "--yes", "--with", "debug,test,skill,commit,review,digest,todo,research"]).ok();
    assert_eq!((sandbox.list("log").len(), sandbox.list("inbox").len(), sandbox.findings()), (10, 0, vec![]));
    let made = tree(&sandbox.project);
    for (_, text) in made.iter().filter(|file| !before.contains(file)) {
        let text = String::from_utf8_lossy(text);
        assert_lacks(&text, "«");
        let paths =
            text.split('`').skip(1).step_by(2).filter(|code| code.contains('/') && !code.contains(' '));
        paths.for_each(|path| assert!(sandbox.project.join(path).exists(), "{path}"));
    }
    assert_has(sandbox.read(".claude/commands/shop-commit.md"), "Conventional Commit");
    sandbox.cli(&["init", "--yes"]).ok();
    assert_eq!((tree(&sandbox.project), sandbox.json(&["scan"])["state"].take()), (made, json!("optimize")));
    sandbox
        .list("log")
        .iter()
        .for_each(|change| drop(sandbox.cli(&["undo", change["id"].as_str().unwrap(), "--yes"]).ok()));
    assert_eq!(tree(&sandbox.project), before);
}

#[test]
fn only_what_is_not_said_yet_is_added_and_a_no_is_remembered() {
    let written = "\u{feff}# Mine\r\n\r\nRun `pnpm run test`. Use Conventional Commits.\r\n";
    let [accepting, declining] = ["y\n", "n\n"].map(|answer| {
        let sandbox = project();
        sandbox.write(".claude/AGENTS.md", written);
        sandbox.write_all(&[("CONTRIBUTING.md", "Lint: `./ci/style.sh`\n"), ("ci/style.sh", "")]);
        assert_has(finish(&mut sandbox.evo(&["init"]), answer).ok(), "tokens to every session");
        assert_has(sandbox.cli(&["init", "--yes"]).ok(), "your instructions already cover this");
        assert_eq!(
            (tree(&sandbox.project.join(".claude")).len(), sandbox.project.join("CLAUDE.md").exists()),
            (1, false)
        );
        sandbox.read(".claude/AGENTS.md")
    });
    assert_eq!(accepting, format!("{written}\r\n## Commands\r\n\r\n- Lint: `./ci/style.sh`\r\n"));
    assert_eq!(declining, written);
}

#[test]
fn what_the_project_documents_comes_before_what_its_tools_offer() {
    let tested =
        |file, text| scanned(&[("go.mod", "module a.io/b\n"), ("scripts/test-all.sh", ""), (file, text)]);
    assert_eq!(
        tested("CLAUDE.md", "Run all tests: `./scripts/test-all.sh`\n"),
        "go, go, ./scripts/test-all.sh"
    );
    assert_eq!(
        tested("CONTRIBUTING.md", "```sh\n# Run the tests\ngo test -race ./...\n```\n"),
        "go, go, go test -race ./..."
    );
    assert_eq!(
        tested(".github/workflows/ci.yml", "      - run: scripts/test-all.sh\n"),
        "go, go, scripts/test-all.sh"
    );
    assert_eq!(tested("CLAUDE.md", "Run all tests: `./scripts/gone.sh`\n"), "go, go, go test ./...");
}

#[test]
fn history_gives_the_commands_in_use_the_known_errors_and_the_files_that_change_together() {
    let sandbox = project().started();
    for round in 0..5 {
        let session = sandbox.session(&fresh_id());
        session.say("Check the types");
        session.failed("pnpm typecheck", "ERR_PNPM_NO_SCRIPT Missing script: typecheck");
        session.ran("pnpm exec tsc --noEmit 2>&1 | tail -5", "");
        ["api/schema.sql", "web/types.ts"].iter().for_each(|file| sandbox.write(file, round.to_string()));
        sandbox.commit("feat: a column");
    }
    sandbox.cli(&["init", "--yes"]).ok();
    assert_has(sandbox.read("CLAUDE.md"), "`pnpm exec tsc --noEmit`");
    assert_has(
        sandbox.read("CLAUDE.md"),
        "A change to `api/schema.sql` nearly always needs one to `web/types.ts`.",
    );
    assert_has(
        sandbox.read(".claude/skills/shop-debug/SKILL.md"),
        "- `pnpm typecheck` fails with \"ERR_PNPM_NO_SCRIPT",
    );
    assert_eq!((sandbox.list("log").len(), sandbox.findings()), (2, vec![]));
}

#[test]
fn the_index_follows_its_notes() {
    let (sandbox, index, note) =
        (project().started(), ".claude/knowledge/index.md", ".claude/knowledge/pitfalls/tz.md");
    sandbox.cli(&["init", "--yes", "--with", "knowledge"]).ok();
    let signal = sandbox.correct("remember: tests need TZ=UTC");
    let change = |title, new: Value| {
        sandbox
            .cli(&["accept", &sandbox.propose(title, &signal, json!([{"path": note, "new": new}])), "--yes"])
            .ok()
    };
    change("Note", json!("# Tests need UTC\n"));
    assert_has(sandbox.read(index), "## Pitfalls\n\n- [Tests need UTC](pitfalls/tz.md)\n\n## Conventions");
    change("Drop", Value::Null);
    assert_lacks(sandbox.read(index), "UTC");
    sandbox.write(".claude/knowledge/decisions/db.md", "# Postgres\n");
    sandbox.cli(&["check", "--fix", "--yes"]).ok();
    assert_has(sandbox.read(index), "- [Postgres](decisions/db.md)");
}

#[test]
fn the_survey_has_health_opportunities_and_the_questions_still_open() {
    let sandbox = Sandbox::new();
    sandbox.write_all(&[
        ("main.c", ""),
        ("run-tests", ""),
        (".claude/skills/ship/SKILL.md", "---\ndescription: Ships\nversion: 2.0.1\n---\n"),
    ]);
    for id in ["a", "b", "c"] {
        sandbox.session(id).say("bump the version, update the changelog and tag it");
        sandbox.session(id).used("Skill", json!({"skill": "ship"}), json!({}));
    }
    let mut mcp = Mcp::start(sandbox.evo(&["mcp"]));
    let survey = mcp.call("scan", json!({})).unwrap();
    for part in [
        "| ship | 2.0.1 | 3 | 1 |",
        "1. Review: `check` has 1 finding",
        "in 3 sessions the user typed",
        "worth asking: test",
    ] {
        assert_has(&survey, part);
    }
    mcp.call("forge", json!({"piece": "claude-md", "test": "./run-tests"})).unwrap();
    finish(&mut sandbox.evo(&["inbox"]), "y\n").ok();
    let survey = mcp.call("scan", json!({})).unwrap();
    assert_has(&survey, "worth asking: commit_style");
    assert_has(&survey, "Test          ./run-tests");
}
