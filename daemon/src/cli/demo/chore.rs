//! The whole loop on one screen: the history is read, a plan is approved, a chore gets done, and the record counts it.

use anyhow::{Context, Result};
use evo_core::text::pattern;
use evo_workspace::clock;
use serde_json::{Value, json};

use super::Stage;
use super::session::Session;
use crate::cli::terminal::{say, show_diff};
use crate::ops::link::Group;
use crate::ops::pass::{Pass, Step};
use crate::ops::propose::ProposeAll;

const TESTS: &str = "Add or update the tests that a change needs.";
const CI: &str = "After a push, wait for CI and fix what it finds.";
/// So many days ago: the page that Claude built, and what the user then had to ask.
const HISTORY: [(u32, &str, &str, &str); 3] = [
    (20, "cart", "add tests for it", "check CI"),
    (12, "search", "you forgot the tests again", "is CI green?"),
    (5, "orders", "and the tests?", "wait for CI and fix it"),
];

pub fn show(stage: &Stage) -> Result<()> {
    say(
        "A made-up project, with a scripted Claude and its own scratch daemon. Nothing of yours is read or changed.",
    )?;
    say("\n1. You keep asking for the same chores.\n")?;
    for (days_ago, page, tests, ci) in HISTORY {
        let at = clock::now().minus_days(days_ago);
        let mut session = Session::new(&stage.client, page, at.0);
        build(&mut session, page)?;
        session.says(tests)?;
        session.edits(&format!("tests/{page}.test.ts"))?;
        session.runs(&["git push"])?;
        session.says(ci)?;
        session.runs(&["gh pr checks"])?;
        say(format!("{}  \"{tests}\", \"{ci}\"", at.date()))?;
    }
    say("\n2. `/skill-evo evolve` reads your history, and asks you once.\n")?;
    evolve(stage)?;
    say(
        "\n3. You say yes. In the next session Claude is about to finish without a test, and is sent back.\n",
    )?;
    let mut session = Session::new(&stage.client, "account", clock::now().0);
    build(&mut session, "account")?;
    say(session.last_answer["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .context("the demo's Claude was not sent back")?)?;
    session.edits("tests/account.test.ts")?;
    session.runs(&["git push", "gh pr checks"])?;
    stage.read_prompts(&[])?;
    say(format!("\n4. It does so, and `skill-evo rules` counts it.\n\n{}", stage.cli(&["rules"], "")?))?;
    say("`skill-evo demo --dashboard` shows eight weeks in such a project.")
}

fn build(session: &mut Session, page: &str) -> Result<()> {
    session.send("SessionStart", json!({"source": "startup"}))?;
    session.says(&format!("Build the {page} page"))?;
    session.edits(&format!("src/{page}.ts"))?;
    session.runs(&[])
}

fn evolve(stage: &Stage) -> Result<()> {
    let new = |rule: &str| Group { new: Some(rule.into()), ..Group::default() };
    stage.read_prompts(&[("tests", new(TESTS)), ("CI", new(CI))])?;
    let found = stage.client.call(Pass::of(Step::Results))?;
    let draft = |title: &str, rule: &str, after: &str, done: &str| {
        let line = found.lines().find(|line| line.contains(rule)).unwrap_or_default();
        let candidate = pattern!(r"r-[0-9a-f]+").find(line).map(|it| it.as_str());
        json!({"title": title, "evidence": [candidate], "after": [after], "done": [done],
            "edits": [{"path": "CLAUDE.md", "under": "Conventions", "new": format!("- {rule}")}]})
    };
    let drafts = [
        draft("Add the tests", TESTS, "Edit(src/**)", "Edit(tests/**)"),
        draft("Wait for CI", CI, "git push", "gh pr checks"),
    ];
    let plan = stage
        .client
        .call(ProposeAll { proposals: serde_json::from_value(json!(drafts))?, with: Vec::new() })?;
    let ids: Vec<&str> =
        pattern!(r#""(p-[0-9a-f]+)""#).captures_iter(&plan).map(|it| it.extract::<1>().1[0]).collect();

    let mut session = Session::new(&stage.client, "evolve", clock::now().0);
    let apply = json!({"tool_name": "mcp__plugin_skill-evo_evo__apply", "tool_use_id": "apply", "tool_input": {"ids": ids}});
    session.send("PreToolUse", apply)?;
    let question: &Value = &session.last_answer["hookSpecificOutput"]["permissionDecisionReason"];
    show_diff(question.as_str().context("the demo's plan was not shown")?)?;
    ids.iter().try_for_each(|id| stage.cli(&["accept", "--yes", id], "").map(drop))
}
