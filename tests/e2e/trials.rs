//! A/B trials, played by a Claude that does as it is told.

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::mcp::{APPLY, Mcp};
use crate::support::measured::{NPM, PNPM, counts};
use crate::support::reader::Reader;
use crate::support::{Sandbox, assert_has, assert_lacks, fresh_id, tree};

fn filed(sandbox: &Sandbox, draft: Value) -> String {
    sandbox.draft(draft).answer()["id"].as_str().unwrap().into()
}

/// Plays sessions until no trial runs or `limit` is reached. Returns what the user was told.
fn play(sandbox: &Sandbox, limit: usize, commands: impl Fn(&str) -> Vec<&'static str>) -> String {
    let mut heard = String::new();
    for index in 0..limit {
        let is_over = index % 4 == 3 && sandbox.list("trials").iter().all(|it| it["trial"] != "trying");
        let session = sandbox.session(&fresh_id());
        let opening = session.start();
        heard += opening["systemMessage"].as_str().unwrap_or_default();
        session.say("Go on with the cart");
        commands(&told(opening)).iter().for_each(|command| session.ran(command, ""));
        if is_over {
            break;
        }
    }
    heard
}

fn tests_rule(sandbox: &Sandbox, words: &str) -> Value {
    json!({"title": "Test harder", "evidence": [sandbox.correct(words)], "text": "Think about Jest.",
        "breach": {"command": "jest"}, "instead": {"command": "vitest"}})
}

fn with_a_history() -> Sandbox {
    let sandbox = Sandbox::new();
    (0..20).for_each(|index| sandbox.work(if index % 2 == 0 { &[NPM, "jest"] } else { &[PNPM, "vitest"] }));
    sandbox
}

#[test]
fn of_two_trials_the_helpful_one_is_applied_and_the_harmful_one_withdrawn() {
    let sandbox = with_a_history();
    sandbox.write("CLAUDE.md", "# Shop\n");
    let mut helpful = sandbox.pnpm_rule();
    (helpful["text"], helpful["edits"]) =
        (json!(null), json!([{"path": "CLAUDE.md", "old": "# Shop", "new": "# Shop\n- Install with pnpm."}]));
    let before = tree(&sandbox.project);
    for draft in [helpful, tests_rule(&sandbox, "no, that is the wrong test runner")] {
        assert_has(
            sandbox.cli(&["accept", "--trial", "--yes", &filed(&sandbox, draft)]).ok(),
            "Trial of about",
        );
    }
    assert_eq!(tree(&sandbox.project), before, "a trial changes no file");

    let heard = play(&sandbox, 120, |told| {
        vec![
            if told.contains("pnpm") { PNPM } else { NPM },
            if told.contains("Jest") { "jest" } else { "vitest" },
        ]
    });
    assert_has(&heard, "\"Use pnpm\" helped in its trial and is applied");
    assert_has(&heard, "\"Test harder\" lost its trial and is withdrawn");
    assert_eq!(sandbox.read("CLAUDE.md"), "# Shop\n- Install with pnpm.\n");
    let fates = ["pnpm", "harder"]
        .map(|name| sandbox.standing(name))
        .map(|it| json!([it["verdict"], it["trial"], it["controlled"]]));
    assert_eq!(fates, [json!(["helped", "accepted", true]), json!(["hurt", "rejected", true])]);
    (0..8).for_each(|_| assert_lacks(told(sandbox.session(&fresh_id()).start()), "Jest"));
}

#[test]
fn a_stated_preference_that_loses_gets_a_proposed_undo() {
    let sandbox = with_a_history();
    let id = filed(&sandbox, tests_rule(&sandbox, "From now on, always think about the test runner"));
    sandbox.cli(&["accept", "--trial", "--yes", &id]).ok();
    let heard = play(&sandbox, 40, |told| vec![if told.contains("Jest") { "jest" } else { "vitest" }]);
    assert_eq!(heard.matches("It is your own preference").count(), 1, "{heard}");
    assert_eq!(sandbox.standing("harder")["trial"], "trying");
    sandbox.cli(&["accept", "--yes", &sandbox.proposed("Undo: Test harder")]).ok();
    assert_eq!(sandbox.standing("harder")["trial"], "undone");
}

#[test]
fn a_session_keeps_its_side_and_a_skills_variant_comes_with_the_skill() {
    let sandbox = with_a_history();
    let mut rule = sandbox.pnpm_rule();
    rule["when"] = json!({"skill": "deps"});
    sandbox.configure("[trials]\nsplit = 0.6");
    sandbox.cli(&["accept", "--trial", "--yes", &filed(&sandbox, rule)]).ok();
    let load = |name: &String| {
        let session = sandbox.session(name);
        assert_lacks(told(session.start()), "Install with pnpm");
        let call = json!({"tool_name": "Skill", "tool_input": {"skill": "deps"}, "tool_response": {}, "tool_use_id": fresh_id()});
        told(session.send("PostToolUse", call)).contains("Install with pnpm")
    };
    let names: Vec<String> = (0..40).map(|_| fresh_id()).collect();
    let sides: Vec<bool> = names.iter().map(load).collect();
    assert!(sides.contains(&true) && sides.contains(&false));
    sandbox.cli(&["daemon", "stop"]).ok();
    sandbox.configure("[trials]\nsplit = 0.01");
    sandbox.status();
    let after_compaction = |name: &String| {
        told(sandbox.session(name).send("SessionStart", json!({"source": "compact"})))
            .contains("Install with pnpm")
    };
    assert_eq!(names.iter().map(after_compaction).collect::<Vec<_>>(), sides);
}

#[test]
fn a_trial_that_would_take_too_long_is_not_offered() {
    let sandbox = Sandbox::new();
    sandbox.work_breaking(1);
    let id = filed(&sandbox, sandbox.pnpm_rule());
    assert_lacks(sandbox.cli(&["inbox"]).ok(), "[t]ry");
    assert_has(sandbox.cli(&["accept", "--trial", "--yes", &id]).refused(), "within 15 days");
}

#[test]
fn a_yes_to_a_trial_is_no_yes_to_the_edit() {
    let sandbox = with_a_history();
    let id = filed(&sandbox, sandbox.pnpm_rule());
    assert_has(sandbox.cli(&["inbox"]).ok(), "[t]ry");
    let (mut mcp, input) = (Mcp::start(sandbox.evo(&["mcp"])), json!({"id": id, "trial": true}));
    for call in ["one", "two"] {
        let (decision, reason) = sandbox.session("asking").announce(APPLY, input.clone(), call);
        assert!(decision == "ask" && reason.starts_with("Trial of about"), "{reason}");
    }
    assert!(mcp.call_as("one", "apply", json!({"id": id})).is_err());
    assert_has(mcp.call_as("two", "apply", input).unwrap(), "no file has changed");
    assert_eq!(sandbox.standing("pnpm")["trial"], "trying");
    sandbox.cli(&["undo", "--yes", &id]).ok();
    assert!(sandbox.lessons().is_empty() && sandbox.standing("pnpm")["trial"] == "undone");
}

#[test]
fn the_inbox_says_what_a_trial_leads_to_before_it_starts_one() {
    let sandbox = with_a_history();
    filed(&sandbox, sandbox.pnpm_rule());
    let shown = crate::support::finish(&mut sandbox.evo(&["inbox"]), "t\n").ok();
    assert_has(shown.split_once("[t]ry").unwrap().0, "applied if it helps, without asking again");
    assert_eq!(sandbox.standing("pnpm")["trial"], "trying");
}

#[test]
fn a_rule_without_a_check_is_tried_by_what_passes_link_to_it() {
    let sandbox = Sandbox::new();
    let complaint = "where is the changelog entry?";
    let mut reader = Reader::of(&sandbox);
    (0..20).for_each(|index| {
        drop(sandbox.session(&fresh_id()).say(if index % 4 == 0 { "Add a cart" } else { complaint }))
    });
    let page = reader.step("page");
    let rule = reader.find(&page, "changelog", "Update the changelog");
    reader.link(&page, json!([]));
    let id = filed(&sandbox, json!({"title": "Changelog", "evidence": [rule], "text": "Keep NEWS current."}));
    sandbox.cli(&["accept", "--trial", "--yes", &id]).ok();

    let mut with_it = 0;
    for _ in 0..8 {
        let session = sandbox.session(&fresh_id());
        let has_it = told(session.start()).contains("NEWS");
        with_it += usize::from(has_it);
        session.say(if has_it { "Add a cart" } else { complaint });
    }
    assert_eq!(
        counts(&sandbox.standing("changelog")),
        "not enough evidence 0/0 0/0",
        "no pass has read them"
    );
    reader.review("changelog", &rule);
    let standing = sandbox.standing("changelog");
    assert!(counts(&standing).ends_with(&format!("{0}/{0} 0/{with_it}", 8 - with_it)), "{standing}");
    assert_eq!(standing["id"], rule);
}
