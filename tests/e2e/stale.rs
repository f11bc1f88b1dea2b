//! The stale rules: each speaks with proof, and is silent without.

use crate::support::*;

/// Each stale finding as `reference => fix`.
fn stale(sandbox: &Sandbox) -> Vec<String> {
    let findings = sandbox.findings().into_iter().filter(|finding| finding["category"] == "stale");
    findings
        .map(|it| format!("{} => {}", it["reference"].as_str().unwrap(), it["fix"].as_str().unwrap_or("?")))
        .collect()
}

#[track_caller]
fn assert_judged(sandbox: &Sandbox, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        for saved in
            [format!("# Shop\n\n{text}\n"), format!("\u{feff}# Shop\n\n{text}\n").replace('\n', "\r\n")]
        {
            sandbox.write("CLAUDE.md", saved);
            assert_eq!(stale(sandbox).join(", "), *expected, "{text}");
        }
    }
}

fn after_moves() -> Sandbox {
    let sandbox = Sandbox::cold();
    for file in [
        "src/cart.ts",
        "src/keep.ts",
        "src/gone.ts",
        "lib/a.ts",
        "lib/b.ts",
        "docs/旧 说明.md",
        "dist/app.js",
        "tools/keep.sh",
    ] {
        sandbox.write(file, format!("the text of {file}"));
    }
    sandbox.commit("first");
    for (old, new) in [
        ("src/cart.ts", "src/basket.ts"),
        ("src/basket.ts", "src/order.ts"),
        ("lib", "src/core"),
        ("docs/旧 说明.md", "docs/新 说明.md"),
    ] {
        sandbox.git(&["mv", old, new]);
        sandbox.commit(&format!("Move {old}"));
    }
    sandbox.git(&["rm", "src/gone.ts", "dist/app.js"]);
    sandbox.write(".gitignore", "dist/\n");
    sandbox.commit("Tidy");
    sandbox
}

#[test]
fn a_moved_path_is_found_wherever_it_is_written() {
    let sandbox = after_moves();
    let moved = "src/cart.ts => src/order.ts";
    assert_judged(
        &sandbox,
        &[
            ("- src/cart.ts holds the total.", moved),
            ("See `src/cart.ts:12`.", moved),
            ("See [the cart](src/cart.ts#L3).", moved),
            ("| File |\n|---|\n| **src/cart.ts** |", moved),
            ("```sh\nnode src/cart.ts\n```", moved),
            ("购物车在src/cart.ts里。", moved),
            (
                "```\nshop/\n├── src/\n│   ├── cart.ts   # totals\n│   └── keep.ts\n└── tools/\n```",
                "cart.ts => src/order.ts",
            ),
            ("Helpers are in `lib/` and `lib/*.ts`.", "lib/ => src/core/, lib/*.ts => src/core/*.ts"),
            ("Read `docs/旧 说明.md`.", "docs/旧 说明.md => docs/新 说明.md"),
            ("Never edit `src/gone.ts`.", "src/gone.ts => ?"),
            ("See [the guide](docs/guide.md).", "docs/guide.md => ?"),
            ("```sh\n./tools/seed.sh\n```", "./tools/seed.sh => ?"),
        ],
    );
    sandbox.write("CLAUDE.md", "`src/cart.ts`");
    assert_has(
        sandbox.findings()[0]["proof"].to_string(),
        sandbox.git(&["rev-parse", "--short", "HEAD~4"]).trim(),
    );
}

#[test]
fn a_path_without_proof_is_left_alone() {
    let texts = [
        "Run build/seed/lint, name it `NNNN_x.json`, open `/blog`, aim for ~80%.",
        "Output goes to `dist/app.js`. `keep.ts` and `core/a.ts` are relative. `src/new.ts` is an example.",
        "`src/gone.ts` was removed, and the old `src/cart.ts` is now `src/order.ts`.",
        "```\nmy-app/\n├── src/\n│   └── index.ts\n├── test/\n└── README.md\n```",
        "<!-- src/cart.ts -->\n```js\nimport './src/cart.ts'\n```",
        "See [a site](https://example.com/src/cart.ts), [a heading](#cart) and [a link](url).",
    ];
    assert_judged(&after_moves(), &texts.map(|text| (text, "")));
}

#[test]
fn no_fix_is_offered_that_would_break_a_command_or_guess_a_folder() {
    let sandbox = Sandbox::cold();
    ["tools/seed.sh", "big/a.ts", "big/b.ts", "big/c.ts", "lib/keep.ts"]
        .iter()
        .for_each(|file| sandbox.write(file, file));
    let text = "```sh\n./tools/seed.sh --all\n```\nSee `big/`.\n";
    sandbox.write("CLAUDE.md", text);
    sandbox.commit("first");
    for step in
        [["mv", "tools/seed.sh", "tools/seed db.sh"], ["mv", "big/a.ts", "lib/a.ts"], ["rm", "-r", "big"]]
    {
        sandbox.git(&step);
    }
    sandbox.commit("Tidy");
    sandbox.cli(&["check", "--fix", "--yes"]);
    assert_eq!((stale(&sandbox).len(), sandbox.read("CLAUDE.md")), (2, text.into()));
}

#[test]
fn a_shallow_clone_says_less() {
    let sandbox = after_moves();
    sandbox.write("CLAUDE.md", "`src/cart.ts`\n```sh\n./tools/seed.sh\n```\n");
    sandbox.commit("Notes");
    sandbox.git(&["clone", "--depth=1", &format!("file://{}", sandbox.project.display()), "../shallow"]);
    assert_has(sandbox.cli(&["check", "../shallow"]).ok(), "shallow or missing");
}

#[test]
fn a_command_that_nothing_defines_is_found() {
    let sandbox = Sandbox::cold();
    sandbox.write_all(&[
        ("package.json", r#"{"scripts": {"test:unit": "x"}, "devDependencies": {"vitest": "4"}}"#),
        ("web/package.json", r#"{"scripts": {"dev": "x"}}"#),
        ("Makefile", "include tools/rules\nall docs: x\ndocker-%:\nX := a:b\n"),
        ("tools/rules", "seed:\n"),
        ("justfile", "release version='1':\n  echo\nalias r := release\n"),
        ("Taskfile.yml", "includes: {db: ./db/Taskfile.yml}\ntasks: {up: {}}\n"),
        ("db/Taskfile.yml", "tasks: {migrate: {}}\n"),
        ("Rakefile", "namespace :data do\n  task :load\nend\n"),
        (".cargo/config.toml", "[alias]\nxtask = 'run -p xtask --'\n"),
    ]);
    assert_judged(
        &sandbox,
        &[
            ("`npm run test-unit`", "npm run test-unit => npm run test:unit"),
            ("```sh\n$ cd web && pnpm storybook  # stories\n```", "pnpm storybook => ?"),
            (
                "`make release`, `just ship`, `task db:reset`",
                "make release => just release, just ship => ?, task db:reset => ?",
            ),
            (
                "`bundle exec rake data:dump`, `cargo xtsk`",
                "bundle exec rake data:dump => ?, cargo xtsk => cargo xtask",
            ),
            (
                "`npm run dev`, `pnpm vitest`, `pnpm install`, `make seed`, `make -j 4 docs`, `make docker-up`, `just r`",
                "",
            ),
            (
                "`task db:migrate`, `rake data:load`, `rake db:seed`, `cargo nextest run`, `cargo xtask dist`",
                "",
            ),
            ("Please make things work. `npm run <script>`. Run the linter, e.g. `npm run lint`.", ""),
            ("```sh\ncd /tmp/other\nmake install\n```", ""),
            ("Run `npm run clean` from your `frontend/` folder.", ""),
            ("Build it (from `<name>/frontend`):\n\n```sh\nnpm run clean\n```", ""),
            ("Don't forget to run `npm run clean`.", "npm run clean => ?"),
        ],
    );
}

#[test]
fn the_package_manager_versions_and_style_are_held_against_the_project() {
    let sandbox = Sandbox::cold();
    sandbox.write_all(&[
        (
            "package.json",
            r#"{"engines": {"node": ">=22"}, "dependencies": {"react": "^19.1", "next": "15.2.0"}}"#,
        ),
        ("pnpm-lock.yaml", ""),
        (".prettierrc", r#"{"singleQuote": true, "printWidth": 100}"#),
    ]);
    (0..3).for_each(|file| sandbox.write(format!("src/{file}.ts"), "if (a) {\n\tb();\n}\n"));
    assert_judged(
        &sandbox,
        &[
            (
                "`npm ci`, then `yarn add zod`",
                "npm ci => pnpm install --frozen-lockfile, yarn add => pnpm add",
            ),
            ("`yarn install --immutable`", "yarn install => ?"),
            ("Consumers run `npm install mylib`. It must also work with React 18.", ""),
            ("Package manager: yarn", "yarn => pnpm"),
            ("Never run `npm install`.\n\n`npm install -g tool`\n\nUse pnpm, or `npm install`.", ""),
            ("- React 18 with Next.js 15\n- Node 18+", "React 18 => React 19, Node 18+ => Node 22+"),
            ("React 18+, Node 24. We upgraded from React 17. Next 3 steps follow.", ""),
            (
                "Use double quotes.\nLine length: 80.",
                "double quotes => single quotes, Line length: 80 => Line length: 100",
            ),
            ("Indent with 2 spaces. No semicolons.", "Indent with 2 spaces => ?, No semicolons => ?"),
            ("Use tabs and single quotes. Commit messages have a line length of 72.", ""),
        ],
    );
}

#[test]
fn a_removed_dependency_and_a_major_upgrade_are_read_from_git() {
    let sandbox = Sandbox::cold();
    let manifest =
        |lines: &str| sandbox.write("package.json", format!("{{\"dependencies\": {{\n{lines}\n}}}}"));
    manifest("\"moment\": \"^2.0.0\",\n\"debug\": \"^4.0.0\",\n\"zod\": \"^3.0.0\"");
    sandbox.write(
        ".claude/skills/forms/SKILL.md",
        "---\ndescription: Use when validating with Zod.\n---\nCall `parse`.\n",
    );
    sandbox.commit("first");
    manifest("\"zod\": \"^4.1.0\"");
    sandbox.commit("Upgrade");
    assert_eq!(
        sandbox.findings().iter().map(|it| format!("{} {}", it["rule"], it["severity"])).collect::<Vec<_>>(),
        [r#""major-upgrade" "info""#]
    );
    sandbox.write(
        ".claude/skills/forms/SKILL.md",
        "---\ndescription: Use when validating with Zod.\n---\nCall `safeParse`.\n",
    );
    sandbox.commit("Teach the new one");
    assert_judged(
        &sandbox,
        &[
            ("Format dates with moment.", "moment => ?"),
            ("Wait a moment, then use debug output. Do not use `moment`.", ""),
        ],
    );
}

#[test]
fn sessions_show_a_failing_command_and_a_deprecation() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "Test with `pytest`. Take the time from `datetime.utcnow()`.\n");
    let struggle = |id| {
        sandbox.session(id).failed("pytest -q", "pytest: command not found");
        sandbox.session(id).ran(
            "uv run pytest -q",
            "DeprecationWarning: datetime.datetime.utcnow() is deprecated\n3 passed",
        );
        sandbox.status();
    };
    struggle("a");
    assert_eq!(stale(&sandbox), ["datetime.utcnow => ?"]);
    struggle("b");
    assert_eq!(stale(&sandbox), ["pytest => uv run pytest", "datetime.utcnow => ?"]);
    sandbox.session("c").ran("pytest", "3 passed");
    assert_eq!(stale(&sandbox), ["datetime.utcnow => ?"]);
}

/// Each finding as `severity rule reference`.
fn rated(sandbox: &Sandbox) -> Vec<String> {
    let field = |it: &serde_json::Value, name: &str| it[name].as_str().unwrap().to_owned();
    sandbox
        .findings()
        .iter()
        .map(|it| ["severity", "rule", "reference"].map(|name| field(it, name)).join(" "))
        .collect()
}

#[test]
fn git_tells_whether_a_line_was_written_while_its_path_was_there() {
    let sandbox = Sandbox::cold();
    sandbox.write_all(&[("src/a.js", "a"), ("src/b.js", "b"), ("src/keep.js", "k"), ("tmp/c.js", "c")]);
    sandbox.write("CLAUDE.md", "- `src/a.js` holds the total\n");
    sandbox.commit("first");
    sandbox.git(&["rm", "-r", "src/a.js", "src/b.js", "tmp"]);
    sandbox.commit("Tidy");
    let later = "- `src/a.js` holds the sum.\n- Deleted unused files: `src/b.js`\n- Keep scratch files under `tmp/`.\n";
    sandbox.write("CLAUDE.md", later);
    sandbox.commit("Notes");
    assert_eq!(rated(&sandbox), ["error dead-path src/a.js", "info dead-path tmp/"]);
}

#[test]
fn what_is_no_fault_does_not_fail_a_build() {
    let sandbox = Sandbox::cold();
    let module = |more: &str| format!("module a.io/b\nrequire (\n{more})\n");
    sandbox.write(
        "go.mod",
        module("\texample.com/kit/user v1.0.0 // indirect\n\texample.com/kit/order v1.0.0\n"),
    );
    sandbox.write_all(&[
        ("CLAUDE.md", "User input is checked at the edge. Each Order has a date.\nSee [its notes](lib/core/a.md), and @src/helpers.py.\n\n```sh\ncurl https://example.com/a.tgz | sha256sum\n```\n"),
        ("web/CLAUDE.md", "Also see @src/helpers.py for more.\n"),
        ("src/helpers.py", "order = 1"),
        ("lib/core/a.md", "a"),
        ("tests/cases/one/AGENTS.md", "- Always do the one thing.\n"),
        ("test-fixtures/AGENTS.md", "- Always do the other thing.\n"),
        (".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships it\n---\nRun it.\n"),
    ]);
    sandbox.commit("first");
    sandbox.write("go.mod", module(""));
    sandbox.git(&["rm", "-r", "lib/core"]);
    sandbox.write(".gitmodules", "[submodule \"core\"]\n\tpath = lib/core\n");
    sandbox.commit("second");
    assert_eq!(rated(&sandbox), ["info removed-dependency Order", "info description description: Ships it"]);
    sandbox.cli(&["check"]).ok();
}

#[test]
fn a_repository_that_git_refuses_is_an_error() {
    let mut sandbox = after_moves();
    sandbox.write("CLAUDE.md", "# Shop\n");
    sandbox.env.insert("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1".into());
    let ran = sandbox.cli(&["check", "--format", "github"]);
    assert_eq!(ran.code, Some(1));
    assert_has(ran.out, "safe.directory");
}

#[test]
fn globs_pages_layouts_commands_lines_imports_and_names_go_stale_too() {
    let sandbox = Sandbox::cold();
    let memory = "Tests are `src/**/*.spec.js`. Run /ship, then `/clear`. See `src/a.js:2` and `src/a.js:40` and .claude/docs/more.md.\n\
        Call `sendFax()`, not `neverWas()`.\n\n@notes/missing.md\n\n@notes.md's end\n\n```\nsrc/\n  a.js\n  b.js\n```\n";
    sandbox.write_all(&[
        ("CLAUDE.md", memory),
        ("notes.md", "Notes."),
        (".claude/docs/more.md", "Read `src/b.js`.\n"),
        (".claude/rules/specs.md", "---\npaths: [\"**/*.spec.js\"]\n---\n- Use fake timers.\n"),
        (".claude/commands/ship.md", "---\ndescription: Ship\n---\nShip it.\n"),
        ("src/a.js", "a\nb\n"),
        ("src/b.js", "function sendFax() {}\n"),
        ("src/a.spec.js", "spec\n"),
    ]);
    sandbox.commit("first");
    sandbox.write("src/a.js", "a\n");
    sandbox.git(&["mv", "src/a.spec.js", "src/a.test.js"]);
    sandbox.git(&["mv", ".claude/commands/ship.md", ".claude/commands/release.md"]);
    sandbox.git(&["rm", "src/b.js"]);
    sandbox.commit("second");
    let mut found = rated(&sandbox);
    found.sort();
    assert_eq!(
        found,
        [
            "error dead-path b.js",
            "error dead-path src/b.js",
            "info dead-line src/a.js:40",
            "info gone-name sendFax",
            "warning dead-glob **/*.spec.js",
            "warning dead-glob src/**/*.spec.js",
            "warning dead-line src/a.js:2",
            "warning dead-link notes/missing.md",
            "warning dead-slash-command /ship",
            "warning import-not-followed notes.md",
        ]
    );
}

#[test]
fn versions_are_read_in_composer_dotnet_and_mix_projects() {
    let sandbox = Sandbox::cold();
    sandbox.write_all(&[
        ("composer.json", r#"{"require": {"php": "^8.3", "laravel/framework": "^12.0"}}"#),
        ("app/App.csproj", "<TargetFramework>net9.0</TargetFramework>"),
        ("mix.exs", r#"elixir: "~> 1.17", deps: [{:phoenix, "~> 2.0"}]"#),
    ]);
    assert_judged(
        &sandbox,
        &[
            ("Laravel 11 on PHP 8.1", "Laravel 11 => Laravel 12, PHP 8.1 => PHP 8.3"),
            ("It targets .NET 8.", "NET 8 => NET 9"),
            ("Elixir 1.15, Phoenix 1.7", "Elixir 1.15 => Elixir 1.17, Phoenix 1.7 => Phoenix 2.0"),
            ("Laravel 12, PHP 8.4, .NET 9, Elixir 1.18", ""),
        ],
    );
}

#[test]
fn a_name_that_may_be_the_tools_own_is_dead_only_if_git_shows_that_it_lived() {
    let sandbox = Sandbox::cold();
    sandbox.write_all(&[
        ("package.json", r#"{"scripts": {"seed": "node s.js", "test": "x"}}"#),
        ("Makefile", "clean:\nall:\n"),
    ]);
    sandbox.commit("first");
    sandbox.write("package.json", r#"{"scripts": {"test": "x"}}"#);
    sandbox.commit("Drop seeding");
    assert_judged(
        &sandbox,
        &[
            ("Run `pnpm doctor`, `yarn constraints` or `cargo whatever`.", ""),
            ("Run `pnpm seed`.", "pnpm seed => ?"),
            ("Run `make clean al`.", "make clean al => ?"),
        ],
    );
}

#[test]
fn modules_route_groups_editions_and_unpinned_dependencies_go_stale_too() {
    let sandbox = Sandbox::cold();
    sandbox.write_all(&[
        ("shop/seed.py", "seed"),
        ("app/(store)/cart.tsx", "cart"),
        ("requirements.txt", "flask\ncelery\n"),
        ("Cargo.toml", "[package]\nedition = \"2024\"\n"),
        ("package.json", r#"{"dependencies": {"mongodb": "^6.3"}}"#),
    ]);
    sandbox.commit("first");
    sandbox.git(&["mv", "shop/seed.py", "shop/fill.py"]);
    sandbox.git(&["mv", "app/(store)", "app/(shop)"]);
    sandbox.write("requirements.txt", "flask\n");
    sandbox.commit("second");
    assert_judged(
        &sandbox,
        &[
            ("Run `python -m shop.seed`, then `python -m pytest`.", "shop.seed => shop.fill"),
            ("See `app/(store)/cart.tsx`.", "app/(store)/cart.tsx => app/(shop)/cart.tsx"),
            ("Jobs run on Celery.", "Celery => ?"),
            ("The code is Rust 2021.", "2021 => 2024"),
            ("The database is MongoDB 8.0.", ""),
            ("The driver is MongoDB 5.1.", "MongoDB 5.1 => MongoDB 6.3"),
        ],
    );
}
