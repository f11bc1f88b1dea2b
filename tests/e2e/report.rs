//! `skill-evo report`, and the weekly one.

use serde_json::json;

use crate::support::{Sandbox, assert_has, assert_lacks, eventually, tree};

const FORMS: [&str; 4] = ["markdown", "html", "json", "csv"];

#[test]
fn it_works_with_no_data() {
    let sandbox = Sandbox::new();
    for form in FORMS {
        assert_has(sandbox.cli(&["report", "--format", form]).ok(), "skill-evo import claude-code");
    }
    assert_eq!(sandbox.cli(&["report", "--until", "last week"]).code, Some(2));
}

#[test]
fn its_totals_are_the_known_counts_and_each_change_is_in_its_section() {
    let sandbox = Sandbox::new();
    sandbox.write_all(&[
        ("CLAUDE.md", "Build with `npm run gone`.\n"),
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
    ]);
    sandbox.work_breaking(18);
    sandbox.accept_draft(sandbox.pnpm_rule());
    sandbox.work_breaking(2);
    sandbox.accept_draft(json!({"title": "Use tabs", "evidence": [sandbox.correct("no, use tabs")], "text": "Indent with tabs."}));
    sandbox.cli(&["undo", "--yes", sandbox.list("log")[0]["id"].as_str().unwrap()]).ok();

    let report = sandbox.json(&["report", "--days", "30"]);
    let totals = &report["totals"];
    assert_eq!([&totals["sessions"], &totals["prompts"], &totals["repeats"]], [62, 62, 0]);
    assert!(totals["context_tokens"].as_u64().unwrap() > 30 * 10);
    assert_eq!(
        report["trend"].as_array().unwrap().iter().map(|it| it["prompts"].as_u64().unwrap()).sum::<u64>(),
        62
    );
    let firsts = ["learned", "helped", "reverted", "stale", "next"]
        .map(|section| report[section][0]["subject"].as_str().unwrap());
    assert_eq!(firsts, ["Use pnpm", "Install with pnpm.", "Use tabs", "CLAUDE.md:1", "skill-evo check"]);
    let earlier = sandbox.json(&["report", "--until", "2020-01-31"]);
    assert_eq!((&earlier["totals"]["sessions"], &earlier["learned"]), (&json!(0), &json!([])));
}

#[test]
fn a_users_text_stays_text_in_every_form() {
    let sandbox = Sandbox::new();
    let words = "no, use <img src=x> and ![a](http://example.com/a) \u{1b}[2J here";
    sandbox.accept_draft(
        json!({"title": "=SUM(A1,\"<b>\")", "evidence": [sandbox.correct(words)], "text": "Add up."}),
    );
    let [markdown, html, json, csv] = FORMS.map(|form| sandbox.cli(&["report", "--format", form]).ok());
    assert_has(&markdown, r"use \<img src=x\> and !\[a\](");
    assert_has(&html, "use &lt;img src=x&gt;");
    assert_has(&csv, ",\"'=SUM(A1,\"\"<b>\"\")\",");
    [markdown, html, json, csv].iter().for_each(|form| assert_lacks(form, "\u{1b}"));
}

#[test]
fn the_weekly_one_is_saved_and_forgetting_removes_it() {
    let sandbox = Sandbox::new();
    sandbox.correct("no, use pnpm here");
    sandbox.cli(&["daemon", "stop"]).ok();
    sandbox
        .database()
        .execute_batch("DELETE FROM jobs; UPDATE sessions SET started_at = started_at - 2 * 86400000")
        .unwrap();
    sandbox.status();
    let reports = || {
        tree(&sandbox.data.join("reports"))
            .into_iter()
            .filter(|(path, _)| path.extension().is_some_and(|it| it == "md"))
            .collect::<Vec<_>>()
    };
    eventually("a report is saved", || reports().len() == 1);
    assert_has(String::from_utf8_lossy(&reports()[0].1), "1 session and 1 prompt");
    sandbox.cli(&["forget", "phrase", "use pnpm", "--yes"]).ok();
    assert!(reports().is_empty());
}
