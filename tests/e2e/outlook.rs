//! Bad news reads the same in `status`, on the overview and in the report.

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::lessons::told;
use crate::support::measured::{NPM, PNPM};
use crate::support::*;

fn everywhere(sandbox: &Sandbox) -> [String; 3] {
    let browser = Browser::start(sandbox);
    browser.open(&sandbox.dashboard());
    [sandbox.cli(&["status"]).ok(), browser.text(), sandbox.cli(&["report"]).ok()]
}

#[track_caller]
fn assert_says(sandbox: &Sandbox, words: &[&str]) {
    for text in everywhere(sandbox) {
        words.iter().for_each(|words| assert_has(&text, words));
        assert_lacks(&text, "Nothing needs you");
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn harm_comes_first() {
    let sandbox = Sandbox::new();
    sandbox.work_breaking(1);
    sandbox.accept_draft(sandbox.pnpm_rule());
    sandbox.work_breaking(20);
    assert_says(&sandbox, &["1 rule did harm", "Undo or reword “Install with pnpm.”"]);
    assert_eq!(sandbox.json(&["report"])["next"][0]["subject"], "skill-evo trials");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_rule_with_no_effect_is_one_to_drop() {
    let sandbox = Sandbox::new();
    (0..3).for_each(|_| sandbox.work_breaking(30));
    sandbox.accept_draft(sandbox.pnpm_rule());
    (0..3).for_each(|_| sandbox.work_breaking(30));
    assert_says(&sandbox, &["1 rule had no effect", "Reword or drop 1 rule with no effect"]);
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_rule_that_was_undone_no_longer_helps() {
    let sandbox = Sandbox::new();
    sandbox.work_breaking(18);
    sandbox.accept_draft(sandbox.pnpm_rule());
    sandbox.work_breaking(2);
    everywhere(&sandbox).iter().for_each(|text| assert_has(text, "rarer than chance"));
    sandbox.cli(&["undo", "--yes", sandbox.list("log")[0]["id"].as_str().unwrap()]).ok();
    everywhere(&sandbox).iter().for_each(|text| assert_has(text, "Too early to say"));
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn whatever_stops_capture_comes_with_the_way_back() {
    let sandbox = Sandbox::new();
    sandbox.session("a").start();
    sandbox.cli(&["pause", "--project"]).ok();
    assert_says(&sandbox, &["Paused", "skill-evo resume --project"]);
    sandbox.cli(&["resume", "--project"]).ok();

    let config = sandbox.data.join("config.toml");
    sandbox.write(&config, format!("exclude = [{}]\n", json!(sandbox.project)));
    assert_says(&sandbox, &["Excluded", "config.toml"]);
    sandbox.write(&config, "[capture\n");
    assert_says(&sandbox, &["config.toml", "skill-evo doctor"]);
    sandbox.write(&config, "");

    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_says(&sandbox, &["Hooks are off", "settings.local.json"]);
    sandbox.write(".claude/settings.local.json", "{}");

    let age = "UPDATE events SET at = at - 40 * 86400000, ingested_at = ingested_at - 40 * 86400000;
        UPDATE sessions SET started_at = started_at - 40 * 86400000, ingested_at = ingested_at - 40 * 86400000";
    sandbox.database().execute_batch(age).unwrap();
    assert_says(&sandbox, &["Silent for over a week"]);
    sandbox.cli(&["cleanup"]).ok();
    assert_says(&sandbox, &["Silent for over a week"]);

    let web = sandbox.web();
    std::fs::remove_dir_all(&sandbox.project).unwrap();
    assert_has(web.page("overview", ""), "The folder is gone");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn unread_sessions_are_the_top_step_and_every_kind_of_finding_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", format!("Log in with ghp_{}.\n", "a1B2".repeat(9)));
    let folder = sandbox.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let log = sandbox.home.join(".claude/projects").join(folder).join("old.jsonl");
    let line = json!({"type": "user", "sessionId": "old", "cwd": sandbox.project, "uuid": "1",
        "timestamp": "2026-01-05T10:00:00Z", "message": {"content": "no, use pnpm"}});
    sandbox.write(&log, format!("{line}\n"));
    sandbox.session("new").start();
    assert_says(&sandbox, &["1 earlier session that nobody has read", "Mend 1 fault"]);
    assert_eq!(sandbox.json(&["report"])["next"][0]["subject"], "/skill-evo evolve");

    // What `import` has read, evolve does not read again: it would find this other prompt of the same length.
    sandbox.cli(&["import", "claude-code"]).ok();
    sandbox.write(&log, format!("{line}\n").replace("pnpm", "yarn"));
    mcp::Mcp::start(sandbox.evo(&["mcp"])).call("pass", json!({"step": "plan"})).unwrap();
    assert_eq!(sandbox.quotes("correction"), ["no, use pnpm"]);
    assert_has(sandbox.web().page("patterns", ""), "import claude-code");
    sandbox.work(&["make"]);
    assert_has(sandbox.web().page("patterns", ""), "Too little to say");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_won_trial_waits_for_the_branch_where_it_began() {
    let sandbox = Sandbox::with_repository();
    sandbox.work_breaking(25);
    let id = sandbox.draft(sandbox.pnpm_rule()).answer()["id"].as_str().unwrap().to_owned();
    sandbox.cli(&["accept", &id, "--trial", "--yes"]).ok();
    sandbox.git(&["switch", "-c", "other"]);
    for _ in 0..40 {
        let session = sandbox.session(&fresh_id());
        let has_rule = told(session.start()).contains("pnpm");
        session.say("Add a package");
        session.ran(if has_rule { PNPM } else { NPM }, "");
    }
    let has_warned =
        || sandbox.database().query_row("SELECT count(*) > 0 FROM news", [], |row| row.get(0)).unwrap();
    eventually("the trial is won", has_warned);
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_says(&sandbox, &["won its trial, and waits for you to check out the branch main"]);
    sandbox.git(&["switch", "main"]);
    sandbox.work(&["ls"]);
    eventually("it lands", || sandbox.project.join(".claude").exists());
}
