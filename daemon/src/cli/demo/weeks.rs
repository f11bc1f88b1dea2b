//! Eight made-up weeks in the shop, sent to its daemon as hooks with their dates.

use std::fs::File;
use std::io::stdin;
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};
use evo_workspace::clock;
use serde_json::{Value, json};
use skill_evo_hook::frame::Frame;
use skill_evo_hook::home::Home;
use skill_evo_hook::wire::Tag;

use super::{FILES, Stage};
use crate::cli::arguments::Browser;
use crate::cli::terminal::say;
use crate::ops::client::{self, Client};

const DAYS: u32 = 55;
const SESSIONS_A_DAY: u32 = 3;
/// So many days ago, a file's name, its keys and its rule.
const LESSONS: [(u32, &str, &str, &str); 3] = [
    (
        22,
        "use-pnpm",
        "home: CLAUDE.md\nbreach: {command: npm install}\ninstead: {command: pnpm add}",
        "Install with `pnpm add`, not npm.",
    ),
    (
        12,
        "lint-first",
        "home: CLAUDE.md\nbreach: {command: git commit, requires: pnpm lint}",
        "Run `pnpm lint` before committing.",
    ),
    (12, "migrations", "when: {paths: 'migrations/**'}", "Never edit a migration that has been released."),
];
const SKILLS: [(&str, &str); 2] = [
    (
        ".claude/skills/new-page/SKILL.md",
        "---\nname: new-page\ndescription: Use when making a new screen.\n---\n\nCopy the layout, then run `pnpm run test:pages`.\n",
    ),
    (
        ".claude/skills/release/SKILL.md",
        "---\nname: release\ndescription: Use when publishing a version.\n---\n\nTag it, then push the tag.\n",
    ),
];
const PAGES: [&str; 5] = ["cart", "orders", "search", "account", "checkout"];

pub fn show(stage: &Stage, browser: Browser) -> Result<()> {
    say("Playing eight made-up weeks in a scratch project. Nothing of yours is read or changed.")?;
    let client = Client {
        home: Home::at(stage.home.join(".skill-evo")),
        folder: stage.project.clone(),
        tool_use_id: None,
    };
    SKILLS.into_iter().try_for_each(|(path, text)| stage.write(path, text))?;
    for days_ago in (1..=DAYS).rev() {
        LESSONS
            .into_iter()
            .filter(|lesson| lesson.0 == days_ago)
            .try_for_each(|lesson| learn(stage, lesson))?;
        for index in 0..SESSIONS_A_DAY {
            Session::new(
                &client,
                &format!("day-{days_ago}-{index}"),
                clock::now().minus_days(days_ago).0 + i64::from(index) * 600_000,
            )
            .play(days_ago)?;
        }
    }
    decide(stage)?;
    // Too few to end the trial, whichever side each falls on.
    (0..8).try_for_each(|index| Session::new(&client, &format!("today-{index}"), clock::now().0).play(0))?;
    stage.cli(&["analyze"], "")?;
    crate::cli::views::dashboard(&client, browser)?;
    say("Press Enter to end the demo.")?;
    Ok(stdin().read_line(&mut String::new()).map(drop)?)
}

fn learn(stage: &Stage, (days_ago, name, keys, rule): (u32, &str, &str, &str)) -> Result<()> {
    let path = format!(".claude/evolution/lessons/{name}.md");
    // The daemon must not see the file before it has its date.
    stage.write("lesson", &format!("---\n{keys}\n---\n{rule}\n"))?;
    File::open(stage.project.join("lesson"))?
        .set_modified(SystemTime::now() - Duration::from_secs(u64::from(days_ago) * 86_400 + 60))?;
    std::fs::create_dir_all(stage.project.join(".claude/evolution/lessons"))?;
    std::fs::rename(stage.project.join("lesson"), stage.project.join(path))?;
    if keys.contains("home:") {
        stage.write(
            FILES[0].0,
            &format!("{}- {rule}\n", std::fs::read_to_string(stage.project.join(FILES[0].0))?),
        )?;
    }
    Ok(())
}

/// One change is made, one is put on trial, and one is left for the user.
fn decide(stage: &Stage) -> Result<()> {
    let in_skill = json!({"title": "Add packages with pnpm in the skill too", "edits": [{"path": FILES[1].0, "old": "`npm install NAME`.", "new": "`pnpm add NAME`."}]});
    let tests = json!({"title": "Run the tests once", "text": "Run tests with `vitest run`; plain vitest waits for changes.", "breach": {"command": "vitest", "except": "vitest run"}, "instead": {"command": "vitest run"}});
    let dates = json!({"title": "Format dates with dayjs", "edits": [{"path": FILES[0].0, "old": "in cents.", "new": "in cents.\n- Format dates with dayjs, not by hand."}]});
    stage.cli(&["accept", "--yes", &stage.propose("dayjs", dates)?], "")?;
    stage.cli(&["accept", "--yes", "--trial", &stage.propose("vitest run", tests)?], "")?;
    stage.propose("use pnpm", in_skill).map(drop)
}

struct Session<'a> {
    client: &'a Client,
    name: String,
    clock: i64,
    /// Everything that hooks have told Claude.
    told: String,
}

impl<'a> Session<'a> {
    fn new(client: &'a Client, name: &str, clock: i64) -> Self {
        Self { client, name: name.into(), clock, told: String::new() }
    }

    /// The same in every run of the demo.
    fn chance(&self, of: &str, percent: u8) -> bool {
        evo_core::text::digest(&[&self.name, of])[0] % 100 < percent
    }

    fn play(&mut self, days_ago: u32) -> Result<()> {
        let page = PAGES[usize::from(evo_core::text::digest(&[&self.name])[0]) % PAGES.len()];
        self.send("SessionStart", json!({"source": "startup"}))?;
        self.says(&format!("Add a package for the {page}"))?;
        self.uses("Skill", json!({"skill": "add-dependency"}))?;
        if self.chance("npm", if days_ago > LESSONS[0].0 { 60 } else { 6 }) {
            self.runs(&["npm install zod"])?;
            self.says("no, use pnpm here")?;
        }
        self.runs(&["pnpm add zod"])?;

        self.says(&format!("Now the {page} page"))?;
        self.uses("Skill", json!({"skill": "new-page"}))?;
        self.uses("Read", json!({"file_path": self.client.folder.join("src/layout.ts")}))?;
        for _ in ["a", "b", "c"].iter().filter(|edit| self.chance(edit, 50)).collect::<Vec<_>>() {
            self.uses("Edit", json!({"file_path": self.client.folder.join(format!("src/pages/{page}.ts")), "new_string": "render()"}))?;
        }
        let watches = self.chance("watch", if self.told.contains("vitest run") { 10 } else { 50 });
        self.runs(&[if watches { "vitest" } else { "vitest run" }])?;
        if watches && self.chance("complaint", 30) {
            self.says("no, use vitest run, or it never ends")?;
        } else if self.chance("dates", 6) {
            self.says("no, format dates with dayjs")?;
        }

        self.says("Commit it")?;
        let lints = self.chance("lint", if days_ago > LESSONS[1].0 { 65 } else { 80 });
        self.runs(&["pnpm lint", "git commit -m page", "git push"][usize::from(!lints)..])?;
        if self.chance("reset", 15) {
            self.says("Reset the data")?;
            self.uses("Bash", json!({"command": "docker compose down"}))?;
            self.send("PostToolUseFailure", json!({"tool_name": "Bash", "tool_input": {"command": "prisma migrate dev"}, "error": "Exit code 1\nThe database cannot be reached"}))?;
            self.runs(&[])?;
        }
        Ok(())
    }

    fn says(&mut self, prompt: &str) -> Result<()> {
        self.send("UserPromptSubmit", json!({"prompt": prompt}))
    }

    fn uses(&mut self, tool: &str, input: Value) -> Result<()> {
        self.send("PostToolUse", json!({"tool_name": tool, "tool_input": input, "tool_response": {}}))
    }

    /// Runs the commands, and ends the turn.
    fn runs(&mut self, commands: &[&str]) -> Result<()> {
        commands.iter().try_for_each(|command| self.uses("Bash", json!({"command": command})))?;
        self.send("Stop", json!({"last_assistant_message": "Done."}))
    }

    fn send(&mut self, event: &str, mut payload: Value) -> Result<()> {
        (payload["hook_event_name"], payload["session_id"]) = (event.into(), self.name.as_str().into());
        // Today's sessions keep to the real clock, by which their trial began.
        self.clock += if clock::now().0 - self.clock > 3_600_000 {
            1_000
        } else {
            (clock::now().0 - self.clock).max(1)
        };
        let frame = Frame {
            clock: Some(self.clock),
            project_dir: Some(self.client.folder.clone()),
            attended: Some(true),
            ..Frame::new(payload.to_string().into())
        };
        let answer =
            client::send(&self.client.home, Tag::Hook, &frame.encode(), Duration::from_secs(30))?.outcome;
        self.told += &String::from_utf8_lossy(&answer.map_err(|refusal| anyhow!(refusal))?);
        Ok(())
    }
}
