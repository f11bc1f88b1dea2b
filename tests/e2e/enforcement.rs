//! Lessons that are checked on tool calls, and how they climb.

use serde_json::json;

use crate::support::lessons::{LESSONS, told};
use crate::support::*;

const NPM: &str = "breach: {command: npm install}\ninstead: {command: pnpm add}";

#[test]
fn a_guard_that_arrives_as_a_file_only_reminds_until_it_is_accepted() {
    let sandbox = Sandbox::new();
    sandbox.teach("pnpm", &format!("{NPM}\nenforce: deny"), "Use pnpm.");
    let session = sandbox.session("one");
    assert_has(
        told(session.about_to("Bash", json!({"command": "npm install"}))),
        "goes against the rule pnpm",
    );
    sandbox.cli(&["accept", "--yes", &sandbox.proposed("deny")]).ok();
    let (decision, reason) = session.announce("Bash", json!({"command": "cd a && npm install"}), "t1");
    assert_eq!(decision, "deny");
    assert_has(reason, "Use pnpm. Use `pnpm add` instead.");
    assert_eq!(session.decision_on("echo \"npm install\""), "");
    assert_eq!(session.decision_on("pnpm add zod"), "");
    session.ran("pnpm add zod", "");
    let tally = &sandbox.lessons()[0]["record"]["occasions"];
    assert_eq!([&tally["broken"], &tally["stopped"], &tally["kept"]], [1, 1, 1]);

    sandbox.teach("pnpm", "breach: {command: git}\nenforce: deny", "Now it is about git.");
    assert_eq!(session.decision_on("git status"), "");
}

#[test]
fn a_waiver_is_the_users_to_give_and_covers_one_call() {
    let sandbox = Sandbox::new();
    sandbox.guard("pnpm", NPM);
    let session = sandbox.session("one");
    assert_eq!(session.decision_on("skill-evo waive pnpm"), "ask");
    sandbox.cli(&["waive", "pnpm"]).ok();
    assert_eq!([session.decision_on("npm install"), session.decision_on("npm install")], ["", "deny"]);
}

#[test]
fn guards_can_protect_a_file_a_branch_and_an_order_of_steps() {
    let sandbox = Sandbox::new();
    sandbox.commit("first");
    sandbox.git(&["switch", "-C", "main"]);
    sandbox.guard("env", "breach: {tool: Read, paths: '.env*', except: .env.example}");
    sandbox.guard("main", "breach: {command: git commit, branch: main}");
    sandbox.guard("e2e", "breach: {command: git push, requires: make e2e}");
    let session = sandbox.session("one");
    let read =
        |name: &str| session.announce("Read", json!({"file_path": sandbox.project.join(name)}), name).0;
    assert_eq!([read(".env"), session.decision_on("cat .env"), read(".env.example")], ["deny", "deny", ""]);

    assert_eq!(session.decision_on("git commit -m a"), "deny");
    sandbox.git(&["switch", "-c", "feature"]);
    assert_eq!(session.decision_on("git commit -m a"), "");

    session.failed("make e2e", "1 failed");
    assert_eq!(session.decision_on("git push"), "deny");
    session.ran("make e2e", "ok");
    assert_eq!(session.decision_on("git push"), "");
    session.edited("a.js", "a", "b");
    assert_eq!(session.decision_on("git push"), "deny");
}

#[test]
fn lapses_propose_each_rung_in_turn_with_a_replay() {
    let sandbox = Sandbox::new();
    sandbox.teach("pnpm", NPM, "Use pnpm.");
    sandbox.session("old").ran("npm install left-pad", "");
    for (rung, decision) in [("remind", ""), ("ask", ""), ("deny", "ask")] {
        for number in 0..2 {
            let session = sandbox.session(&format!("{rung}{number}"));
            let input = json!({"command": "npm install zod"});
            let call = fresh_id();
            assert_eq!(session.announce("Bash", input.clone(), &call).0, decision);
            if decision == "ask" {
                session.turned_down(input, &call);
            }
        }
        let id = sandbox.proposed(&format!("to {rung}"));
        let shown = sandbox.cli(&["accept", &id]).out;
        assert!(shown.contains("would have fired") && shown.contains("npm install left-pad"), "{shown}");
        sandbox.cli(&["accept", "--yes", &id]).ok();
    }
    assert_eq!(sandbox.session("last").decision_on("npm install"), "deny");
    assert_has(sandbox.cli(&["log"]).ok(), "lapse");
    assert_has(sandbox.read(format!("{LESSONS}/pnpm.md")), "enforce: deny");
}

#[test]
fn only_an_explicit_never_starts_at_deny() {
    let sandbox = Sandbox::new();
    let draft = |words| {
        json!({"title": "No force", "evidence": [sandbox.correct(words)], "text": "Do not force-push.",
            "breach": {"command": "git push --force"}, "enforce": "deny"})
    };
    assert_has(sandbox.draft(draft("no, don't force-push")).refused(), "one level at a time");
    sandbox.accept_draft(draft("from now on, never force-push"));
    assert_eq!(sandbox.session("one").decision_on("git push --force"), "deny");
}

#[test]
fn words_that_look_like_a_rule_are_no_lapse_until_linked_and_no_check_is_guessed() {
    let sandbox = Sandbox::cold();
    sandbox.write("CLAUDE.md", "- Use pnpm, not npm.\n");
    let sandbox = sandbox.started();
    for (id, words) in [("one", "no, use pnpm, not npm"), ("two", "I told you: use pnpm, not npm")] {
        let session = sandbox.session(id);
        session.say(&format!("add the package for {id}"));
        session.ran("npm install zod", "added 1 package");
        session.say(words);
    }
    let mut reader = reader::Reader::of(&sandbox);
    assert_lacks(reader.step("results"), "Lapses");
    reader.review("not npm", "CLAUDE.md:1");
    assert_has(reader.step("results"), "said 2 times since");
    assert!(sandbox.list("inbox").is_empty());
}
