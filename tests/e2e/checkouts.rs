//! A check holds in the checkout and on the branch where a call acts, wherever Claude was started.

use std::path::Path;

use serde_json::json;

use crate::support::lessons::LESSONS;
use crate::support::*;

fn denies_edit(session: &Session, file: &Path) -> bool {
    let answer = session.about_to("Edit", json!({"file_path": file, "old_string": "a", "new_string": "b"}));
    answer["hookSpecificOutput"]["permissionDecision"] == "deny"
}

#[test]
fn a_file_is_guarded_through_a_link_in_another_worktree_and_from_other_folders() {
    let sandbox = Sandbox::with_repository();
    let (worktree, link) = (sandbox.add_worktree("cart"), sandbox.root.join("link"));
    std::os::unix::fs::symlink(&sandbox.project, &link).unwrap();
    sandbox.guard("gen", "breach: [{tool: Edit, paths: src/gen/**}, {command: npm install}]");
    for (index, start) in [&sandbox.project, &link, &worktree].into_iter().enumerate() {
        let session = sandbox.session(&format!("s{index}")).at(start);
        for folder in [&sandbox.project, &link, &worktree] {
            assert!(denies_edit(&session, &folder.join("src/gen/a.ts")), "{start:?} {folder:?}");
        }
    }

    std::os::unix::fs::symlink("src/gen/a.ts", sandbox.project.join("a.ts")).unwrap();
    assert_eq!(sandbox.session("s0").decision_on("rm a.ts"), "");

    let above = sandbox.session("above").at(&sandbox.root);
    assert!(
        denies_edit(&above, &sandbox.project.join("src/gen/a.ts"))
            && !denies_edit(&above, &sandbox.root.join("src/gen/a.ts"))
    );
    let inside = format!("cd {} && npm install", sandbox.project.display());
    assert_eq!([above.decision_on(&inside), above.decision_on("npm install")], ["deny", ""]);
    sandbox.cli(&["waive", "gen"]).ok();
    assert_eq!([above.decision_on(&inside), above.decision_on(&inside)], ["", "deny"]);

    sandbox.git(&["-c", "protocol.file.allow=always", "submodule", "add", worktree.to_str().unwrap(), "lib"]);
    assert_eq!(sandbox.session("below").at(sandbox.project.join("lib")).decision_on("npm install"), "deny");
}

#[test]
fn the_branch_is_that_of_the_file_also_in_a_reftable() {
    let sandbox = Sandbox::new();
    sandbox.write("a.js", "a");
    // An older git has no reftables, and makes the usual repository.
    let _ = sandbox.command("git").args(["init", "-b", "main", "--ref-format=reftable"]).output();
    sandbox.git(&["init", "-b", "main"]);
    sandbox.commit("Start");
    sandbox.guard("main", "breach: [{tool: Edit, branch: main}, {command: git commit, branch: main}]");
    let (session, worktree) = (sandbox.session("one"), sandbox.add_worktree("cart"));
    let files =
        [sandbox.project.join("new/a.js"), worktree.join("a.js"), sandbox.home.join(".claude/plans/a.md")];
    assert_eq!(files.map(|file| denies_edit(&session, &file)), [true, false, false]);
    assert_eq!(session.decision_on("git commit -m a"), "deny");
    assert_eq!(session.decision_on("git worktree add .trees/a && cd .trees/a && git commit -m a"), "");
}

#[test]
fn other_shell_tools_are_checked_and_a_write_may_keep_what_the_file_had() {
    let sandbox = Sandbox::new();
    sandbox.guard("logs", "breach: [{command: npm install}, {paths: src, content: console.log}]");
    sandbox.write("src/a.js", "console.log(1)\n");
    let is_denied = |tool, input| sandbox.session("one").about_to(tool, input).to_string().contains("deny");
    assert!(
        ["Monitor", "PowerShell"]
            .iter()
            .all(|tool| is_denied(tool, json!({"command": "cd web; npm install"})))
    );
    let write =
        |text| is_denied("Write", json!({"file_path": sandbox.project.join("src/a.js"), "content": text}));
    assert!(!write("a()\nconsole.log(1)\n") && write("console.log(1)\nconsole.log(2)\n"));
}

#[test]
fn a_check_that_could_never_fit_is_refused_and_its_words_are_still_given() {
    let sandbox = Sandbox::new();
    sandbox.teach("pnpm", "breach:\n  command: npm install, yarn add\nenforce: deny", "Use pnpm.");
    assert_has(
        sandbox.cli(&["try", "pnpm"]).refused(),
        &format!("{LESSONS}/pnpm.md:2: `npm install, yarn add` would never fit; write a list"),
    );
    assert_has(sandbox.session("one").start().to_string(), "Use pnpm.");
    assert_eq!(sandbox.list("inbox").len(), 0);
    assert_has(
        sandbox.cli(&["try", "{tool: Stop, requires: make}", "Stop(EDITED PATH)"]).refused(),
        "put a file in the place of PATH",
    );
}
