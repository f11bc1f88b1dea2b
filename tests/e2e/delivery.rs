//! The right lesson at the right moment, once, and within the budget.

use serde_json::json;

use crate::support::lessons::{LESSONS, told};
use crate::support::*;

#[test]
fn a_lesson_is_given_once_restored_after_compaction_and_passed_to_subagents() {
    let sandbox = Sandbox::new();
    sandbox.teach("cents", "when: always", "Keep prices in cents.");
    sandbox.teach("sql", "when: {paths: '*.sql'}", "Never edit an applied migration.");
    let session = sandbox.session("one");
    let opening = told(session.start());
    assert!(opening.contains("in cents") && !opening.contains("migration"), "{opening}");

    let read = || told(session.about_to("Read", json!({"file_path": sandbox.project.join("db/1.sql")})));
    assert_has(read(), "applied migration");
    assert_eq!(read(), "");
    assert_eq!(told(session.send("SessionStart", json!({"source": "resume"}))), "");
    for answer in [
        session.send("SessionStart", json!({"source": "compact"})),
        session.send("SubagentStart", json!({"agent_id": "a1", "agent_type": "Explore"})),
    ] {
        let again = told(answer);
        assert!(again.contains("in cents") && again.contains("applied migration"), "{again}");
    }
}

#[test]
fn each_kind_of_occasion_calls_up_its_own_lesson() {
    let sandbox = Sandbox::new();
    for (name, when) in [
        ("skill", "skill: 'docs:pdf'"),
        ("site", "site: example.org"),
        ("error", "error: EADDRINUSE"),
        ("topic", "topic: 退款"),
        ("domain", "domain: billing"),
    ] {
        sandbox.teach(name, &format!("when: {{{when}}}"), &format!("Rule{name}."));
    }
    let session = sandbox.session("one");
    assert_eq!(told(session.start()), "");
    assert_eq!(told(session.about_to("WebFetch", json!({"url": "https://notexample.org/"}))), "");
    let loaded = json!({"tool_name": "Skill", "tool_input": {"skill": "docs:pdf"}, "tool_response": {"success": true}, "tool_use_id": "s"});
    let failure = json!({"tool_name": "Bash", "tool_input": {"command": "make run"}, "error": "Exit code 1\nlisten EADDRINUSE", "tool_use_id": "t"});
    for (answer, name) in [
        (session.send("PostToolUse", loaded), "skill"),
        (session.about_to("WebFetch", json!({"url": "https://docs.example.org/a"})), "site"),
        (session.send("PostToolUseFailure", failure), "error"),
        (session.say("帮我处理退款的页面"), "topic"),
        (session.say("now the billing page"), "domain"),
    ] {
        let text = told(answer);
        assert!(
            text.contains(&format!("Rule{name}.")) && text.matches("Rule").count() == 1,
            "{name}: {text}"
        );
    }
}

#[test]
fn the_opening_keeps_to_its_budget_and_principles_come_first() {
    let sandbox = Sandbox::new();
    for number in 0..300 {
        sandbox
            .write(format!("{LESSONS}/n{number}.md"), format!("Module m{number} owns the table t{number}."));
    }
    sandbox.teach("zz", "principle: true", "Find the cause before changing anything.");
    let opening = told(sandbox.session("one").start());
    assert_has(opening.lines().nth(1).unwrap(), "Find the cause");
    assert!((2_500..=4_800).contains(&opening.len()), "{}", opening.len());
}

#[test]
fn a_note_opens_the_next_session_until_reviewed_and_a_guess_never_does() {
    let sandbox = Sandbox::new();
    sandbox.correct("no, use pnpm here");
    sandbox.correct("remember: staging resets at midnight");
    let opening = told(sandbox.session("next").start());
    assert!(opening.contains("staging resets") && !opening.contains("pnpm"), "{opening}");

    reader::Reader::of(&sandbox).skim();
    assert_lacks(told(sandbox.session("later").start()), "staging");
}

#[test]
fn a_project_lesson_beats_a_global_one() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.data.join("lessons/npm.md"), "---\nwhen: always\n---\nUse npm, not pnpm.\n");
    eventually("the global lesson is read", || !sandbox.lessons().is_empty());
    let elsewhere = sandbox.project.with_file_name("other");
    std::fs::create_dir(&elsewhere).unwrap();
    let said = sandbox.correct("no, use pnpm here");
    sandbox.accept_draft(json!({"title": "pnpm", "evidence": [said], "text": "Use pnpm, not npm."}));
    assert_has(told(sandbox.session("there").at(elsewhere).start()), "Use npm, not pnpm.");
    let here = told(sandbox.session("here").start());
    assert!(here.contains("Use pnpm, not npm.") && !here.contains("Use npm,"), "{here}");
}

#[test]
fn a_lesson_accepted_in_a_worktree_outlives_it() {
    let mut sandbox = Sandbox::new();
    sandbox.commit("first");
    let (main, worktree) = (sandbox.project.clone(), sandbox.project.with_file_name("feature"));
    sandbox.git(&["worktree", "add", worktree.to_str().unwrap()]);
    sandbox.project = worktree.clone();
    let said = sandbox.correct("no, use pnpm here");
    let edits = json!([{"path": "CLAUDE.md", "new": "- Use pnpm.\n"}]);
    sandbox.accept_draft(json!({"title": "Use pnpm", "evidence": [said], "edits": edits}));
    assert_lacks(told(sandbox.session("there").start()), "Use pnpm.");
    sandbox.project = main;
    sandbox.git(&["worktree", "remove", "--force", worktree.to_str().unwrap()]);
    assert_has(told(sandbox.session("main").start()), "Use pnpm.");

    sandbox.write("CLAUDE.md", "- Use pnpm.\n");
    let is_told = || told(sandbox.session(&fresh_id()).start()).contains("Use pnpm.");
    eventually("the file says it", || !is_told());
    let landed = || {
        sandbox.database().query_row("SELECT max(landed) FROM changed_files", [], |row| row.get(0)).unwrap()
    };
    eventually("it has arrived", landed);
    sandbox.write("CLAUDE.md", "# Shop\n");
    sandbox.cli(&["daemon", "stop"]).ok();
    assert_eq!(sandbox.lessons().len(), 0, "taken out by hand, it stays out");
}

#[test]
fn a_malformed_lesson_is_named_by_line_and_harms_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write(format!("{LESSONS}/bad.md"), "---\nwhen: always\nenforce: block\n---\nBad.\n");
    sandbox
        .write(format!("{LESSONS}/saved.md"), "\u{feff}---\r\nwhen: always\r\n---\r\nSaved on Windows.\r\n");
    sandbox.teach("good", "when: always", "Keep prices in cents.");
    let opening = told(sandbox.session("one").start());
    assert!(opening.contains("in cents") && opening.contains("Windows") && !opening.contains("Bad."));
    assert_has(sandbox.cli(&["lessons"]).ok(), "lessons/bad.md:3: ");
    assert!(sandbox.findings().iter().any(|it| it["rule"] == "malformed-lesson" && it["line"] == 3));
}

#[test]
fn search_has_three_depths_and_why_tells_who_said_what() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "# 商店\n");
    let said = sandbox.correct("不对，金额要用整数的分来存");
    let edits = json!([{"path": "CLAUDE.md", "old": "# 商店", "new": "# 商店\n- 金额一律以分为单位保存。"}]);
    sandbox.accept_draft(json!({"title": "cents", "evidence": [said], "edits": edits}));
    let found = |depth| sandbox.json(&["search", "金额", "--depth", depth])[0].take();
    assert_eq!((&found("index")["id"], &found("index")["timeline"]), (&json!("project/cents"), &json!(null)));
    assert_has(found("timeline")["timeline"].to_string(), "不对，金额");
    assert_eq!(found("full")["text"], "金额一律以分为单位保存。");
    assert_eq!(sandbox.json(&["search", "refund"]), json!([]));
    for subject in ["cents", "CLAUDE.md:2"] {
        let story = sandbox.cli(&["why", subject]).ok();
        assert!(story.contains("不对，金额") && story.contains("You said this once"), "{story}");
    }
    assert_has(sandbox.cli(&["why", "CLAUDE.md:1"]).ok(), "written by hand");
}
