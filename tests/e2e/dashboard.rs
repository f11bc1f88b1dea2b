//! The dashboard, in a browser.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::{Sandbox, assert_has, assert_lacks, eventually};

const PAGES: [&str; 7] = ["Overview", "Inbox", "Rules", "Skills", "Trials", "Patterns", "History"];

#[test]
fn each_empty_page_says_what_to_do() {
    let sandbox = Sandbox::new();
    for page in PAGES {
        let (code, text) = sandbox.web().text(&format!("GET /dashboard/{}", page.to_lowercase()), "");
        assert!(code == 200 && text.to_lowercase().contains("run <code>"), "{page}");
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_proposal_is_skipped_accepted_undone_and_rejected() {
    let sandbox = Sandbox::under("it's <b>a 目录 & #1").started();
    sandbox.write("CLAUDE.md", "Use npm.\nUse spaces.\n");
    let words = "no, use pnpm here <img src=x onerror=alert(1)>";
    sandbox.propose(
        "Use tabs",
        &sandbox.correct("no, use tabs"),
        json!([{"path": "CLAUDE.md", "old": "spaces", "new": "tabs"}]),
    );
    sandbox.propose(
        "Use <i>pnpm</i>",
        &sandbox.correct(words),
        json!([{"path": "CLAUDE.md", "old": "npm", "new": "<u>pnpm</u>"}]),
    );
    let browser = Browser::start(&sandbox);
    let shows = |words: &str| eventually(words, || browser.text().contains(words));
    browser.open(&sandbox.dashboard());
    browser.click("Inbox (2)");
    shows(words);
    assert_eq!(browser.evaluate("document.querySelectorAll('img, i, u').length"), 0);

    browser.press("s");
    browser.press("y");
    shows("Applied: Use <i>pnpm</i>");
    assert_eq!(sandbox.read("CLAUDE.md"), "Use <u>pnpm</u>.\nUse spaces.\n");
    browser.click("History");
    browser.click("Undo");
    browser.click("Undo it");
    shows("Undone:");
    assert_eq!(sandbox.read("CLAUDE.md"), "Use npm.\nUse spaces.\n");
    assert_eq!(browser.complaints(), json!([]));

    browser.click("Inbox");
    sandbox.write("CLAUDE.md", "Use spaces.\n");
    browser.click("Yes");
    shows("the files have changed since the diff was shown");
    browser.click("Inbox");
    browser.press("n");
    shows("No proposals are waiting");
    assert_eq!(sandbox.read("CLAUDE.md"), "Use spaces.\n");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_demo_fills_every_page_at_any_width_with_nothing_fetched() {
    let sandbox = Sandbox::cold();
    let mut demo = sandbox
        .evo(&["demo", "--dashboard", "--no-open"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines().map(Result::unwrap);
    let browser = Browser::start(&sandbox);
    browser.open(&lines.find(|line| line.starts_with("http://")).unwrap());
    let filled = [
        "repeats a session",
        "You said",
        "Those with a record",
        "never used",
        "In a controlled trial since",
        "This compares",
        "accepted",
    ];
    for (width, scheme, background) in
        [(1200, "light", "rgb(245, 246, 248)"), (360, "dark", "rgb(17, 20, 24)")]
    {
        browser.emulate(width, scheme);
        for (page, words) in PAGES.into_iter().zip(filled) {
            browser.click(page);
            assert_has(browser.text(), words);
            let facts = "[document.documentElement.scrollWidth <= innerWidth, getComputedStyle(document.body).backgroundColor,
                performance.getEntriesByType('resource').length, document.querySelectorAll('svg:not([aria-label])').length]";
            assert_eq!(browser.evaluate(facts), json!([true, background, 0, 0]), "{page}");
        }
    }
    assert_eq!(browser.complaints(), json!([]));
    drop(demo.stdin.take());
    assert!(demo.wait().unwrap().success());
}

#[test]
fn the_overview_tells_an_imported_history_from_working_hooks() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Never commit to main.\n");
    let line = json!({"type": "user", "sessionId": "old", "cwd": sandbox.project, "uuid": "1", "timestamp": "2026-01-05T10:00:00Z", "message": {"content": "no, use pnpm"}});
    sandbox.write("old.jsonl", format!("{line}\n"));
    sandbox.cli(&["import", "claude-code", "old.jsonl"]).ok();
    let overview = || sandbox.web().text("GET /", "").1;
    for words in
        ["History imported", "No hook has reported", "1 rule in all", "Too early to say", "/skill-evo evolve"]
    {
        assert_has(overview(), words);
    }
    sandbox.session("new").start();
    assert_has(overview(), "A hook last reported");
}

#[test]
fn a_browser_without_the_token_is_told_how_to_get_in() {
    let sandbox = Sandbox::new();
    let web = sandbox.web();
    let (code, page) = web.raw("GET /", &format!("Host: {}\r\nAccept: text/html", web.host), "");
    assert_eq!(code, 401);
    assert_has(page, "<code>skill-evo dashboard</code>");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_rule_of_the_users_is_found_reworded_checked_and_retired() {
    let sandbox = Sandbox::new();
    let others: String = (1..=60).map(|number| format!("- Never touch table {number}.\r\n")).collect();
    sandbox.write("CLAUDE.md", format!("{others}- Always use **pnpm**\r\n  to install.\r\n"));
    let browser = Browser::start(&sandbox);
    let shows = |words: &str| eventually(words, || browser.text().contains(words));
    let open_rule = || {
        browser.click("Rules");
        shows("Those with a record");
        browser.fill("search", "PNPM");
        browser.click("Search");
        shows("1 of 61 rules");
        browser.click("Always use pnpm");
        shows("Reword or retire it");
    };
    let accept = || {
        browser.click("Yes");
        shows("Applied");
    };
    browser.open(&sandbox.dashboard());
    browser.click("Rules");
    browser.click("Next");
    shows("51 to 61 of 61");

    open_rule();
    browser.fill("breach", "npm install");
    browser.fill("enforce", "deny");
    browser.click("Propose this check");
    accept();
    let (decision, _) = sandbox.session("a").announce("Bash", json!({"command": "npm install"}), "1");
    assert_eq!(decision, "deny");
    open_rule();
    shows("Stopped once");
    assert_eq!(browser.evaluate("document.querySelectorAll('circle.stopped').length"), 1);

    browser.fill("text", "Always use pnpm, 不要用 npm.");
    browser.click("Propose this wording");
    accept();
    assert_eq!(sandbox.read("CLAUDE.md"), format!("{others}- Always use pnpm, 不要用 npm.\r\n"));
    open_rule();
    shows("Change its check");
    browser.click("Retire the rule");
    accept();
    assert_eq!((sandbox.read("CLAUDE.md"), sandbox.lessons().len()), (others, 0));
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn proposals_are_edited_and_decided_several_at_once() {
    let sandbox = Sandbox::new();
    let tools = "ant bazel cmake dune elm flit gulp hugo ivy jest kind lerna maven nox opam pex qmake rake sbt tox uv vite";
    let mut ids = Vec::new();
    for tool in tools.split(' ') {
        let edit = json!([{"path": "CLAUDE.md", "under": "Tools", "new": format!("- Prefer {tool}.")}]);
        ids.push(sandbox.propose(tool, &sandbox.correct(&format!("no, use {tool} here")), edit));
    }
    let browser = Browser::start(&sandbox);
    let shows = |words: &str| eventually(words, || browser.text().contains(words));
    browser.open(&sandbox.dashboard());
    browser.click("Decide on 22 proposals");
    shows("1 to 20 of 22");
    browser.evaluate("document.querySelector('.proposal > details').open = true");
    browser.fill("text", "Prefer <ant>, always.");
    browser.click("Show the new edit");
    shows("- Prefer <ant>, always.");

    browser.click("Inbox");
    browser.evaluate("document.getElementById('tick-all').click()");
    sandbox.cli(&["reject", &ids[1]]).ok();
    browser.click("Apply the ticked");
    shows("Applied 19 proposals");
    shows("has been rejected since");
    let written = sandbox.read("CLAUDE.md");
    assert_eq!(written.matches("- Prefer").count(), 19);
    assert_has(written, "- Prefer <ant>, always.\n- Prefer cmake.");

    browser.evaluate("document.getElementById('tick-all').click()");
    browser.click("Reject the ticked");
    browser.click("Reject them");
    shows("No proposals are waiting");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn keys_go_on_from_the_decided_card_and_yes_writes_what_was_typed() {
    let sandbox = Sandbox::new();
    for tool in ["ant", "bazel", "cmake", "dune"] {
        let edit = json!([{"path": "CLAUDE.md", "under": "Tools", "new": format!("- Prefer {tool}.")}]);
        sandbox.propose(tool, &sandbox.correct(&format!("no, use {tool} here")), edit);
    }
    let browser = Browser::start(&sandbox);
    let shows = |words: &str| eventually(words, || browser.text().contains(words));
    let waiting = || Vec::from_iter(sandbox.list("inbox").iter().map(|it| it["title"].clone()));
    browser.open(&sandbox.dashboard());
    browser.emulate(360, "light");
    browser.click("Inbox");
    browser.evaluate("document.querySelector('input[form=several]').checked = true");
    browser.press("s");
    browser.press("n");
    shows("Rejected: bazel");
    browser.press("n");
    shows("Rejected: cmake");
    assert_eq!(waiting(), ["ant", "dune"]);
    assert_eq!(browser.evaluate("document.querySelector('input[form=several]').checked"), true);

    browser.evaluate("document.querySelector('.proposal').style.height = '3000px', scrollTo(0, 0)");
    browser.press("n");
    assert_eq!(waiting(), ["ant", "dune"], "the card with the focus was out of view");

    browser.click("Inbox");
    browser.fill("text", " ");
    browser.click("Yes");
    shows("the wording is empty");
    browser.fill("text", "Prefer ant, always.");
    browser.click("Yes");
    shows("Applied");
    assert_has(sandbox.read("CLAUDE.md"), "- Prefer ant, always.");
    browser.press("y");
    assert_eq!(waiting(), ["dune"], "no other card has taken the keys");
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_rule_is_managed_on_its_page() {
    let sandbox = Sandbox::new();
    let evidence = ["no, lint before you commit", "no, I said lint first"].map(|it| sandbox.correct(it));
    sandbox.accept_draft(json!({"title": "Lint", "evidence": evidence, "text": "Lint before committing.",
        "breach": {"command": "git commit", "requires": "make lint"}}));
    let browser = Browser::start(&sandbox);
    let shows = |words: &str| eventually(words, || browser.text().contains(words));
    let field = |name: &str| browser.evaluate(&format!("document.querySelector('[name={name}]').value"));
    browser.open(&sandbox.dashboard());
    browser.click("Rules");
    browser.click("Never came up (1)");
    browser.click("Lint before");
    shows("What you said");
    assert_eq!(field("breach"), "{command: git commit, requires: make lint}");
    assert_eq!(browser.evaluate("document.querySelector('svg .value').textContent"), "2");
    assert_lacks(browser.text(), "Rehearse it");

    browser.fill("breach", "{comand: git commit}");
    browser.click("Propose this check");
    shows("comand");
    assert_eq!(field("breach"), "{comand: git commit}");

    browser.fill("breach", "{command: git commit, requires: make lint}");
    browser.fill("after", "Edit(src/**)");
    browser.fill("done", "make lint");
    browser.click("Propose this check");
    shows("would have been sent back");
    browser.click("Yes");
    shows("Its last change was “Set the moment of");
    browser.click("Undo");
    browser.click("Undo it");
    shows("Its last change was “Lint”");
    assert_eq!(field("after"), "");

    browser.click("Not about this rule");
    shows("no longer counts");
    assert_eq!(sandbox.rule("Lint before")["record"]["said_before"]["times"], 1);
}

#[test]
fn a_browser_never_gets_json_and_no_button_leads_to_an_error() {
    let sandbox = Sandbox::new();
    let web = sandbox.web();
    let headers = format!("Host: {}\r\nAccept: text/html\r\nAuthorization: Bearer {}", web.host, web.token);
    for address in ["/nowhere", "/dashboard/nowhere", "/dashboard/rules?project=/nowhere"] {
        assert_has(web.raw(&format!("GET {address}"), &headers, "").1, "There is no page");
    }
    sandbox.write("CLAUDE.md", "- Never commit to main.\n");
    let revise = format!("revise/{}", sandbox.rule("Never commit")["id"].as_str().unwrap());
    let long = "不要直接提交到主分支".repeat(250);
    assert_has(web.submit(&revise, &[("action", "reword"), ("text", &long)]), "Yes, apply it");

    sandbox.write(
        ".claude/skills/deploy.md",
        "---\nname: deploy\ndescription: Use when deploying.\n---\nShip it.\n",
    );
    let skills = web.page("skills", "");
    assert_has(&skills, "deploy.md");
    assert_lacks(skills, "Put the fixes");
}
