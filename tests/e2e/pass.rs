//! The pass: reading a whole history, linking it to rules, and what is proposed of it.

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::mcp::Mcp;
use crate::support::reader::{Reader, first, ids};
use crate::support::*;

const MEMORY: &str =
    "# Shop\n\n## Style\n\n- Never commit to main.\n\n## Tests\n\n- Run the tests with make.\n";

fn rule_id(sandbox: &Sandbox, words: &str) -> String {
    first(&format!(r"(r-\w+) .*{words}"), &sandbox.cli(&["rules"]).ok())
}

fn addition(title: &str, evidence: &str, under: &str) -> Value {
    json!({"title": title, "evidence": [evidence], "edits": [{"path": "CLAUDE.md", "under": under, "new": format!("- {title}.")}]})
}

/// Three sessions, of which no prompt is worded as a rule.
fn with_history() -> (Sandbox, Reader, String) {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", MEMORY);
    sandbox.backdate("CLAUDE.md", 40);
    let sessions = [
        ["Add a cart", "where is the changelog entry?", "ok", "these should be cents"],
        ["and the changelog too", "why is this on master?", "continue", "the changelog, again"],
        ["changelog?", "cents, like the others", "put it on a branch first", "go ahead"],
    ];
    for (days_ago, prompts) in [30, 20, 10].into_iter().zip(sessions) {
        sandbox.log_session(&sandbox.project, days_ago, &prompts.map(Value::from));
    }
    let mut reader = Reader::of(&sandbox);
    assert_has(reader.0.call("scan", json!({})).unwrap(), "History: 3 earlier sessions");
    assert_has(reader.step("plan"), "imported. To read: 9 prompts from 3 sessions, in 1 page");
    let page = reader.step("page");
    (sandbox, reader, page)
}

#[test]
fn what_was_said_most_comes_first_and_all_additions_apply_in_any_order() {
    let mut results = Vec::new();
    for order in [[0, 1, 2], [2, 1, 0]] {
        let (sandbox, mut reader, page) = with_history();
        let cart = reader.find(&page, "Add a cart", "Have a cart");
        let cents = reader.find(&page, "cents", "Keep prices in cents");
        let changelog = reader.find(&page, "changelog", "Update the changelog");
        assert_has(reader.link(&page, json!([])), "Nothing is left");
        let found = reader.step("results");
        assert_has(&found, "Update the changelog (said 4 times in 3 sessions, last on 20");
        assert!(
            found.find(&changelog) < found.find(&cents) && found.find(&cents) < found.find(&cart),
            "{found}"
        );

        for draft in [
            addition("Have a cart", &cart, "Tests"),
            addition("Update the changelog", &changelog, "Style"),
            addition("Keep prices in cents", &cents, "Style"),
        ] {
            assert_has(reader.0.call("propose", draft).unwrap(), "tokens");
        }
        let inbox = sandbox.list("inbox");
        let titles: Vec<&Value> = inbox.iter().map(|it| &it["title"]).collect();
        assert_eq!(titles, ["Update the changelog", "Keep prices in cents", "Have a cart"]);
        for place in order {
            sandbox.cli(&["accept", "--yes", inbox[place]["id"].as_str().unwrap()]).ok();
        }
        assert_has(reader.step("results"), "Nothing is waiting");
        let written = sandbox.read("CLAUDE.md");
        let (style, tests) = written.split_once("## Tests").unwrap();
        assert!(
            style.contains("changelog") && style.contains("cents") && tests.contains("cart"),
            "{written}"
        );
        results.push(written.len());

        sandbox.cli(&["undo", "--yes", inbox[order[0]]["id"].as_str().unwrap()]).ok();
        assert_eq!(sandbox.read("CLAUDE.md").lines().count(), written.lines().count() - 1);
    }
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_written_rule_that_is_said_again_is_a_lapse_and_a_wrong_link_can_go() {
    let (sandbox, mut reader, page) = with_history();
    let rule = rule_id(&sandbox, "Never commit");
    let (said, wrong) = ([ids(&page, "master"), ids(&page, "branch")].concat(), ids(&page, "Add a cart"));
    reader.link(&page, json!([{"ids": said, "repeats": rule}, {"ids": wrong, "repeats": rule}]));
    assert_has(sandbox.cli(&["why", &rule]).ok(), "Add a cart");
    assert_has(sandbox.cli(&["unlink", &rule, &wrong[0]]).ok(), "said 2 times in 2 sessions");
    assert_lacks(sandbox.cli(&["why", &rule]).ok(), "Add a cart");
    assert_has(reader.step("results"), "## Lapses");
    assert_has(sandbox.draft(addition("Work on a branch", &rule, "Style")).refused(), "lapse");

    sandbox.accept_draft(json!({"title": "Remind of branches", "evidence": [rule], "reflection": "lapse",
        "text": "Never commit to main.", "home": "CLAUDE.md", "reminder": "Branch first."}));
    assert_eq!(sandbox.read("CLAUDE.md"), MEMORY);
    assert_has(told(sandbox.session("next").start()), "Branch first.");
}

#[test]
fn what_the_user_took_back_is_not_proposed_and_leaves_the_inbox() {
    let (sandbox, mut reader, page) = with_history();
    let cents = reader.find(&page, "cents", "Keep prices in cents");
    reader.link(&page, json!([]));
    sandbox.draft(addition("Keep prices in cents", &cents, "Style")).ok();

    sandbox.session("later").say("let's have decimals for money after all");
    let page = reader.step("page");
    reader.link(&page, json!([{"ids": ids(&page, "decimals"), "reverses": cents}]));
    assert_eq!(sandbox.list("inbox"), [] as [Value; 0]);
    assert_has(reader.step("results"), "not to be proposed");
    assert_has(sandbox.draft(addition("Keep prices in cents", &cents, "Style")).refused(), "back");
}

#[test]
fn a_pass_resumes_and_the_next_adds_to_its_candidates() {
    let sandbox = Sandbox::new();
    let prompts: Vec<Value> =
        (0..100).map(|number| format!("Task {number}. {}", "Do some work. ".repeat(30)).into()).collect();
    sandbox.log_session(&sandbox.project, 200, &prompts);
    let mut reader = Reader::of(&sandbox);
    assert_has(reader.step("plan"), "in 2 pages");
    let page = reader.step("page");
    assert!(page.len() < 40_000, "{} bytes", page.len());
    let candidate = reader.find(&page, "Task 0.", "Do some work");
    reader.link(&page, json!([]));
    let unfinished = reader.step("page");
    drop(reader);
    sandbox.cli(&["daemon", "stop"]).ok();

    let mut reader = Reader::of(&sandbox);
    assert_eq!(reader.step("page"), unfinished);
    assert_eq!(ids(&page, "Task ").len() + ids(&unfinished, "Task ").len(), 100);
    reader.link(&unfinished, json!([]));
    sandbox.session("today").say("some more work, please");
    assert_has(reader.step("plan"), "To read: 1 prompt from 1 session");
    assert_has(reader.step("known"), format!("{candidate} Do some work").as_str());
    let page = reader.step("page");
    let reply = reader.link(&page, json!([{"ids": ids(&page, "more work"), "repeats": candidate}]));
    assert_has(reply, "said 2 times in 2 sessions");
}

#[test]
fn a_page_has_the_users_words_in_every_form_and_opens_the_turns_around_them() {
    let sandbox = Sandbox::new();
    sandbox
        .cli(&[
            "import",
            "claude-code",
            fixture("transcripts/interactive_corrections.jsonl").to_str().unwrap(),
        ])
        .ok();
    let session = sandbox.session("a");
    let long = format!("Begin here. {} End here.", "Some words. ".repeat(200));
    session.say(&long);
    session.failed("npm test", "sh: npm: command not found");
    session.ran("pnpm test", "ok");
    session.reply("I have mocked the database.");
    session.say("we have a real one for that");
    session.say(&long);
    let mut reader = Reader::of(&sandbox);
    let page = reader.step("page");
    for part in ["Begin here.", "End here.", "[seen, not said] `npm test` failed", "[the same as u"] {
        assert_has(&page, part);
    }
    assert!(page.len() < 1_500, "{page}");
    let around = reader.0.call("pass", json!({"step": "around", "ids": ids(&page, "real one")})).unwrap();
    assert_has(around, "I have mocked the database.");
}

#[test]
fn a_link_needs_words_said_in_this_project_and_a_bad_group_stores_nothing() {
    let (sandbox, mut reader, page) = with_history();
    let elsewhere = sandbox.root.join("blog");
    sandbox.write(elsewhere.join("README.md"), "");
    sandbox.session("other").at(&elsewhere).say("keep the changelog current");
    let other_page = Reader(Mcp::start({
        let mut command = sandbox.evo(&["mcp"]);
        command.current_dir(&elsewhere);
        command
    }))
    .step("page");
    for id in ["u999", "s-1234567890", &ids(&other_page, "changelog")[0]] {
        let groups =
            json!([{"ids": ids(&page, "cents"), "new": "Keep cents"}, {"ids": [id], "new": "Invented"}]);
        assert_has(reader.0.call("link", json!({"groups": groups})).unwrap_err(), "because of group 2");
    }
    assert_lacks(reader.step("known"), "Keep cents");
}

#[test]
fn a_preference_from_several_projects_is_offered_as_global() {
    let (sandbox, mut reader, page) = with_history();
    let group = json!({"ids": ids(&page, "changelog"), "new": "Update the changelog", "personal": true});
    let candidate = first(r"(r-\w+)", &reader.link(&page, json!([group])));
    assert_lacks(reader.step("results"), "global");

    let blog = sandbox.root.join("blog");
    sandbox.write(blog.join("README.md"), "");
    sandbox.session("other").at(&blog).say("the release notes need a line for this");
    let mut command = sandbox.evo(&["mcp"]);
    command.current_dir(&blog);
    let mut reader = Reader(Mcp::start(command));
    assert_has(reader.step("known"), "Update the changelog (from another project)");
    let page = reader.step("page");
    reader.link(&page, json!([{"ids": ids(&page, "release notes"), "repeats": candidate}]));
    assert_has(reader.step("results"), "propose it as global");
}

#[test]
fn links_outlast_their_events_are_exported_and_are_forgotten_with_the_project() {
    let (sandbox, mut reader, page) = with_history();
    reader.find(&page, "cents", "Keep prices in pennies");
    sandbox.database().execute("UPDATE events SET ingested_at = 0", []).unwrap();
    sandbox.cli(&["cleanup"]).ok();
    assert_has(reader.step("results"), "pennies (said 2 times in 2 sessions");
    assert_has(reader.step("page"), "Add a cart");
    sandbox.cli(&["cleanup", "--days", "1"]).ok();
    assert_has(reader.step("page"), "like the others");
    assert_lacks(reader.step("page"), "Add a cart");
    assert_has(sandbox.cli(&["export", "data"]).ok(), r#""candidate":"Keep prices in pennies""#);

    sandbox.cli(&["forget", "project", "--yes"]).ok();
    sandbox.cli(&["daemon", "stop"]).ok();
    for words in ["pennies", "like the others"] {
        assert_eq!(files_holding(&sandbox.data, words), [] as [std::path::PathBuf; 0]);
    }
}
