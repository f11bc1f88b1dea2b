//! Eight made-up weeks in the shop, which fill every page of the dashboard.

use std::fs::File;
use std::io::stdin;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use evo_workspace::clock;
use serde_json::json;

use super::session::Session;
use super::{FILES, Stage};
use crate::cli::arguments::Browser;
use crate::cli::terminal::say;
use crate::ops::link::Group;

const DAYS: u32 = 55;
const SESSIONS_A_DAY: u32 = 3;
/// So many days ago, a file's name, its keys and its rule.
const LESSONS: [(u32, &str, &str, &str); 4] = [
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
    (
        30,
        "add-tests",
        "home: CLAUDE.md\nafter: Edit(src/**)\ndone: Edit(tests/**)",
        "Add or update the tests that a change needs.",
    ),
];
/// What the user keeps saying, and the rule that Claude would link it to.
const REPEATS: [(&str, &str); 2] = [("the tests for", "add-tests"), ("use pnpm", "use-pnpm")];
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
    let client = &stage.client;
    SKILLS.into_iter().try_for_each(|(path, text)| stage.write(path, text))?;
    for days_ago in (1..=DAYS).rev() {
        LESSONS
            .into_iter()
            .filter(|lesson| lesson.0 == days_ago)
            .try_for_each(|lesson| learn(stage, lesson))?;
        for index in 0..SESSIONS_A_DAY {
            Session::new(
                client,
                &format!("day-{days_ago}-{index}"),
                clock::now().minus_days(days_ago).0 + i64::from(index) * 600_000,
            )
            .play(days_ago)?;
        }
    }
    decide(stage)?;
    // Too few to end the trial, whichever side each falls on.
    (0..8).try_for_each(|index| Session::new(client, &format!("today-{index}"), clock::now().0).play(0))?;
    stage.read_prompts(
        &REPEATS.map(|(words, rule)| (words, Group { repeats: Some(rule.into()), ..Group::default() })),
    )?;
    stage.cli(&["analyze"], "")?;
    crate::cli::views::dashboard(client, browser)?;
    say("Press Enter to end the demo.")?;
    Ok(stdin().read_line(&mut String::new()).map(drop)?)
}

fn learn(stage: &Stage, (days_ago, name, keys, rule): (u32, &str, &str, &str)) -> Result<()> {
    let path = format!(".claude/evolution/lessons/{name}.md");
    // The daemon must not see the file before it has its date.
    stage.write("lesson", &format!("---\n{keys}\n---\n{rule}\n"))?;
    File::open(stage.client.folder.join("lesson"))?
        .set_modified(SystemTime::now() - Duration::from_secs(u64::from(days_ago) * 86_400 + 60))?;
    std::fs::create_dir_all(stage.client.folder.join(".claude/evolution/lessons"))?;
    std::fs::rename(stage.client.folder.join("lesson"), stage.client.folder.join(path))?;
    if keys.contains("home:") {
        stage.write(
            FILES[0].0,
            &format!("{}- {rule}\n", std::fs::read_to_string(stage.client.folder.join(FILES[0].0))?),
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

impl Session<'_> {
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
        self.reads("src/layout.ts")?;
        self.edits(&format!("src/pages/{page}.ts"))?;
        if !self.told.contains("now due") && self.chance("tests", 45) {
            self.runs(&[])?;
            self.says(&format!("add the tests for the {page} page too"))?;
        }
        if self.told.contains("now due") || self.chance("tests", 45) {
            self.edits(&format!("tests/{page}.test.ts"))?;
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
}
