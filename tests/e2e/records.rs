//! One record for each rule, which claims no more than the sessions show.

use serde_json::{Value, json};

use crate::support::measured::{NPM, PNPM, counts};
use crate::support::reader::Reader;
use crate::support::*;

fn record(sandbox: &Sandbox, words: &str) -> Value {
    let mut rules = sandbox.list("rules").into_iter();
    rules.find(|it| it["text"].as_str().unwrap().contains(words)).unwrap()["record"].take()
}

fn review(sandbox: &Sandbox, words: &str, rule: &str) {
    Reader::of(sandbox).review(words, rule);
}

#[test]
fn sessions_in_which_the_subject_never_came_up_are_neither_kept_nor_no_effect() {
    let sandbox = Sandbox::new();
    sandbox.work(&["git push --force"]);
    (0..40).for_each(|_| sandbox.work(&["cargo test"]));
    let evidence = sandbox.correct("no, do not force-push");
    let check = json!({"command": "git push --force"});
    sandbox.accept_draft(
        json!({"title": "No force", "evidence": [evidence], "text": "Do not force-push.", "breach": check}),
    );
    (0..60).for_each(|_| sandbox.work(&["cargo test"]));
    let standing = sandbox.standing("force");
    assert_eq!(
        (counts(&standing).as_str(), &standing["record"]["occasions"]["kept"]),
        ("not enough evidence 1/1 0/0", &json!(0))
    );
    assert_has(sandbox.cli(&["lessons"]).ok(), "Its check has had no occasion yet.");

    sandbox.work(&["git push origin main"]);
    assert_eq!(counts(&sandbox.standing("force")), "not enough evidence 1/1 0/1");
}

#[test]
fn every_command_tells_the_same_record() {
    let sandbox = Sandbox::new();
    let mut rule = sandbox.pnpm_rule();
    (rule["evidence"], rule["enforce"]) = (json!([sandbox.correct("never use npm here")]), json!("deny"));
    sandbox.accept_draft(rule);
    let session = sandbox.session("stopped");
    session.start();
    session.say("Add a package");
    assert_eq!([NPM, "npm install dayjs"].map(|it| session.decision_on(it)), ["deny", "deny"]);
    session.ran(PNPM, "");

    let sentence = "You said this once in the day before. Not reviewed yet: the 1 session since. \
        Stopped twice; last today. Kept on 1 of 3 occasions.";
    for command in [&["rules"][..], &["lessons"], &["why", "use-pnpm"], &["trials"], &["report"]] {
        let text = sandbox.cli(command).ok();
        assert_has(&text, sentence);
        ["Score", "e-value", "Cohen", "hot"].iter().for_each(|jargon| assert_lacks(&text, jargon));
    }
    let record = record(&sandbox, "pnpm");
    assert_eq!([&sandbox.lessons()[0]["record"], &sandbox.standing("pnpm")["record"]], [&record, &record]);
}

#[test]
fn a_rule_written_by_hand_has_a_record_as_far_as_passes_have_read() {
    let sandbox = Sandbox::new();
    sandbox.session("early").say("these messages ramble on, tighten them");
    next_tick();
    sandbox.write("CLAUDE.md", "- Keep commit messages short.\n");
    (0..3).for_each(|index| drop(sandbox.session(&fresh_id()).say(&format!("Add the page number {index}"))));
    review(&sandbox, "ramble", "CLAUDE.md:1");
    sandbox.session("late").say("you ramble in that commit again");
    assert_has(
        sandbox.cli(&["rules"]).ok(),
        "You said this once in the day before. Not once in the 3 reviewed sessions since. Not reviewed yet: 1 other session.",
    );
    review(&sandbox, "ramble", "CLAUDE.md:1");
    let record = record(&sandbox, "commit");
    assert_eq!(
        [&record["said_since"]["times"], &record["reviewed_sessions"], &record["loaded_sessions"]],
        [1, 4, 4]
    );
}

#[test]
fn a_lesson_whose_line_was_deleted_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Install with pnpm.\n- Never install from a git address.\n");
    sandbox.teach("pnpm", "home: CLAUDE.md", "Install with pnpm.");
    assert_eq!(record(&sandbox, "pnpm")["missing_from"], Value::Null);
    sandbox.write("CLAUDE.md", "- Never install from a git address.\n");
    assert_eq!(record(&sandbox, "pnpm")["missing_from"], "CLAUDE.md");
    assert_has(sandbox.cli(&["lessons"]).ok(), "! project/pnpm is no longer in CLAUDE.md");
}

#[test]
fn a_lesson_in_a_path_scoped_file_needs_no_paths_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/rules/web.md", "---\npaths: [web/**]\n---\n- Install with pnpm.\n");
    sandbox.teach("pnpm", "home: .claude/rules/web.md\nbreach: {command: npm install}", "Install with pnpm.");
    for file in ["web/app.ts", "api/main.go"] {
        let session = sandbox.session(file);
        session.say("Add a package");
        session.used("Read", json!({"file_path": sandbox.project.join(file)}), json!({}));
        session.ran(NPM, "");
    }
    assert_eq!(counts(&sandbox.standing("pnpm")), "not enough evidence 0/0 1/1");
}

#[test]
fn another_agents_sessions_have_not_read_the_rule() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Install with pnpm.\n");
    sandbox.teach("pnpm", "home: CLAUDE.md\nbreach: {command: npm install}", "Install with pnpm.");
    let call = json!({"type": "function_call", "name": "exec_command", "call_id": "a", "arguments": json!({"cmd": NPM}).to_string()});
    let lines = [
        ("session_meta", json!({"id": "other", "cwd": sandbox.project})),
        ("event_msg", json!({"type": "user_message", "message": "Add a package"})),
        ("response_item", call),
        ("response_item", json!({"type": "function_call_output", "call_id": "a", "output": "added"})),
    ];
    let line = |(kind, payload)| {
        format!("{}\n", json!({"timestamp": jiff::Timestamp::now(), "type": kind, "payload": payload}))
    };
    sandbox.write("../rollout.jsonl", lines.map(line).concat());
    assert_eq!(sandbox.json(&["import", "codex", "../rollout.jsonl"])["new_events"], 2);
    assert_eq!(counts(&sandbox.standing("pnpm")), "never exposed 0/0 0/0");
}

#[test]
fn a_trial_explains_itself_and_warns_when_its_rule_gets_into_the_files() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "# Shop\n");
    sandbox.work_breaking(20);
    let id = sandbox.draft(sandbox.pnpm_rule()).answer()["id"].as_str().unwrap().to_owned();
    let offered = sandbox.cli(&["accept", &id, "--trial", "--yes"]).ok();
    sandbox.work(&[PNPM]);
    let shown = sandbox.cli(&["trials"]).ok();
    for part in [
        "compared by how often Claude breaks it",
        "without asking again",
        &format!("`skill-evo undo {id}` stops it"),
    ] {
        [&offered, &shown].iter().for_each(|text| assert_has(text, part));
    }
    ["This is day 1, with", "An answer is expected by"].iter().for_each(|part| assert_has(&shown, part));

    let edit = json!([{"path": "CLAUDE.md", "under": "Shop", "new": "- Packages go in through `pnpm add`."}]);
    let other = sandbox.propose("Packages", &sandbox.correct("no, never add packages by hand"), edit);
    assert_has(sandbox.cli(&["accept", &other]).out, "is on trial, which this change would spoil");
    sandbox.write("CLAUDE.md", "# Shop\n- Always install with pnpm.\n");
    assert_has(sandbox.cli(&["trials"]).ok(), "CLAUDE.md:2 now says this too");
}

fn with_accepted_pnpm_rule() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let edits = serde_json::json!([{"path": "CLAUDE.md", "under": "Shop", "new": "- Always add packages with pnpm."}]);
    let id = sandbox.propose("Use pnpm", &sandbox.correct("no, use pnpm here"), edits);
    sandbox.cli(&["accept", "--yes", &id]).ok();
    (sandbox, id)
}

#[test]
fn what_is_said_while_a_rule_is_undone_is_no_lapse() {
    let (sandbox, id) = with_accepted_pnpm_rule();
    sandbox.cli(&["undo", "--yes", &id]).ok();
    next_tick();
    sandbox.session("later").say("pnpm again please");
    sandbox.cli(&["accept", "--yes", &id]).ok();
    let prompt = crate::support::reader::first(r"(u\d+)!? pnpm again", &sandbox.cli(&["brief"]).ok());
    sandbox.cli(&["link", "use-pnpm", &prompt]).ok();
    let record = sandbox.cli(&["why", "use-pnpm"]).ok();
    assert_has(&record, "You said it once while it was out of the files.");
    assert_lacks(record, "You have said it once since");
}

#[test]
fn an_undo_does_not_leave_behind_a_rule_that_has_moved() {
    let (sandbox, id) = with_accepted_pnpm_rule();
    next_tick();
    sandbox.write(".claude/rules/packages.md", "- Always add packages with pnpm.\n");
    sandbox.write("CLAUDE.md", "");
    sandbox.cli(&["undo", "--yes", &id]).ok();
    assert_eq!(sandbox.list("rules").len(), 0);
}
