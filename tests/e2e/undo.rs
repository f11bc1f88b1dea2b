//! Undo against all that can happen to a change: it works, or says why not and stays possible.

use std::fs;

use serde_json::json;

use crate::support::changes::{MEMORY, RULE};
use crate::support::lessons::LESSONS;
use crate::support::*;

fn accepted() -> (Sandbox, String) {
    let sandbox = Sandbox::with_repository();
    let id = sandbox.accept_rule("CLAUDE.md");
    (sandbox, id)
}

#[track_caller]
fn assert_undone(sandbox: &Sandbox, id: &str) {
    sandbox.cli(&["undo", id, "--yes"]).ok();
    assert_eq!(sandbox.list("log")[0]["state"], "undone");
    assert!(!sandbox.project.join(".claude").exists());
    assert_eq!(files_holding(&sandbox.project.join("CLAUDE.md"), RULE).len(), 0);
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, id: &str, reason: &str) {
    let before = tree(&sandbox.project);
    assert_has(sandbox.cli(&["undo", id, "--yes"]).refused(), reason);
    assert!(tree(&sandbox.project) == before && sandbox.list("log")[0]["state"] == "accepted");
}

#[test]
fn on_a_branch_that_lacks_the_change_it_names_the_one_that_has_it() {
    let (sandbox, id) = accepted();
    sandbox.git(&["switch", "-c", "topic"]);
    // The lesson's file is left untracked, and so comes along to every branch.
    sandbox.git(&["commit", "-am", "Use pnpm"]);
    sandbox.git(&["switch", "main"]);
    assert_refused(&sandbox, &id, "in the branch topic");
    sandbox.git(&["switch", "topic"]);
    assert_undone(&sandbox, &id);
}

#[test]
fn a_stashed_change_waits_for_its_return() {
    let (sandbox, id) = accepted();
    sandbox.git(&["stash", "--include-untracked"]);
    assert_refused(&sandbox, &id, "stash");
    sandbox.git(&["stash", "pop"]);
    assert_undone(&sandbox, &id);
}

#[test]
fn it_is_undone_on_each_branch_that_has_it_and_then_no_more() {
    let (sandbox, id) = accepted();
    sandbox.commit("Use pnpm");
    sandbox.git(&["branch", "topic"]);
    assert_undone(&sandbox, &id);
    assert_has(sandbox.cli(&["undo", &id, "--yes"]).refused(), "already been undone");
    sandbox.commit("Undo");
    sandbox.git(&["switch", "topic"]);
    assert_undone(&sandbox, &id);
}

#[test]
fn its_own_lines_edited_by_hand_are_not_touched() {
    let (sandbox, id) = accepted();
    sandbox.write("CLAUDE.md", sandbox.read("CLAUDE.md").replace("pnpm", "pnpm 9"));
    assert_refused(&sandbox, &id, "edited since");
}

/// The ledger is written first, so a kill leaves some of the files as they were before.
#[test]
fn what_a_deletion_or_a_kill_in_mid_write_has_left_is_taken_back() {
    let mishaps: [fn(&Sandbox); 3] = [
        |sandbox| fs::remove_file(sandbox.project.join("CLAUDE.md")).unwrap(),
        |sandbox| sandbox.write("CLAUDE.md", MEMORY),
        |sandbox| {
            ["checkout .", "clean -fd"]
                .iter()
                .for_each(|it| drop(sandbox.git(&it.split(' ').collect::<Vec<_>>())))
        },
    ];
    for mishap in mishaps {
        let (sandbox, id) = accepted();
        mishap(&sandbox);
        assert_undone(&sandbox, &id);
    }
}

#[test]
fn the_record_follows_a_renamed_folder_in_and_out_of_git() {
    for (mut sandbox, is_hook_first) in [(Sandbox::with_repository(), true), (Sandbox::new(), false)] {
        sandbox.guard("force", "breach: {command: git push --force}");
        let id = sandbox.accept_rule("CLAUDE.md");
        let old = std::mem::replace(&mut sandbox.project, sandbox.root.join("store"));
        fs::rename(&old, &sandbox.project).unwrap();
        if is_hook_first {
            sandbox.session("after").start();
        }
        assert_eq!((sandbox.list("log").len(), &sandbox.status()["projects"]), (2, &json!(1)));
        assert_has(sandbox.cli(&["why", "use-pnpm"]).ok(), "no, use pnpm here");
        assert_eq!(sandbox.session("after").decision_on("git push --force"), "deny");
        sandbox.cli(&["undo", &id, "--yes"]).ok();
        assert!(!sandbox.project.join(LESSONS).join("use-pnpm.md").exists());

        fs::create_dir(&old).unwrap();
        assert_eq!(sandbox.json(&["-C", old.to_str().unwrap(), "log"]), json!([]));
    }
}

#[test]
fn a_project_whose_folder_is_gone_can_be_viewed_and_forgotten() {
    let (mut sandbox, id) = accepted();
    let gone = std::mem::replace(&mut sandbox.project, sandbox.root.clone());
    fs::remove_dir_all(&gone).unwrap();
    let gone = gone.to_str().unwrap();
    assert_eq!(sandbox.json(&["-C", gone, "log"])[0]["id"], id.as_str());
    assert_has(sandbox.cli(&["-C", gone, "report"]).ok(), "Use pnpm");
    assert_eq!(sandbox.web().json(&format!("GET /api/v1/changes?project={gone}"), "").1["total"], 1);
    assert_has(sandbox.cli(&["-C", gone, "undo", &id, "--yes"]).refused(), "is gone");
    assert_has(sandbox.cli(&["forget", "project", "typo", "--yes"]).refused(), "no project is on record");
    sandbox.cli(&["forget", "project", gone, "--yes"]).ok();
    assert_eq!(sandbox.status()["projects"], 0);
}

#[test]
fn the_start_of_an_id_will_do_and_a_mistyped_one_is_refused() {
    let (sandbox, id) = accepted();
    let rule = sandbox.list("rules")[0]["id"].as_str().unwrap().to_owned();
    assert_has(sandbox.cli(&["why", &rule[..7]]).ok(), "Prices are in cents");
    assert_undone(&sandbox, &id[..6]);
    ["abc-1", "abd-2"].iter().for_each(|id| drop(sandbox.session(id).say("Add a page")));
    assert_has(sandbox.cli(&["forget", "session", "ab", "--yes"]).refused(), "abc-1 or abd-2");
    assert_has(sandbox.cli(&["forget", "session", "abe", "--yes"]).refused(), "no session `abe`");
    assert_has(sandbox.cli(&["forget", "session", "abc", "--yes"]).ok(), "Erased 1 event");
    assert_eq!(sandbox.web().json("GET /api/v1/report?days=0", "").0, 400);
    assert_lacks(sandbox.cli(&["status"]).ok(), "no project yet");
}
