//! A made-up history, played through the real hook and daemon in a scratch project.

mod weeks;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::arguments::Browser;
use super::terminal::{say, show_diff};
use crate::ops::propose::Proposed;
use crate::ops::signals::SignalRow;

const FILES: [(&str, &str); 3] = [
    (
        "CLAUDE.md",
        "# Shop\n\n## Conventions\n\n- Prices are integers, in cents.\n- Build with `pnpm run build-web`.\n",
    ),
    (
        ".claude/skills/add-dependency/SKILL.md",
        "---\nname: add-dependency\ndescription: Use when adding a package to the shop.\nversion: 1.0.0\n---\n\n\
         1. Run `npm install NAME`.\n2. Commit the lockfile with the change.\n",
    ),
    (
        "package.json",
        r#"{"name": "shop", "scripts": {"test": "vitest", "build:web": "vite build"}, "devDependencies": {"vitest": "4"}}"#,
    ),
];

/// What the user asked, what Claude then ran, and what the user said to that.
const HISTORY: [[&str; 3]; 3] = [
    ["Add dayjs", "npm install dayjs", "no, use pnpm here"],
    ["Add zod for the cart", "npm install zod", "I told you: pnpm here"],
    ["Ship the cart fix", "git push", "记住：推送前先跑 make check"],
];

/// Stands in for Claude's part: a word of the signals to cite, and the edit that it would word.
fn drafts() -> [(&'static str, Value); 2] {
    let pnpm = json!({"title": "Use pnpm, not npm",
        "edits": [{"path": FILES[1].0, "old": "`npm install NAME`.", "new": "`pnpm add NAME`; this project does not use npm."}],
        "breach": {"command": "npm install"}, "instead": {"command": "pnpm add"}});
    let check = json!({"title": "Run make check before pushing",
        "edits": [{"path": FILES[0].0, "old": "in cents.", "new": "in cents.\n- Run `make check` before pushing."}]});
    [("pnpm", pnpm), ("make check", check)]
}

/// With a browser, the history is long and ends in the dashboard.
pub fn run(dashboard: Option<Browser>) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("skill-evo-demo-").tempdir()?;
    let stage = Stage { home: scratch.path().into(), project: scratch.path().join("shop") };
    FILES.into_iter().try_for_each(|(path, text)| stage.write(path, text))?;
    // Should the demo be interrupted, its daemon does not stay for a day.
    stage.write("../.skill-evo/config.toml", "[daemon]\nidle_hours = 0.5\n")?;
    stage.cli(&["daemon", "start"], "")?;
    let played = dashboard.map_or_else(|| stage.play(), |browser| weeks::show(&stage, browser));
    stage.cli(&["daemon", "stop"], "")?;
    played
}

struct Stage {
    home: PathBuf,
    project: PathBuf,
}

impl Stage {
    fn play(&self) -> Result<()> {
        say("A made-up project, with its own scratch daemon. Nothing of yours is read or changed.\n")?;
        say(format!("`skill-evo check` finds what has gone stale:\n\n{}", self.cli(&["check"], "")?))?;
        say("Then it learns from your sessions:\n")?;
        for (index, [task, command, correction]) in HISTORY.into_iter().enumerate() {
            let session = format!("session-{}", index + 1);
            say(format!("Session {}", index + 1))?;
            let opening =
                self.hook(&session, json!({"hook_event_name": "SessionStart", "source": "startup"}))?;
            if let Some(line) = opening["systemMessage"].as_str() {
                say(format!("  {line}"))?;
            }
            say(format!("  you:    {task}\n  Claude: $ {command}\n  you:    {correction}"))?;
            for payload in [
                json!({"hook_event_name": "UserPromptSubmit", "prompt": task}),
                json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}}),
                json!({"hook_event_name": "Stop", "last_assistant_message": "Done."}),
                json!({"hook_event_name": "UserPromptSubmit", "prompt": correction}),
            ] {
                self.hook(&session, payload)?;
            }
        }

        for (word, draft) in drafts() {
            self.propose(word, draft)?;
        }
        say(
            "\nOn `/skill-evo evolve`, Claude words the edits (here they are scripted). You see each beside your own words:\n",
        )?;
        let inbox = self.cli(&["inbox"], "")?;
        show_diff(&evo_core::text::pattern!(r"No answer came.*\n").replace_all(&inbox, ""))?;
        say(
            "In real use you answer each once, in Claude Code or in `skill-evo inbox`; `skill-evo undo` takes a yes back.\n\
             `skill-evo demo --dashboard` shows the same project eight weeks on.",
        )
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.project.join(path);
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        Ok(fs::write(file, text)?)
    }

    /// Cites the corrections that hold the word, and returns the proposal's id.
    fn propose(&self, word: &str, mut draft: Value) -> Result<String> {
        let signals: Vec<SignalRow> = serde_json::from_str(&self.cli(&["signals", "--json"], "")?)?;
        draft["evidence"] = signals
            .iter()
            .filter(|it| it.pending && it.quote.contains(word))
            .take(3)
            .map(|it| it.id.0.clone())
            .collect();
        Ok(serde_json::from_str::<Proposed>(&self.cli(&["propose", "--json"], &draft.to_string())?)?.id.0)
    }

    fn hook(&self, session: &str, mut payload: Value) -> Result<Value> {
        payload["session_id"] = session.into();
        payload["cwd"] = json!(self.project);
        let answer = self.cli(&["hook"], &payload.to_string())?;
        Ok(serde_json::from_str(&answer).unwrap_or_default())
    }

    fn cli(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut child = Command::new(env::current_exe()?)
            .args(arguments)
            .current_dir(&self.project)
            .env_clear()
            .envs([("HOME", self.home.as_os_str()), ("SKILL_EVO_PORT", "0".as_ref())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        child.stdin.take().context("no pipe to the child")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success() || arguments == ["check"],
            "the demo stopped at `skill-evo {}`",
            arguments.join(" ")
        );
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }
}
