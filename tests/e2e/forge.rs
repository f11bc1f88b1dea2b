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
            &[
                ("package.json", PACKAGE),
                ("pnpm-lock.yaml", ""),
                (".github/workflows/ci.yml", "    - run: npm ci\n"),
            ],
            "typescript, nextjs, react, postgres, npm, npm test",
        ),
        (
            &[
                ("composer.json", r#"{"require": {"laravel/framework": "^12"}}"#),
                ("artisan", ""),
                ("package.json", r#"{"scripts": {"test": "eslint ."}}"#),
                ("a.js", ""),
            ],
            "javascript, php, laravel, composer, php artisan test",
        ),
        (
            &[("Shop.sln", ""), ("src/Shop/Shop.csproj", ""), ("src/Shop/A.cs", "")],
            "csharp, dotnet, dotnet test",
        ),
        (&[("mix.exs", r#"[{:phoenix, "~> 1.7"}]"#)], "elixir, phoenix, mix, mix test"),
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
    assert_has(sandbox.cli(&["init", "--yes"]).ok(), "Type `/skill-evo` in Claude Code for the rest");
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

    assert_has(sandbox.cli(&["init", "--yes", "--with", "debug"]).ok(), "`/skill-evo debug`");
    assert_eq!((sandbox.list("log").len(), sandbox.list("inbox").len(), sandbox.findings()), (1, 0, vec![]));
    assert_has(sandbox.read("CLAUDE.md"), "Conventional Commit");
    let made = tree(&sandbox.project);
    sandbox.cli(&["init", "--yes"]).ok();
    assert_eq!(
        (tree(&sandbox.project), sandbox.json(&["scan"])["state"].take()),
        (made, json!("supplement"))
    );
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
        assert_has(sandbox.cli(&["init", "--yes"]).ok(), "No new fact");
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

    let sandbox = Sandbox::cold();
    sandbox.write_all(&[
        ("CONTRIBUTING.md", "Run `tools/lint` before you push.\n\n## Running Tests\n\n```sh\n./bin/format.sh\n./bin/suite.sh\n```\n"),
        ("bin/format.sh", ""),
        ("bin/suite.sh", ""),
        ("tools/lint", ""),
    ]);
    assert_eq!(
        sandbox.json(&["scan"])["commands"],
        json!({"test": "./bin/suite.sh", "build": null, "lint": "tools/lint"})
    );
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
    assert_has(sandbox.read("CLAUDE.md"), "- `pnpm typecheck` fails with \"ERR_PNPM_NO_SCRIPT");
    assert_eq!((sandbox.list("log").len(), sandbox.findings()), (1, vec![]));
}

#[test]
fn the_index_follows_its_notes() {
    let (sandbox, index, note) =
        (project().started(), ".claude/knowledge/index.md", ".claude/knowledge/pitfalls/tz.md");
    sandbox.write(index, "# Knowledge\n\n## Pitfalls\n\n## Conventions\n");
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
fn the_dossier_has_what_would_take_many_calls_to_find() {
    let sandbox = project().started();
    sandbox.write_all(&[
        (".github/workflows/ci.yml", "on: pull_request\njobs:\n  a:\n    steps:\n      - run: |\n          pnpm test\n          tsc --noEmit\n"),
        ("src/gen/api.ts", "// Code generated by orval. DO NOT EDIT.\n"),
        ("src/prices.ts", "// Keep in sync with schema.sql\n"),
        ("src/prices.test.ts", "it('never rounds up', () => {})\n"),
        (".claude/skills/ship/SKILL.md", "---\ndescription: Ships\nversion: 2.0.1\n---\nSee [it](gone.md).\n"),
    ]);
    sandbox.commit("feat: more");
    for name in ["visa", "cash", "sepa", "coin"] {
        sandbox.write_all(&[(&format!("src/pay/{name}.ts"), name), ("src/registry.ts", name)]);
        sandbox.commit(&format!("feat: add {name}"));
        sandbox.write("stats.json", name);
        sandbox.git(&["add", "."]);
        sandbox.git(&["commit", "-m", "Stats", "--author", "counter[bot] <a@example.com>"]);
        let session = sandbox.session(name);
        session.say("bump the version, update the changelog and tag it");
        session.used("Skill", json!({"skill": "ship"}), json!({}));
        session.ran("ssh staging.example.com uptime", "");
        session.used(
            "Bash",
            json!({"command": "pnpm soak", "run_in_background": true}),
            json!({"backgroundTaskId": "a"}),
        );
    }
    let dossier = Mcp::start(sandbox.evo(&["mcp"])).call("scan", json!({})).unwrap();
    for part in [
        "| ship | 2.0.1 | 4 | 1 |",
        "in 4 sessions the user typed",
        "`pnpm test` !`tsc --noEmit`",
        "src/pay/*.ts in 4 commits",
        "with src/registry.ts (4)",
        "stats.json, 4 times",
        "src/gen/api.ts: // Code generated by orval",
        "src/prices.ts:1: // Keep in sync",
        "never rounds up",
        "- staging.example.com",
    ] {
        assert_has(&dossier, part);
    }
    assert_lacks(dossier, "pnpm soak");
}

#[test]
fn a_rule_that_was_accepted_in_a_similar_project_is_offered() {
    let mut sandbox = project().started();
    sandbox.accept_draft(json!({"title": "Cents", "evidence": [sandbox.correct("no, keep prices in cents")], "text": "Keep prices in cents."}));
    for (name, manifest, is_offered) in
        [("twin", ("package.json", PACKAGE), true), ("other", ("go.mod", "module a.io/b"), false)]
    {
        sandbox.project.set_file_name(name);
        sandbox.write_all(&[manifest]);
        let dossier = Mcp::start(sandbox.evo(&["mcp"])).call("scan", json!({})).unwrap();
        assert_eq!(dossier.contains("Keep prices in cents."), is_offered, "{dossier}");
    }
}

fn drafted(lines: &str) -> Value {
    json!({"title": "Instructions", "evidence": ["scan"], "edits": [{"path": "CLAUDE.md", "new": lines}]})
}

#[test]
fn a_drafted_line_needs_a_real_source_and_names_only_what_exists() {
    let sandbox = project().started();
    sandbox.write("README.md", "Use `--turbo`, and call `warmCache`.");
    let mut mcp = Mcp::start(sandbox.evo(&["mcp"]));
    let source = "<!-- from package.json: vitest -->";
    for (line, fault) in [
        ("Tests are quick.".into(), "cites no source"),
        ("Tests are quick. <!-- from package.json: mocha -->".into(), "does not hold that quotation"),
        ("Tests are quick. <!-- from commit abcdef1 -->".into(), "no such commit"),
        (format!("Totals are in `src/cart/sum.ts`. {source}"), "there is no src/cart/sum.ts"),
        (format!("Run `pnpm run seed`. {source}"), "seed"),
        ("Pass `--turbo`. <!-- from README.md: --turbo -->".into(), "`--turbo` is not in the code"),
        ("Call `warmCache`. <!-- from README.md: warmCache -->".into(), "`warmCache` is not in the code"),
    ] {
        assert_has(mcp.call("propose", drafted(&format!("- {line}\n"))).unwrap_err(), fault);
    }
    mcp.call("propose", drafted(&format!("- Name a test `src/cart/<new_part>.test.ts`. {source}\n")))
        .unwrap();
}

#[test]
fn a_second_agent_mends_a_draft_before_the_user_sees_it_and_its_sources_are_watched() {
    let sandbox = project().started();
    let mut mcp = Mcp::start(sandbox.evo(&["mcp"]));
    let lines = "# Shop\n\n- Tests run on Jest. <!-- from package.json: \"test\" -->\n- Lint is fast. <!-- from package.json: eslint -->\n- Never push to main. <!-- from user -->\n";
    mcp.call("propose", drafted("- An earlier draft. <!-- from user -->\n")).unwrap();
    assert_has(mcp.call("propose", drafted(lines)).unwrap(), "First have the agent");
    let beside =
        json!([{"path": "CLAUDE.md", "under": "More", "new": "- See `src/cart/`. <!-- from user -->"}]);
    let other = mcp.call("propose", json!({"title": "More", "evidence": ["scan"], "edits": beside})).unwrap();
    assert_has(mcp.call("review", json!({"drafts": true})).unwrap(), "See `src/cart/`");
    mcp.call("reject", json!({"id": reader::first(r"(p-\w+)", &other)})).unwrap();
    let page = mcp.call("review", json!({"drafts": true})).unwrap();
    assert_has(&page, "Tests run on Jest.\n  > rests on package.json");
    let [jest, lint, push] =
        ["Tests", "Lint", "Never"].map(|words| reader::first(&format!(r"(s-\w+) {words}"), &page));
    let objection = |id, old, new| json!({"id": id, "old": old, "new": new, "why": "no", "file": "package.json", "quote": "vitest"});
    let answers = json!({"drafts": true, "false": [objection(jest, "Jest", "Vitest"), objection(lint, "Lint is fast.", "")], "advice": [push]});
    assert_has(mcp.call("review", answers).unwrap(), "Nothing is due");

    let [waiting] = &sandbox.list("inbox")[..] else { panic!("one draft replaces the other") };
    sandbox.cli(&["accept", "--yes", waiting["id"].as_str().unwrap()]).ok();
    assert_eq!(sandbox.read("CLAUDE.md"), "# Shop\n\n- Tests run on Vitest.\n- Never push to main.\n");
    assert!(!sandbox.project.join(".claude").exists());
    assert_has(sandbox.cli(&["status"]).ok(), "1 of 1 statement confirmed\n");
    sandbox.write("package.json", PACKAGE.replace("vitest", "mocha"));
    assert_has(sandbox.cli(&["status"]).ok(), "1 due");
}
