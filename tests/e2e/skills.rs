//! The skill check, and what `skill-evo skills` knows.

use serde_json::json;

use crate::support::lessons::told;
use crate::support::*;

const REQUEST: &str = "cut a release and publish the changelog";

fn with_skills() -> Sandbox {
    let sandbox = Sandbox::cold();
    for (name, description) in [
        ("release", "Use when cutting a release or publishing the changelog."),
        ("migrate", "Use when changing the database schema."),
    ] {
        let text = format!("---\nname: {name}\ndescription: {description}\n---\nSteps.\n");
        sandbox.write(format!(".claude/skills/{name}/SKILL.md"), text);
    }
    // A hook does not wait long for a new checkout's skills, but a command does.
    sandbox.lessons();
    sandbox
}

#[test]
fn a_fitting_skill_is_named_once_and_all_else_is_silent() {
    let sandbox = with_skills();
    let session = sandbox.session("one");
    for prompt in ["proceed", "继续", "why is the button blue?"] {
        assert_eq!(told(session.say(prompt)), "");
    }
    let answer = session.say(REQUEST);
    assert_has(answer["systemMessage"].to_string(), "skills --check always");
    assert_has(told(answer), "the skill release may fit");
    assert_eq!(told(session.say(REQUEST)), "");

    sandbox.cli(&["skills", "--check", "always"]).ok();
    assert_has(told(session.say("proceed")), "names the task and the skill");
    sandbox.cli(&["skills", "--check", "off"]).ok();
    assert_eq!(told(sandbox.session("two").say(REQUEST)), "");
}

#[test]
fn a_fitting_prompt_without_a_use_is_a_missed_trigger() {
    let sandbox = with_skills();
    let (missing, using) = (sandbox.session("one"), sandbox.session("two"));
    missing.say(REQUEST);
    missing.reply("Done.");
    using.say(REQUEST);
    using.used("Skill", json!({"skill": "release"}), json!({"success": true}));
    using.reply("Done.");
    eventually("the miss", || sandbox.list("skills")[0]["missed_triggers"] == 1);
    let rows = sandbox.list("skills");
    assert_eq!([&rows[0]["uses"], &rows[1]["uses"]], [1, 0]);
    assert_has(sandbox.cli(&["skills"]).ok(), "1 of 2 never fired");

    let edits =
        json!([{"path": ".claude/skills/release/SKILL.md", "old": "Use when", "new": "Use whenever"}]);
    let evidence = &rows[0]["missed"][0][0];
    sandbox.accept_draft(
        json!({"title": "Trigger", "evidence": [evidence], "edits": edits, "reflection": "never_loaded"}),
    );
    assert_eq!(sandbox.lessons(), [] as [serde_json::Value; 0]);
}

#[test]
fn a_skill_whose_hints_are_passed_over_gets_none_until_it_is_used() {
    let sandbox = with_skills();
    let is_hinted = || told(sandbox.session(&fresh_id()).say(REQUEST)).contains("release may fit");
    assert_eq!([(); 4].map(|()| is_hinted()), [true, true, true, false]);
    sandbox.session("using").used("Skill", json!({"skill": "release"}), json!({}));
    assert!(is_hinted());
}
