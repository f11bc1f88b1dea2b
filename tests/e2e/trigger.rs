//! When skill-evo speaks unasked, and what an analysis covers.

use serde_json::{Value, json};

use crate::support::*;

fn with_corrections(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for tool in ["pnpm", "tabs", "uv", "ruff", "vitest"].iter().take(count) {
        sandbox.session("earlier").say(&format!("no, use {tool} here"));
    }
    sandbox.status();
    sandbox
}

fn context(answer: &Value) -> &str {
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

#[test]
fn five_signals_open_a_session_once_a_day() {
    assert_eq!(with_corrections(4).session("next").start(), Value::Null);
    let sandbox = with_corrections(5);
    assert_eq!(sandbox.session("script").unattended().start(), Value::Null);
    let answer = sandbox.session("next").start();
    assert_has(answer["systemMessage"].as_str().unwrap(), "5 signals to learn from (you said \"no, use ");
    assert_has(context(&answer), "Do the user's task first");
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "SessionStart");
    assert_eq!(sandbox.session("after that").start(), Value::Null);
    assert_eq!(sandbox.status()["trigger"], "quiet");
}

#[test]
fn one_signal_waits_for_the_third_real_session() {
    let sandbox = with_corrections(1);
    for (id, source) in
        [("earlier", "resume"), ("earlier", "compact"), ("copy", "fork"), ("second", "startup")]
    {
        assert_eq!(
            sandbox.session(id).send("SessionStart", json!({"source": source})),
            Value::Null,
            "{source}"
        );
    }
    assert_has(context(&sandbox.session("third").start()), "1 signal");
}

#[test]
fn the_first_session_of_the_day_hears_of_what_was_spooled() {
    let sandbox = Sandbox::alone();
    sandbox.configure("trigger.pending_signals = 1");
    sandbox.session("earlier").say("不对，这里用 pnpm");
    sandbox.cli(&["daemon", "start"]).ok();
    sandbox.cli(&["daemon", "stop"]).ok();
    assert_has(sandbox.session("next").start().to_string(), "不对，这里用 pnpm");
}

#[test]
fn a_snooze_silences_the_trigger_and_the_nudge() {
    let sandbox = with_corrections(5);
    sandbox.cli(&["snooze"]).ok();
    assert_eq!(sandbox.session("next").start(), Value::Null);
    sandbox.cli(&["snooze", "0"]).ok();
    assert_ne!(sandbox.session("later").start(), Value::Null);
    let sandbox = Sandbox::new();
    sandbox.cli(&["snooze"]).ok();
    assert_eq!(sandbox.session("a").say("no, use pnpm here"), Value::Null);
}

#[test]
fn what_nobody_stated_informs_but_is_never_pending() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    for _ in 0..3 {
        session.failed("make docs", "no rule to make target");
        session.edited("cart.py", "a", "b");
        session.send("Interrupt", json!({"reason": "stop"}));
    }
    assert_eq!(sandbox.status()["pending_signals"], 0);
    let brief = sandbox.cli(&["brief"]).ok();
    for seen in
        ["`make docs` failed 3 times", "cart.py was edited 3 times", "`make docs` ran 3 times", "interrupted"]
    {
        assert_has(&brief, seen);
    }
    (0..4).for_each(|number| assert_eq!(sandbox.session(&number.to_string()).start(), Value::Null));
}

#[test]
fn a_correction_asks_claude_to_fix_first_and_then_propose() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    assert_eq!(session.say("Add dayjs"), Value::Null);
    let answer = session.say("no, use pnpm here");
    assert_has(context(&answer), "Fix the work first");
    assert_has(context(&answer), sandbox.list("signals")[0]["id"].as_str().unwrap());
    assert_eq!(answer["systemMessage"], Value::Null);
    assert_eq!(sandbox.session("b").unattended().say("no, use tabs"), Value::Null);
}

#[test]
fn only_what_is_meant_beyond_the_task_gets_a_note_in_mid_work() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("a");
    for words in ["no, use the other file", "that's wrong, the total is off", "you missed the null case"] {
        session.reply("I have changed the cart.");
        assert_eq!(session.say(words), Value::Null, "{words}");
    }
    assert_eq!(sandbox.quotes("correction").len(), 3, "they are kept for the pass");
    for words in ["Never push to main.", "不对，这里用 pnpm"] {
        assert_has(context(&session.say(words)), "Fix the work first");
    }
    assert_eq!(session.say("Add this learning to AGENTS.md"), Value::Null, "their request wins");
}

#[test]
fn finishing_a_page_settles_it_but_not_what_came_meanwhile() {
    let sandbox = with_corrections(2);
    let mut reader = reader::Reader::of(&sandbox);
    let page = reader.step("page");
    sandbox.correct("no, use sqlite here");
    reader.link(&page, json!([]));
    assert_eq!(sandbox.quotes("correction"), ["no, use sqlite here"]);
    assert_eq!(tree(&sandbox.project), []);
}

#[test]
fn a_breach_asks_for_one_pass_and_no_more() {
    let sandbox = Sandbox::new();
    sandbox.teach("pnpm", "breach: {command: npm install}", "Use pnpm.");
    sandbox.session("a").attempt("npm install");
    assert_eq!(sandbox.status()["pending_signals"], 1);
    let mut reader = reader::Reader::of(&sandbox);
    reader.step("plan");
    assert_has(reader.step("results"), "Claude broke the rule project/pnpm");
    assert_eq!(sandbox.status()["pending_signals"], 0);
}

#[test]
fn the_demo_prints_what_the_readmes_show_and_leaves_nothing() {
    let sandbox = Sandbox::alone();
    let output = sandbox.cli(&["demo"]).ok();
    for readme in [include_str!("../../README.md"), include_str!("../../README.zh.md")] {
        let examples = readme.split("```").skip(1).step_by(2).filter(|block| block.starts_with('\n'));
        let lines: Vec<&str> = examples.flat_map(str::lines).collect();
        assert!(lines.len() > 10, "{lines:?}");
        lines.iter().for_each(|line| assert_has(&output, line.split("last on").next().unwrap()));
    }
    assert_eq!(tree(&sandbox.root), []);
}
