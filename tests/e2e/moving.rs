//! Other tools' data in, and lessons out.

use std::path::Path;

use crate::support::*;

/// Imports twice, accepts all that is offered, and gives the lessons' texts.
fn imported(sandbox: &Sandbox, tool: &str, files: &[(&str, &str)]) -> Vec<String> {
    let place = |path: &str| Path::new(&sandbox.env["HOME"]).join(path.strip_prefix("~/").unwrap_or(path));
    let place = |path: &str| if path.starts_with('~') { place(path) } else { sandbox.project.join(path) };
    files.iter().for_each(|(path, text)| sandbox.write(place(path), text));
    sandbox.cli(&["import", tool]).ok();
    let again = sandbox.json(&["import", tool]);
    assert_eq!([&again["new_lessons"], &again["new_events"]], [0, 0]);
    assert!(files.iter().all(|(path, text)| sandbox.read(place(path)) == *text));
    accept_all(sandbox)
}

fn accept_all(sandbox: &Sandbox) -> Vec<String> {
    for proposal in sandbox.list("inbox") {
        sandbox.cli(&["accept", "--yes", proposal["id"].as_str().unwrap()]).ok();
    }
    let mut texts: Vec<String> =
        sandbox.lessons().iter().map(|it| it["text"].as_str().unwrap().into()).collect();
    texts.sort();
    texts
}

#[test]
fn claude_skill_evo() {
    let sandbox = Sandbox::new();
    let prompts =
        "{\"ts\":\"2026-03-01T10:00:00Z\",\"session_id\":\"a\",\"prompt\":\"no, use pnpm here\"}\n{cut";
    let digest = "# Digest\r\n\r\n## Confirmed Patterns\r\n- Prices are in cents.\r\n\r\n## Pending\r\n- A mere guess.\r\n";
    let files = [
        (".claude/evolution/raw/prompts-a.jsonl", prompts),
        (".claude/evolution/evolution-digest.md", digest),
    ];
    assert_eq!(imported(&sandbox, "claude-skill-evo", &files), ["Prices are in cents."]);
    assert_eq!(sandbox.quotes("correction"), ["no, use pnpm here"]);
}

#[test]
fn claude_skill_flywheel() {
    let sandbox = Sandbox::new();
    let corrections = "# Log\n\n## 2025-01-15 | sample\n- **The correction:** A sample.\n\n---\n\n## 2026-03-01 | mail\n- **The correction:** Keep mail short.\n- **Domain:** writing\n";
    let principles = "# P\n\n## In force\n- 2026-03-02 | domains: [a, b] | Lead with the answer.\n";
    let files = [
        ("~/.claude/.flywheel/corrections.md", corrections),
        ("~/.claude/.flywheel/principles.md", principles),
        ("~/.claude/skill-usage.log", "2026-03-01T10:00:00\tpdf\ts1\n"),
    ];
    assert_eq!(
        imported(&sandbox, "claude-skill-flywheel", &files),
        ["Keep mail short.", "Lead with the answer."]
    );
    assert_eq!(sandbox.lessons().iter().filter(|it| it["principle"] == true).count(), 1);
    assert_eq!(sandbox.events().len(), 1);
}

#[test]
fn learn_eval() {
    let sandbox = Sandbox::new();
    let note = "---\nname: flaky-port\ndescription: Free the port first.\n---\n# Port\n\n## Solution\nRun `make stop`.\n";
    let texts = imported(&sandbox, "learn-eval", &[(".claude/skills/learned/flaky-port.md", note)]);
    assert_eq!(texts, ["Free the port first. Solution: Run `make stop`."]);
    assert_has(lessons::told(sandbox.session("one").say("the port is flaky again")), "make stop");
}

#[test]
fn self_evolver() {
    let files = [
        ("~/self-evolver/memory.md", "\u{feff}# Memory\n- 回答要简短直接\n- (empty)\n"),
        (
            "~/self-evolver/memory-appendix.md",
            "REMINDER: [what to keep in mind]\nREMINDER: Run the linter.\n",
        ),
        ("~/self-evolver/site-patterns/example.org.md", "## Pitfalls\n- It needs a login.\n"),
    ];
    let texts = imported(&Sandbox::new(), "self-evolver", &files);
    assert_eq!(texts, ["Pitfalls - It needs a login.", "Run the linter.", "回答要简短直接"]);
}

#[test]
fn skill_self_evolution() {
    let sandbox = Sandbox::new();
    let run = r#"{"session_id":"s","timestamp":"2026-03-01T10:00:00","skill_name":"pdf","trigger":{"user_request":"make a form"},"user_feedback":{"comments":"no, use A4 paper here"}}"#;
    let sample = r#"{"timestamp":"2026-03-01T10:00:00","skill_name":"ui-ux-pro-max"}"#;
    let files = [
        ("~/.claude/skills/self-evolution/data/executions/2026-03/sess_a.json", run),
        ("~/.claude/skills/self-evolution/data/executions/2026-03/sess_b.json", sample),
    ];
    imported(&sandbox, "skill-self-evolution", &files);
    assert_eq!((sandbox.events().len(), sandbox.quotes("correction").len()), (3, 1));
}

#[test]
fn lessons_go_out_in_four_forms_and_come_back_in_two() {
    let (source, target) = (Sandbox::new(), Sandbox::new());
    source.teach("cents", "when: {domain: billing}", "Keep prices in cents.");
    let [prompt, agents, cursor, corrections] =
        ["prompt", "agents", "cursor", "corrections"].map(|form| source.cli(&["export", form]).ok());
    assert_has(&agents, "- For billing: Keep prices in cents.");
    assert!(cursor.contains("alwaysApply: true") && cursor.ends_with(&agents) && prompt.starts_with(&agents));

    let form = prompt.lines().last().unwrap();
    let reply =
        form.replace("YYYY-MM-DD", "2026-03-01").replace("the rule to follow", "Write dates in full.");
    for (name, text) in [("chat.txt", format!("{prompt}\n{reply}\n")), ("log.md", corrections)] {
        target.write(name, text);
        target.cli(&["import", "corrections", name]).ok();
    }
    assert_eq!(accept_all(&target), ["Keep prices in cents.", "Write dates in full."]);
}
