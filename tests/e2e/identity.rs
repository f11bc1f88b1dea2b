//! A rule keeps its id and its record, and a project its own, whatever happens to files and folders.

use serde_json::{Value, json};

use crate::support::lessons::LESSONS;
use crate::support::measured::{NPM, PNPM, counts};
use crate::support::reader::Reader;
use crate::support::*;

const PNPM_RULE: &str = "- Install packages with pnpm.\n";

fn tracking(sandbox: &Sandbox, title: &str, keys: Value) -> String {
    let mut draft = json!({"title": title, "evidence": ["last-prompt"], "text": "Install packages with pnpm.", "home": "CLAUDE.md"});
    draft.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    sandbox.draft(draft).answer()["id"].as_str().unwrap().into()
}

fn logged_call(id: &str, tool: &str, input: Value) -> [Value; 2] {
    let call = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": "ok"});
    [
        json!({"type": "assistant", "message": {"id": id, "content": [call]}}),
        json!({"message": {"content": [result]}}),
    ]
}

#[test]
fn two_clones_each_decide_on_the_same_proposal() {
    let mut sandbox = Sandbox::new();
    let clones = [sandbox.project.clone(), sandbox.root.join("clone")];
    let mut ids = Vec::new();
    for clone in &clones {
        sandbox.project = clone.clone();
        sandbox.write("CLAUDE.md", "- Build with `pnpm run build-web`.\n");
        sandbox.write("package.json", r#"{"scripts": {"build:web": "vite build"}}"#);
        sandbox.session(&fresh_id()).start();
        let finding = sandbox.findings()[0]["id"].clone();
        let edit = json!([{"path": "CLAUDE.md", "old": "build-web", "new": "build:web"}]);
        ids.push(sandbox.propose("Mend the build command", finding.as_str().unwrap(), edit));
        sandbox.cli(&["accept", "--yes", ids.last().unwrap()]).ok();
    }
    for (clone, id) in clones.into_iter().zip(ids) {
        sandbox.project = clone;
        assert_eq!(sandbox.list("log")[0]["id"], id);
        sandbox.cli(&["undo", "--yes", &id]).ok();
        assert_has(sandbox.read("CLAUDE.md"), "build-web");
    }
}

#[test]
fn a_renamed_project_imports_nothing_twice_and_gets_its_unread_sessions() {
    for is_repository in [true, false] {
        let mut sandbox = if is_repository { Sandbox::with_repository() } else { Sandbox::new() };
        let old = sandbox.project.clone();
        sandbox.log_session(&old, 3, &["no, use pnpm here".into(), "and add a cart".into()]);
        assert_eq!(sandbox.json(&["import", "claude-code"])["new_events"], 2);
        sandbox.log_session(&old, 2, &["no, use tabs".into()]);
        sandbox.project = sandbox.root.join("store");
        std::fs::rename(&old, &sandbox.project).unwrap();
        assert_eq!(sandbox.json(&["import", "claude-code"])["new_events"], 1);
        assert_eq!(sandbox.status()["projects"], 1);
        assert_eq!(sandbox.quotes("correction").len(), 2);
    }
}

#[test]
fn a_call_that_the_user_approves_breaks_nothing() {
    let sandbox = Sandbox::new();
    sandbox.teach("push", "breach: {command: git push}\nenforce: ask", "Ask before you push.");
    sandbox.cli(&["accept", "--yes", &sandbox.proposed("ask about")]).ok();
    (0..3).for_each(|_| assert_eq!(sandbox.session(&fresh_id()).attempt("git push"), "ask"));
    sandbox.session("open").decision_on("git push");
    let text = sandbox.cli(&["rules"]).ok();
    assert_has(&text, "You approved 3 calls when asked. You were asked once, with no answer on record.");
    assert_lacks(text, "Broken");
    assert_eq!(sandbox.list("inbox"), [] as [Value; 0]);
}

#[test]
fn what_was_said_before_a_rule_was_written_is_no_lapse() {
    let sandbox = Sandbox::new();
    [15, 14]
        .into_iter()
        .for_each(|days| sandbox.log_session(&sandbox.project, days, &["pnpm, please".into()]));
    sandbox.write("CLAUDE.md", PNPM_RULE);
    let mut reader = Reader::of(&sandbox);
    reader.step("plan");
    reader.review("pnpm", "CLAUDE.md:1");
    let found = reader.step("results");
    assert_has(&found, "Written since it was last said");
    assert_lacks(found, "Lapses");
}

#[test]
fn an_imported_edit_dates_the_line_that_it_wrote() {
    let filler = "The shop sells shoes and has done so for years.\n".repeat(40);
    let memory = format!("{filler}\n{PNPM_RULE}\n{filler}");
    let ways = [
        ("Edit", json!({"old_string": "a", "new_string": PNPM_RULE})),
        ("Write", json!({"content": memory})),
        ("Bash", json!({"command": format!("cat >> CLAUDE.md <<'END'\n{PNPM_RULE}END")})),
        ("Bash", json!({"command": format!("echo '{}' >> CLAUDE.md", PNPM_RULE.trim())})),
    ];
    for (tool, mut input) in ways {
        let sandbox = Sandbox::new();
        sandbox.write("CLAUDE.md", &memory);
        input["file_path"] = json!(sandbox.project.join("CLAUDE.md"));
        let search =
            logged_call("a", "Bash", json!({"command": format!("grep '{}' CLAUDE.md", PNPM_RULE.trim())}));
        sandbox.log_session(&sandbox.project, 30, &search);
        let [call, result] = logged_call("b", tool, input);
        sandbox.log_session(&sandbox.project, 20, &["write down that we use pnpm".into(), call, result]);
        sandbox.log_session(&sandbox.project, 10, &["pnpm, as it says".into()]);
        let mut reader = Reader::of(&sandbox);
        reader.step("plan");
        reader.review("pnpm", sandbox.rule("pnpm")["id"].as_str().unwrap());
        let record = &sandbox.rule("pnpm")["record"];
        assert_eq!([&record["said_before"]["times"], &record["said_since"]["times"]], [1, 1], "{tool}");
    }
}

#[test]
fn a_file_is_loaded_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let memory = sandbox.project.join("CLAUDE.md");
    sandbox.write(&memory, "\u{feff}- Install with pnpm.\r\n");
    sandbox.session("before").send("InstructionsLoaded", json!({"file_path": memory}));
    sandbox.teach("pnpm", "home: CLAUDE.md\nbreach: {command: npm install}", "Install with pnpm.");
    let session = sandbox.session("after");
    session.send("InstructionsLoaded", json!({"file_path": memory}));
    session.ran(PNPM, "");
    assert_eq!(counts(&sandbox.standing("pnpm")), "not enough evidence 0/0 0/1");
}

#[test]
fn two_proposals_for_one_rule_make_one_lesson() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", PNPM_RULE);
    sandbox.work(&[PNPM]);
    let check = tracking(&sandbox, "Check pnpm", json!({"breach": {"command": "npm install"}}));
    let reminder = tracking(&sandbox, "Remind of pnpm", json!({"reminder": "Not npm."}));
    [check, reminder].iter().for_each(|id| drop(sandbox.cli(&["accept", "--yes", id]).ok()));
    sandbox.cli(&["accept", "--yes", &tracking(&sandbox, "Raise it", json!({"enforce": "remind"}))]).ok();
    let [(_, lesson)] = &tree(&sandbox.project.join(LESSONS))[..] else { panic!("not one lesson") };
    ["npm install", "Not npm.", "enforce: remind"]
        .iter()
        .for_each(|part| assert_has(String::from_utf8_lossy(lesson), part));
}

#[test]
fn two_lessons_that_git_has_brought_together_count_a_breach_once() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", PNPM_RULE);
    for name in ["mine", "theirs"] {
        sandbox.teach(name, "home: CLAUDE.md\nbreach: {command: npm install}", "Install packages with pnpm.");
    }
    sandbox.work(&[NPM]);
    let [rule] = &sandbox.list("rules")[..] else { panic!("not one rule") };
    assert_eq!(rule["record"]["occasions"]["broken"], 1);
    assert_has(sandbox.cli(&["lessons"]).ok(), "tracks the same rule as");
}

#[test]
fn a_rule_without_a_check_is_counted_against_all_reviewed_sessions() {
    let sandbox = Sandbox::new();
    for index in 0..10 {
        sandbox.session(&fresh_id()).say(if index < 7 {
            "where is the changelog entry?"
        } else {
            "Add a cart"
        });
    }
    let mut reader = Reader::of(&sandbox);
    let page = reader.step("page");
    let id = reader.find(&page, "changelog", "Update the changelog");
    reader.link(&page, json!([]));
    sandbox.accept_draft(json!({"title": "News", "evidence": [id], "text": "Keep NEWS current."}));
    assert_has(sandbox.cli(&["trials"]).ok(), "You said it in 7 of 10 reviewed sessions before.");
}

#[test]
fn reading_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", PNPM_RULE);
    sandbox.cli(&["rules"]).ok();
    assert_eq!(sandbox.status()["projects"], 0);

    sandbox.work(&[NPM]);
    sandbox
        .cli(&[
            "accept",
            "--yes",
            &tracking(&sandbox, "Check pnpm", json!({"breach": {"command": "npm install"}})),
        ])
        .ok();
    sandbox.work(&[PNPM]);
    sandbox.cli(&["analyze"]).ok();
    sandbox.status();
    sandbox.write("web/CLAUDE.md", "- Never use inline styles.\n");
    let before = sandbox.dump();
    for command in [
        "rules",
        "lessons",
        "trials",
        "why CLAUDE.md:1",
        "brief --all",
        "report",
        "search pnpm --depth full",
        "signals",
    ] {
        sandbox.cli(&Vec::from_iter(command.split(' '))).ok();
    }
    let mut reader = Reader::of(&sandbox);
    ["distill", "rules", "trials"]
        .iter()
        .for_each(|what| drop(reader.0.call("recall", json!({"what": what})).unwrap()));
    ["known", "results"].iter().for_each(|step| drop(reader.step(step)));
    for page in ["overview", "rules", "trials", "skills", "patterns"] {
        assert_eq!(sandbox.web().text(&format!("GET /dashboard/{page}"), "").0, 200);
    }
    let after = sandbox.dump();
    assert_eq!(Vec::from_iter(after.iter().filter(|row| !before.contains(row))), [""; 0]);
    assert_eq!(after.len(), before.len());
}
