//! The dashboard, in a browser.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::{Sandbox, assert_has, eventually};

const PAGES: [&str; 6] = ["Overview", "Inbox", "Skills", "Lessons", "Trials", "Patterns"];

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
    browser.click("Lessons");
    browser.click("Undo");
    browser.click("Undo it");
    shows("Undone.");
    assert_eq!(sandbox.read("CLAUDE.md"), "Use npm.\nUse spaces.\n");
    assert_eq!(browser.complaints(), json!([]));

    browser.click("Inbox");
    sandbox.write("CLAUDE.md", "Use spaces.\n");
    browser.click("Yes");
    shows("the files have changed since the diff was shown");
    browser.click("Back to the inbox");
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
        "1 of 5 helped",
        "You said",
        "never fired",
        "History",
        "In a controlled trial since",
        "docker compose down → prisma migrate",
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
