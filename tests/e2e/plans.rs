//! One plan and one approval: what evolve files, how the user is asked, and how instructions get shorter.

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::reader::{Reader, first, ids};
use crate::support::*;

const APPLY: &str = "mcp__plugin_skill-evo_evo__apply";

fn rule(text: &str) -> Value {
    json!({"title": text, "evidence": ["last-prompt"], "edits": [{"path": "CLAUDE.md", "under": "Rules", "new": format!("- {text}")}]})
}

fn asked(memory: &str) -> (Sandbox, Reader) {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", memory);
    sandbox.session("a").say("/skill-evo evolve");
    let reader = Reader::of(&sandbox);
    (sandbox, reader)
}

/// The inputs for `apply` that the plan gives.
fn parts(plan: &str) -> Vec<Value> {
    let inputs = regex::Regex::new(r#"\{"ids":[^}]*\}"#).unwrap();
    inputs.find_iter(plan).map(|it| it.as_str().parse().unwrap()).collect()
}

/// What the user was shown, and what Claude was told after their yes.
fn approve(sandbox: &Sandbox, reader: &mut Reader, input: &Value) -> (String, String) {
    let call = fresh_id();
    let (decision, shown) = sandbox.session("a").announce(APPLY, input.clone(), &call);
    assert_eq!(decision, "ask", "{shown}");
    (shown, reader.0.call_as(&call, "apply", input.clone()).unwrap())
}

#[test]
fn one_yes_applies_a_plan_whose_items_are_undone_one_by_one() {
    let (sandbox, mut reader) = asked("# Rules\n");
    let broken = json!({"title": "Lost", "evidence": ["last-prompt"], "edits": [{"path": "CLAUDE.md", "old": "absent", "new": "x"}]});
    let proposals = json!([rule("Keep prices in cents."), broken, rule("Squash before merging.")]);
    let plan = reader.0.call("propose", json!({"proposals": proposals})).unwrap();
    assert_has(&plan, "Refused, \"Lost\"");
    let [input] = &parts(&plan)[..] else { panic!("{plan}") };
    let (shown, _) = approve(&sandbox, &mut reader, input);
    for part in ["2 changes", "Every session will load about", "+ - Keep prices", "+ - Squash"] {
        assert_has(&shown, part);
    }
    sandbox.cli(&["undo", input["ids"][0].as_str().unwrap(), "--yes"]).ok();
    assert_eq!(sandbox.read("CLAUDE.md").replace("\n\n", "\n"), "# Rules\n- Squash before merging.\n");
}

#[test]
fn a_yes_to_a_plan_covers_only_the_diffs_that_were_shown() {
    let (sandbox, mut reader) = asked("# Rules\n");
    let proposals =
        json!([rule("Keep prices in cents."), rule("Squash before merging."), rule("Tag each release.")]);
    let all = parts(&reader.0.call("propose", json!({"proposals": proposals})).unwrap()).remove(0);
    let two = json!({"ids": all["ids"].as_array().unwrap()[..2]});
    sandbox.session("a").announce(APPLY, two.clone(), "1");
    assert_has(reader.0.call_as("1", "apply", all).unwrap_err(), "was not shown");
    sandbox.session("a").announce(APPLY, two.clone(), "2");
    sandbox.write("CLAUDE.md", "# Rules\n\nNever do these:\n");
    assert_has(reader.0.call_as("2", "apply", two).unwrap(), "Not applied");
    assert_eq!(sandbox.read("CLAUDE.md"), "# Rules\n\nNever do these:\n");
}

#[test]
fn a_long_plan_is_decided_in_parts() {
    let (sandbox, mut reader) = asked("# Rules\n");
    let command = |name: &str| {
        let steps: String = (1..=50).map(|step| format!("{step}. Do part {step} of {name}.\n")).collect();
        let text = format!("---\ndescription: Use to {name}\n---\n{steps}");
        json!({"title": name, "evidence": ["last-prompt"], "edits": [{"path": format!(".claude/commands/{name}.md"), "new": text}]})
    };
    let plan =
        reader.0.call("propose", json!({"proposals": (["ship", "test", "tidy"].map(command))})).unwrap();
    let parts = parts(&plan);
    assert!(parts.len() > 1, "{plan}");
    let all: Vec<&Value> = parts.iter().flat_map(|it| it["ids"].as_array().unwrap()).collect();
    assert_eq!(sandbox.session("a").announce(APPLY, json!({"ids": all}), "1").0, "deny");
    parts.iter().for_each(|part| drop(approve(&sandbox, &mut reader, part)));
    assert_eq!(sandbox.list("log").len(), 3);
}

#[test]
fn a_section_is_moved_word_for_word_and_comes_back() {
    let links: String = (0..220).map(|page| format!("- [Page {page}](docs/{page}.md)\n")).collect();
    let memory = format!(
        "# Shop\n\n## Links\n\n{links}\n## Styles\n\n- Never use inline styles.\n\n## Rules\n\n- Use tabs.\n"
    );
    let (sandbox, mut reader) = asked(&memory);
    assert_has(reader.step("results"), "That is long");
    let moved = |edit: Value| json!({"title": "Move", "evidence": ["always-loaded"], "problem": "seldom needed", "edits": [edit]});
    let proposals = [
        moved(json!({"path": "CLAUDE.md", "section": "Links", "to": ".claude/knowledge/reference/links.md"})),
        moved(
            json!({"path": "CLAUDE.md", "section": "Styles", "to": ".claude/rules/styles.md", "paths": ["**/*.css"]}),
        ),
    ];
    let plan = reader.0.call("propose", json!({"proposals": proposals})).unwrap();
    assert_has(&plan, "tokens less");
    let input = parts(&plan).remove(0);
    approve(&sandbox, &mut reader, &input);
    let left =
        "# Shop\n\n## Links\n\nSee `.claude/knowledge/reference/links.md`.\n\n## Rules\n\n- Use tabs.\n";
    assert_eq!(sandbox.read("CLAUDE.md"), left);
    assert_has(
        sandbox.read(".claude/knowledge/reference/links.md"),
        &links.replace("(docs", "(../../../docs"),
    );
    assert_eq!(sandbox.rule("inline styles")["file"], ".claude/rules/styles.md");
    for id in input["ids"].as_array().unwrap() {
        sandbox.cli(&["undo", id.as_str().unwrap(), "--yes"]).ok();
    }
    assert_eq!(tree(&sandbox.project), [(sandbox.project.join("CLAUDE.md"), memory.into())]);
}

#[test]
fn what_does_not_load_is_mended_first_and_then_takes_the_new_rules() {
    let (sandbox, mut reader) = asked("\n");
    sandbox.write_all(&[
        ("AGENTS.md", "# Rules\n\n- Always add tests.\n"),
        ("web/AGENTS.md", "- Always check on a phone.\n"),
    ]);
    sandbox.cli(&["check", "--fix", "--yes"]);
    assert_eq!(sandbox.read("CLAUDE.md").trim(), "@AGENTS.md");
    assert_eq!(sandbox.read("web/CLAUDE.md"), "@AGENTS.md\n");
    assert_lacks(reader.step("results"), "Not loaded");
    sandbox.accept_draft(rule("Squash before merging."));
    assert_has(sandbox.read("AGENTS.md"), "- Always add tests.\n- Squash before merging.");

    sandbox.write("api/AGENTS.md", "- Always version the routes.\n");
    assert_has(reader.step("results"), "Not loaded: mend these first");
    let nested = json!([{"path": "api/CLAUDE.md", "new": "@AGENTS.md\n"}]);
    sandbox.accept_draft(json!({"title": "Load it", "evidence": ["last-prompt"], "edits": nested}));
}

#[test]
fn a_personal_rule_is_a_plain_file_of_the_users() {
    let (sandbox, _) = asked("# Rules\n");
    sandbox.accept_draft(
        json!({"title": "Short", "evidence": ["last-prompt"], "text": "Keep replies short.", "global": true}),
    );
    assert_has(sandbox.read(sandbox.home.join(".claude/rules/personal.md")), "- Keep replies short.\n");
    assert!(!sandbox.data.join("lessons/short.md").exists());
    assert_lacks(told(sandbox.session("b").start()), "Keep replies short");
}

#[test]
fn candidates_are_merged_and_any_statement_can_be_linked_or_dismissed() {
    let (sandbox, mut reader) =
        asked("# Shop\n\nErrors surface at once.\n\n- Always see the [guide](g.md).\n");
    for words in ["no, add tests", "no, cover it", "no, stop swallowing errors"] {
        sandbox.session(&fresh_id()).say(words);
    }
    let page = reader.step("page");
    let merged =
        [reader.find(&page, "add tests", "Add tests"), reader.find(&page, "cover it", "Cover new code")];
    let groups = json!([{"new": "Test each change", "merges": merged}, {"ids": ids(&page, "swallowing"), "repeats": "CLAUDE.md:3"}]);
    let dismissed = sandbox.rule("Always see")["id"].clone();
    let reply = reader.0.call("link", json!({"groups": groups, "not_rules": [dismissed]})).unwrap();
    assert_has(reply, "Test each change (said 2 times in 2 sessions");
    let known = reader.step("known");
    first(r"(r-\w+).*Errors surface at once", &known);
    assert!(!known.contains("Cover new code") && !known.contains("Always see"), "{known}");
}

#[test]
fn long_answers_come_in_pages() {
    let rules: String = (0..900)
        .map(|it| format!("- Never call the old endpoint number {it} from the checkout pages.\n"))
        .collect();
    let (_sandbox, mut reader) = asked(&rules);
    let mut page =
        |number: usize| reader.0.call("recall", json!({"what": "rules", "number": number})).unwrap();
    let pages: usize = first(r"page 1 of (\d+)", &page(1)).parse().unwrap();
    let all: Vec<String> = (1..=pages).map(page).collect();
    assert!(all.iter().all(|it| it.len() < 40_000));
    assert_eq!(all.concat().matches("old endpoint").count(), 900);
}

#[test]
fn a_new_heading_goes_near_the_top_of_a_long_file_and_the_plan_names_what_it_leaves_out() {
    let (sandbox, mut reader) =
        asked(&format!("# Shop\n\n## About\n\nShoes.\n\n## Links\n\n{}", "- A link\n".repeat(200)));
    ["no, add tests", "again, add tests"]
        .iter()
        .for_each(|words| drop(sandbox.session(&fresh_id()).say(words)));
    let page = reader.step("page");
    let left = reader.find(&page, "add tests", "Test each change");
    let plan = reader
        .0
        .call("propose", json!({"proposals": [rule("Keep prices in cents."), rule("Tag each release.")]}))
        .unwrap();
    assert_has(&plan, &format!("in no proposal:\n- {left} Test each change"));
    approve(&sandbox, &mut reader, &parts(&plan)[0]);
    assert_has(
        sandbox.read("CLAUDE.md"),
        "Shoes.\n\n## Rules\n\n- Keep prices in cents.\n- Tag each release.\n\n## Links",
    );
}

#[test]
fn two_items_of_one_plan_may_rest_on_one_candidate() {
    let (sandbox, mut reader) = asked("# Rules\n");
    sandbox.session("b").say("answer the review comments first");
    let page = reader.step("page");
    let candidate = reader.find(&page, "review comments", "Answer review comments");
    let mut proposals = [rule("Answer each review comment."), rule("Resolve a thread once it is fixed.")];
    proposals.iter_mut().for_each(|it| it["evidence"] = json!([candidate]));
    assert_has(reader.0.call("propose", json!({"proposals": proposals})).unwrap(), "2 changes");
}

#[test]
fn a_rule_with_a_check_keeps_it_when_its_section_moves() {
    let (sandbox, mut reader) =
        asked("# Shop\n\n## Styles\n\n- Never run the old build.\n\n## Rules\n\n- Use tabs.\n");
    let rule = sandbox.rule("old build")["id"].clone();
    sandbox.accept_draft(
        json!({"title": "Check", "evidence": [rule], "lesson": rule, "breach": {"command": "gulp"}}),
    );
    let edit = json!({"path": "CLAUDE.md", "section": "Styles", "to": ".claude/rules/styles.md", "paths": ["**/*.css"]});
    let plan = reader.0.call("propose", json!({"title": "Move", "evidence": ["always-loaded"], "problem": "seldom needed", "edits": [edit]})).unwrap();
    approve(&sandbox, &mut reader, &parts(&plan)[0]);
    let moved = sandbox.rule("old build");
    assert_eq!(
        json!([moved["id"], moved["file"], moved["enforce"], moved["missing_from"]]),
        json!([rule, ".claude/rules/styles.md", "watch", null])
    );
    assert_lacks(sandbox.cli(&["lessons"]).ok(), "no longer");
}

#[test]
fn a_lesson_finds_its_moved_line_in_a_clone_that_never_saw_the_move() {
    let sandbox = Sandbox::new();
    let lesson = "---\nhome: CLAUDE.md\nbreach: {command: gulp}\n---\nThe old build is gone.\n";
    sandbox.write_all(&[
        ("CLAUDE.md", "- Use tabs.\n"),
        (".claude/rules/build.md", "## Build\n\n- The old build is gone.\n"),
        (".claude/evolution/lessons/old-build.md", lesson),
    ]);
    let moved = sandbox.rule("old build");
    assert_eq!(
        json!([moved["file"], moved["enforce"], moved["missing_from"]]),
        json!([".claude/rules/build.md", "watch", null])
    );
}

#[test]
fn a_plan_counts_the_skills_that_are_listed_and_the_file_behind_a_link() {
    let skill = |name: &str, more: &str| {
        let text = format!(
            "---\nname: {name}\ndescription: Use when cutting a release.\n{more}---\nRun `make {name}`.\n"
        );
        json!({"title": name, "evidence": ["last-prompt"], "edits": [{"path": format!(".claude/skills/{name}/SKILL.md"), "new": text}]})
    };
    for target in ["AGENTS.md", "docs/agents.md", "tests/fixtures/agents.md"] {
        let (sandbox, mut reader) = asked("");
        sandbox.write(target, "# Rules\n\n- Use tabs.\n");
        std::fs::remove_file(sandbox.project.join("CLAUDE.md")).unwrap();
        std::os::unix::fs::symlink(target, sandbox.project.join("CLAUDE.md")).unwrap();
        let proposals = json!([
            skill("release", ""),
            skill("typed", "disable-model-invocation: yes\n"),
            rule("Squash each branch.")
        ]);
        let plan = reader.0.call("propose", json!({"proposals": proposals})).unwrap();
        for part in
            ["release (+8 tokens)", "typed (+0 tokens)", "branch. (+7 tokens)", "about 15 tokens more"]
        {
            assert_has(&plan, part);
        }
    }
}
