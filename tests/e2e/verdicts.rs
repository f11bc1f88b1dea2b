//! Before and after: what is counted, and what it is allowed to prove.

use serde_json::json;

use crate::support::lessons::LESSONS;
use crate::support::measured::{NPM, PNPM, counts};
use crate::support::reader::Reader;
use crate::support::{Sandbox, assert_has, assert_lacks, fresh_id, next_tick};

#[test]
fn a_lesson_goes_from_never_exposed_to_helped_and_shows_its_counts() {
    let sandbox = Sandbox::new();
    sandbox.work_breaking(18);
    sandbox.accept_draft(sandbox.pnpm_rule());
    assert_eq!(counts(&sandbox.standing("pnpm")), "never exposed 18/30 0/0");
    // Only a session's first opportunity counts, and a session without one does not.
    sandbox.work(&[PNPM, NPM, NPM]);
    sandbox.work(&["ls"]);
    assert_eq!(counts(&sandbox.standing("pnpm")), "not enough evidence 18/30 0/1");
    sandbox.work_breaking(3);
    let standing = sandbox.standing("pnpm");
    assert_eq!(
        (counts(&standing).as_str(), &standing["record"]["loaded_sessions"]),
        ("helped 18/30 3/31", &json!(32))
    );
    assert!(
        standing["interval"][1].as_i64().unwrap() < 0 && standing["welch"]["p"].as_f64().unwrap() < 0.001
    );
    let text = sandbox.cli(&["trials", "--details"]).ok();
    for part in
        ["18 of 30 sessions before and 3 of 31 since", "-50 points", "No controlled comparison", "Cohen's d"]
    {
        assert_has(&text, part);
    }

    sandbox.cli(&["cleanup", "--days", "0"]).ok();
    assert_eq!(counts(&sandbox.standing("pnpm")), "helped 18/30 3/31", "observations outlive their events");
}

#[test]
fn a_change_that_looks_worse_gets_a_proposed_undo_and_stays_until_then() {
    let sandbox = Sandbox::new();
    sandbox.work_breaking(1);
    sandbox.accept_draft(sandbox.pnpm_rule());
    sandbox.work_breaking(20);
    assert_eq!(counts(&sandbox.standing("pnpm")), "hurt 1/30 20/30");
    assert_has(sandbox.cli(&["analyze"]).ok(), "Undo: Use pnpm");
    assert_eq!(sandbox.lessons().len(), 1);
    let accepted = sandbox.cli(&["accept", "--yes", &sandbox.proposed("Undo: Use pnpm")]).ok();
    assert_has(&accepted, "no controlled comparison");
    assert_has(&accepted, "Undone.");
    assert_eq!((sandbox.lessons().len(), &sandbox.list("log")[0]["state"]), (0, &json!("undone")));
    assert_lacks(sandbox.cli(&["inbox", "--json"]).ok(), "Undo:");
}

#[test]
fn a_blocked_attempt_is_a_breach() {
    let sandbox = Sandbox::new();
    let mut rule = sandbox.pnpm_rule();
    (rule["evidence"], rule["enforce"]) = (json!([sandbox.correct("never use npm here")]), json!("deny"));
    sandbox.accept_draft(rule);
    let session = sandbox.session("blocked");
    session.start();
    session.say("Add a package");
    assert_eq!(session.decision_on(NPM), "deny");
    session.ran(PNPM, "");
    let standing = sandbox.standing("pnpm");
    assert_eq!(
        (counts(&standing).as_str(), &standing["record"]["occasions"]["stopped"]),
        ("not enough evidence 0/0 1/1", &json!(1))
    );
}

#[test]
fn an_edit_of_a_skill_is_exposed_only_where_the_skill_was_loaded() {
    let sandbox = Sandbox::new();
    let skill = ".claude/skills/deps/SKILL.md";
    sandbox.write(skill, "---\nname: deps\ndescription: Use when adding packages.\n---\nAdd it.\n");
    let mut rule = sandbox.pnpm_rule();
    (rule["text"], rule["edits"]) =
        (json!(null), json!([{"path": skill, "old": "Add it.", "new": "Add it.\nInstall with pnpm."}]));
    sandbox.accept_draft(rule);
    sandbox.work_breaking(0);
    assert_eq!(counts(&sandbox.standing("pnpm")), "never exposed 0/0 0/0");

    let session = sandbox.session("late skill");
    session.say("Add a package");
    session.ran("ls", "");
    session.used("Read", json!({"file_path": "package.json"}), json!({}));
    session.used("Skill", json!({"skill": "deps"}), json!({}));
    session.ran(PNPM, "");
    assert_eq!(counts(&sandbox.standing("pnpm")), "not enough evidence 0/0 0/1");
    assert_eq!(
        (&sandbox.lessons()[0]["record"]["loaded_sessions"], &sandbox.list("skills")[0]["uses"]),
        (&json!(1), &json!(1))
    );
}

#[test]
fn a_correction_that_comes_back_counts_once_claude_has_linked_it() {
    let sandbox = Sandbox::new();
    let evidence = sandbox.correct("no, keep commit messages short");
    sandbox.accept_draft(
        json!({"title": "Short commits", "evidence": [evidence], "text": "Keep commit messages short.", "when": "always"}),
    );
    for words in [
        "no, I told you to keep commit messages short",
        "no, the short commit hash is missing in the messages",
        "no, use tabs",
    ] {
        let session = sandbox.session(&fresh_id());
        session.start();
        session.say("Commit this");
        session.reply("Done.");
        session.say(words);
    }
    assert_eq!(counts(&sandbox.standing("short")), "not enough evidence 0/0 0/0");
    Reader::of(&sandbox).review("I told you", "short-commits");
    assert_eq!(counts(&sandbox.standing("short")), "not enough evidence 1/1 1/3");
    assert_has(
        sandbox.cli(&["trials"]).ok(),
        "You said it in 1 of 1 reviewed session before and 1 of 3 since.",
    );
}

#[test]
fn a_revision_says_which_cases_it_loses_and_is_measured_against_the_last_wording() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("first");
    session.say("Add a package");
    session.ran(NPM, "");
    session.ran("git status", "");
    session.say("no, use pnpm here");
    let mut rule = sandbox.pnpm_rule();
    rule["evidence"] = sandbox
        .list("signals")
        .iter()
        .filter(|it| it["session"] == "first")
        .map(|it| it["id"].clone())
        .collect();
    sandbox.accept_draft(rule.clone());
    sandbox.work_breaking(5);

    let shown = |mut revision: serde_json::Value| {
        (revision["title"], revision["lesson"], revision["evidence"]) =
            (json!("Revise"), json!("use-pnpm"), rule["evidence"].clone());
        let id = sandbox.draft(revision).answer()["id"].as_str().unwrap().to_owned();
        (sandbox.cli(&["accept", &id]).out, id)
    };
    assert_has(
        shown(json!({"breach": {"command": "npm ci"}})).0,
        "no longer catches a case that it came from: `npm install zod`",
    );
    let (text, id) = shown(json!({"text": "Install with `pnpm add`."}));
    assert_lacks(text, "no longer");
    sandbox.cli(&["accept", "--yes", &id]).ok();
    sandbox.work(&[PNPM]);
    let standing = sandbox.standing("pnpm");
    assert_eq!(
        (counts(&standing).as_str(), &standing["score"]["stability"]),
        ("not enough evidence 5/30 0/1", &json!(0.5))
    );
    assert_eq!(counts(&standing["earlier"][0]), "not enough evidence 1/1 5/30");
    assert_has(sandbox.read(format!("{LESSONS}/use-pnpm.md")), "`pnpm add`");
}

#[test]
fn a_lesson_that_only_its_own_breach_calls_up_cannot_look_helpful() {
    let sandbox = Sandbox::new();
    let work = || {
        for is_breach in [true, false].repeat(5) {
            let session = sandbox.session(&fresh_id());
            session.say("Add a package");
            session.failed(if is_breach { NPM } else { PNPM }, "ERESOLVE");
            session.reply("That failed.");
        }
    };
    work();
    sandbox.teach("late", "when: {error: ERESOLVE}\nbreach: {command: npm install}", "Install with pnpm.");
    work();
    assert_eq!(counts(&sandbox.standing("late")), "not enough evidence 0/0 0/0");
}

#[test]
fn a_blocked_call_that_no_earlier_session_could_show_is_no_evidence_of_harm() {
    let sandbox = Sandbox::new();
    sandbox.accept_draft(json!({"title": "No logs", "evidence": [sandbox.correct("no, never leave console.log in")], "text": "No debug output.",
        "breach": {"paths": "src", "content": "console.log("}, "enforce": "deny"}));
    for padding in [0, 500] {
        let (session, filler) = (sandbox.session(&fresh_id()), "let a;\n".repeat(padding));
        session.start();
        session.say("Write it");
        session.about_to("Write", json!({"file_path": session.folder.join("src/a.ts"), "content": format!("{filler}console.log(a)\n{filler}")}));
        session.edited("src/a.ts", "", "let a;");
    }
    let standing = sandbox.standing("logs");
    assert_eq!(
        (counts(&standing).as_str(), &standing["record"]["occasions"]["stopped"]),
        ("not enough evidence 0/0 1/2", &json!(2))
    );
}

#[test]
fn a_session_that_did_not_have_the_rule_in_force_is_not_counted() {
    let sandbox = Sandbox::new();
    let work = |memory: &str| {
        next_tick();
        sandbox.write("CLAUDE.md", memory);
        let session = sandbox.session(&fresh_id());
        session.send("InstructionsLoaded", json!({"file_path": sandbox.project.join("CLAUDE.md")}));
        session.ran(NPM, "");
    };
    let (old, new) = ("# Shop\n", "# Shop\nInstall with pnpm.\n");
    work(old);
    sandbox.teach("pnpm", "home: CLAUDE.md\nbreach: {command: npm install}", "Install with pnpm.");
    work(old);
    work(new);
    let expected = "not enough evidence 1/1 1/1";
    assert_eq!(counts(&sandbox.standing("pnpm")), expected, "an older branch");
    work("# Shop, with the rule deleted\n");
    assert_eq!(counts(&sandbox.standing("pnpm")), expected, "deleted by hand");
    sandbox.teach("back", "supersedes: pnpm", "Any package manager will do.");
    work(new);
    assert_eq!(counts(&sandbox.standing("project/pnpm")), expected, "superseded");
}
