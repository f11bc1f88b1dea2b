//! Our one model of what the client loads: what `check` says of it, and whether the real client agrees.

use serde_json::json;

use crate::support::*;

/// Each file ends in a rule that names it.
const FILES: [(&str, &str); 20] = [
    (
        "CLAUDE.md",
        "See @docs/plain.md, **@docs/bold.md** and (@docs/glued.md).\n@docs/owned.md's end\n\n@docs/1.md\n",
    ),
    (".claude/CLAUDE.md", "@docs/from-root.md\n"),
    ("AGENTS.md", ""),
    ("docs/plain.md", ""),
    ("docs/bold.md", ""),
    ("docs/glued.md", ""),
    ("docs/owned.md", ""),
    ("docs/from-root.md", ""),
    ("docs/1.md", "@2.md\n"),
    ("docs/2.md", "@3.md\n"),
    ("docs/3.md", "@4.md\n"),
    ("docs/4.md", "@5.md\n"),
    ("docs/5.md", ""),
    (".claude/rules/paths.md", "---\npaths: **/*.ts\n---\n"),
    (".claude/rules/globs.md", "---\nglobs: src/**\n---\n"),
    (".claude/rules/blank.md", "\n---\npaths: [src/**]\n---\n"),
    (".claude/rules/stars.md", "---\npaths:\n  - **/*.ts\n---\n"),
    (".claude/rules/open.md", "---\npaths: \"src/**\n---\n"),
    (".claude/rules/excluded.md", ""),
    ("web/CLAUDE.md", ""),
];

/// Each is the frontmatter of the skill of that name, and `§` is its description.
const SKILLS: [(&str, &str); 6] = [
    ("colon", "description: Use when: §"),
    ("hint", "description: §\nargument-hint: [a] [b]"),
    ("indented", "description: §\n  and more"),
    ("unclosed", "description: \"§"),
    ("unindented", "description: §\nand more"),
    ("space", "name: space\ndescription:\u{a0}§"),
];

fn rule_of(path: &str) -> String {
    format!("Always heed the file {path} here.")
}

fn description_of(skill: &str) -> String {
    format!("Use when the {skill} case comes up")
}

fn lay_out(sandbox: &Sandbox) {
    FILES.iter().for_each(|(path, start)| sandbox.write(path, format!("{start}\n- {}\n", rule_of(path))));
    for (name, keys) in SKILLS {
        let keys = keys.replace('§', &description_of(name));
        sandbox.write(format!(".claude/skills/{name}/SKILL.md"), format!("---\n{keys}\n---\nSteps.\n"));
    }
    sandbox.write(".claude/settings.json", json!({"claudeMdExcludes": ["**/excluded.md"]}).to_string());
}

#[test]
fn check_reports_what_silently_does_not_load() {
    let sandbox = Sandbox::cold();
    lay_out(&sandbox);
    let findings =
        sandbox.findings().into_iter().filter(|it| it["category"] == "structure" && it["severity"] != "info");
    let mut found: Vec<_> = findings
        .map(|it| format!("{} {}", it["rule"].as_str().unwrap(), it["file"].as_str().unwrap()))
        .collect();
    found.sort();
    assert_eq!(
        found,
        [
            "dropped-frontmatter .claude/rules/blank.md",
            "dropped-frontmatter .claude/rules/stars.md",
            "dropped-frontmatter .claude/skills/space/SKILL.md",
            "dropped-frontmatter .claude/skills/unclosed/SKILL.md",
            "dropped-frontmatter .claude/skills/unindented/SKILL.md",
            "hidden-agents-file AGENTS.md",
            "import-not-followed .claude/CLAUDE.md",
            "import-not-followed CLAUDE.md",
            "import-not-followed CLAUDE.md",
            "import-not-followed docs/4.md",
            "rule-paths .claude/rules/globs.md",
            "rule-paths .claude/rules/open.md",
        ]
    );
    sandbox.cli(&["check", "--fix", "--yes"]);
    assert_has(sandbox.read(".claude/CLAUDE.md"), "@../docs/from-root.md");
    assert!(
        ["globs", "blank"]
            .iter()
            .all(|name| sandbox.read(format!(".claude/rules/{name}.md")).starts_with("---\npaths:"))
    );
}

#[test]
fn no_rule_hides_others_or_goes_unloaded_without_a_word() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/AGENTS.md", "- Prices are in cents.\n");
    let evidence = sandbox.correct("no, use pnpm here");
    let add_to = |path: &str| {
        sandbox.try_propose("pnpm", &evidence, json!([{"path": path, "under": "Shop", "new": "- Use pnpm."}]))
    };
    assert_has(add_to("CLAUDE.md").refused(), "would keep .claude/AGENTS.md from loading");
    sandbox.write("CLAUDE.md", "# Shop\n");
    add_to(".claude/AGENTS.md").ok();
    assert_has(sandbox.cli(&["inbox"]).out, "does not load .claude/AGENTS.md");
}

#[test]
#[ignore = "needs the client"]
fn the_real_client_loads_what_we_say_it_does() {
    let mut sandbox = Sandbox::alone();
    let api = sandbox.prepare_client(|_| None);
    lay_out(&sandbox);
    sandbox.claude(&["-p", "hello"]).ok();
    let (sent, rules, findings) =
        (api.take_requests()[0].to_string(), sandbox.list("rules"), sandbox.findings());
    for (path, _) in FILES {
        let is_always_loaded =
            rules.iter().any(|it| it["text"] == rule_of(path) && it["loads"]["when"] == "always");
        assert_eq!(is_always_loaded, sent.contains(&rule_of(path)), "{path}");
    }
    for (name, _) in SKILLS {
        let file = format!(".claude/skills/{name}/SKILL.md");
        let is_dropped = findings.iter().any(|it| it["rule"] == "dropped-frontmatter" && it["file"] == file);
        assert_eq!(is_dropped, !sent.contains(&description_of(name)), "{name}");
    }
}
