//! A made-up history, played through the real hook and daemon in a scratch project.

mod chore;
mod session;
mod weeks;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use evo_core::text::pattern;
use serde_json::Value;
use skill_evo_hook::home::Home;

use super::arguments::Browser;
use crate::ops::client::Client;
use crate::ops::link::{Group, LinkRemarks};
use crate::ops::pass::{Pass, Step};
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

/// With a browser, the history is long and ends in the dashboard.
pub fn run(dashboard: Option<Browser>) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("skill-evo-demo-").tempdir()?;
    let home = Home::at(scratch.path().join(".skill-evo"));
    let client = Client { home, folder: scratch.path().join("shop"), tool_use_id: None };
    let stage = Stage { home: scratch.path().into(), client };
    FILES.into_iter().try_for_each(|(path, text)| stage.write(path, text))?;
    // Should the demo be interrupted, its daemon does not stay for a day.
    stage.write("../.skill-evo/config.toml", "[daemon]\nidle_hours = 0.5\n")?;
    stage.cli(&["daemon", "start"], "")?;
    let played = dashboard.map_or_else(|| chore::show(&stage), |browser| weeks::show(&stage, browser));
    stage.cli(&["daemon", "stop"], "")?;
    played
}

struct Stage {
    home: PathBuf,
    client: Client,
}

impl Stage {
    fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.client.folder.join(path);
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

    /// Stands in for the agent that reads the prompts: those with a group's words are linked as it says.
    fn read_prompts(&self, groups: &[(&str, Group)]) -> Result<()> {
        loop {
            let text = self.client.call(Pass::of(Step::Page))?;
            let Some(page) = pattern!(r#"That was page "(\w+)""#).captures(&text).map(|it| it[1].to_owned())
            else {
                return Ok(());
            };
            let filled = |(words, group): &(&str, Group)| {
                let lines = text.lines().filter(|line| line.contains(words));
                let ids = lines.filter_map(|line| pattern!(r"\Au[0-9]+").find(line));
                Group { ids: ids.map(|it| it.as_str().into()).collect(), ..group.clone() }
            };
            let groups = groups.iter().map(filled).filter(|it| !it.ids.is_empty()).collect();
            self.client.call(LinkRemarks { groups, page: Some(page), ..LinkRemarks::default() })?;
        }
    }

    fn cli(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut child = Command::new(env::current_exe()?)
            .args(arguments)
            .current_dir(&self.client.folder)
            .env_clear()
            .envs([("HOME", self.home.as_os_str()), ("SKILL_EVO_PORT", "0".as_ref())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        child.stdin.take().context("no pipe to the child")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "the demo stopped at `skill-evo {}`", arguments.join(" "));
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }
}
