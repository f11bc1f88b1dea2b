//! A daemon from the release archive, on a scratch data folder with a made-up history.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Clone, Copy)]
pub enum Hook {
    Capture,
    Prompt,
    Edit,
    Stop,
    PreToolUse,
    SessionStart,
}

#[derive(Clone, Copy)]
pub enum Route {
    /// The command in `hooks.json`.
    Launcher,
    Native,
}

/// `SKILL_EVO_BENCH_ARCHIVE` names an archive to measure in place of this checkout's.
pub fn unpack_release() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let archive = std::env::var("SKILL_EVO_BENCH_ARCHIVE").unwrap_or_else(|_| {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/release-archive");
        let printed =
            Command::new(script).arg(folder.path()).stderr(Stdio::inherit()).output().unwrap().stdout;
        String::from_utf8(printed).unwrap()
    });
    let unpacked = Command::new("tar").args(["-xzf", archive.trim(), "-C"]).arg(folder.path()).status();
    assert!(unpacked.unwrap().success());
    folder
}

/// From before the spawn until the process has gone, and what it printed.
pub fn timed(mut command: Command, input: &str) -> (Duration, String) {
    let began = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let took = began.elapsed();
    assert!(output.status.success());
    (took, String::from_utf8(output.stdout).unwrap())
}

pub struct Rig {
    pub home: TempDir,
    /// Where hooks and commands run.
    pub project: PathBuf,
    plugin: PathBuf,
    pub shim: PathBuf,
    serial: Cell<u32>,
}

impl Rig {
    /// One session of 200 events is played through the hook, and the rest are copies of it.
    pub fn holding(release: &Path, events: u32) -> Self {
        let plugin = release.join("skill-evo/plugin");
        let shim = fs::read_dir(plugin.join("native"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path()
            .join("skill-evo-hook");
        let home = tempfile::tempdir().unwrap();
        let rig = Self { project: home.path().into(), home, plugin, shim, serial: Cell::new(0) };
        rig.cli(&["daemon", "start"]);
        if events > 0 {
            (0..10).for_each(|_| rig.play_turn("model"));
            rig.cli(&["status"]);
            rig.cli(&["daemon", "stop"]);
            let copy = include_str!("copy_session.sql").replace(":sessions", &(events / 200).to_string());
            rusqlite::Connection::open(rig.database()).unwrap().execute_batch(&copy).unwrap();
            assert_eq!(rig.status()["events"], events);
        }
        rig
    }

    /// Skills of a usual length, and lessons of each kind in turn: standing, on a path, on a topic, with a breach.
    pub fn fill_library(&self, skills: usize, lessons: usize) {
        self.cli(&["daemon", "stop"]);
        let write = |path: String, text: String| {
            let file = self.project.join(".claude").join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        };
        let words = |seed: usize, count: usize| {
            let vocabulary: Vec<&str> = include_str!("../../LICENSE")
                .split(|c: char| !c.is_ascii_alphabetic())
                .filter(|word| word.len() > 3)
                .collect();
            (0..count)
                .map(|index| vocabulary[(seed * 7_919 + index * index * 31) % vocabulary.len()])
                .collect::<Vec<_>>()
                .join(" ")
        };
        for n in 0..skills {
            write(
                format!("skills/skill-{n}/SKILL.md"),
                format!(
                    "---\nname: skill-{n}\ndescription: Use when {}\n---\n{}\n",
                    words(n, 40),
                    words(n + 1, 600)
                ),
            );
        }
        for n in 0..lessons {
            let keys = match n % 4 {
                0 => "when: always".into(),
                1 => format!("when: {{paths: 'src/part{n}/**'}}"),
                2 => format!("when: {{topic: subject{n}}}"),
                _ => format!("breach: {{command: pnpm script{n}}}\nenforce: remind"),
            };
            write(
                format!("evolution/lessons/lesson-{n}.md"),
                format!("---\n{keys}\n---\n{} part{n}.\n", words(n, 12)),
            );
        }
        // `lessons` would measure them, which is the analysis's work.
        assert_eq!(self.cli(&["export", "agents"]).matches(" part").count(), lessons);
    }

    /// Each edit of the benchmark makes a tenth of them due, and each finish is sent back.
    pub fn add_moments(&self, count: usize) {
        let folder = self.project.join(".claude/evolution/lessons");
        fs::create_dir_all(&folder).unwrap();
        for index in 0..count {
            let keys = format!(
                "after: [Edit(src/part{}/**), make deploy{index}]\ndone: make check{index}",
                index % 10
            );
            fs::write(
                folder.join(format!("chore-{index}.md")),
                format!("---\n{keys}\n---\nRun check{index}.\n"),
            )
            .unwrap();
        }
        assert_eq!(self.cli(&["export", "agents"]).matches("Run check").count(), count);
    }

    /// Makes all the events those of one session, each copy later than the last.
    pub fn merge_sessions(&self) {
        let merge = "PRAGMA foreign_keys = ON; UPDATE events SET at = at + session * 10000, session = 1;
            DELETE FROM sessions WHERE id > 1";
        rusqlite::Connection::open(self.database()).unwrap().execute_batch(merge).unwrap();
    }

    /// The copies of the first session begin as if they had been analysed, so that the daemon is at rest.
    pub fn mark_unanalysed(&self) {
        let mark = "UPDATE sessions SET needs_judging = 1, needs_runs = 1";
        rusqlite::Connection::open(self.database()).unwrap().execute_batch(mark).unwrap();
    }

    fn database(&self) -> PathBuf {
        self.home.path().join(".skill-evo/skill-evo.db")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs([("HOME", self.home.path()), ("CLAUDE_PROJECT_DIR", &self.project)]);
        command.envs([("PATH", "/usr/bin:/bin"), ("SKILL_EVO_PORT", "0")]);
        command
    }

    pub fn program(&self) -> Command {
        let mut command = self.command(self.plugin.join("bin/skill-evo"));
        command.current_dir(&self.project);
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> String {
        let mut command = self.program();
        command.args(arguments);
        timed(command, "").1
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.cli(&["status", "--json"])).unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.status()["daemon"]["pid"].as_u64().unwrap() as u32
    }

    pub fn time(&self, hook: Hook, route: Route, session: &str) -> Duration {
        let serial = self.serial.replace(self.serial.get() + 1);
        let command =
            json!({"command": format!("cd web && pnpm vitest run src/cart{serial}.test.ts 2>&1 | tail -20")});
        let mut payload = match hook {
            Hook::Capture => {
                json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": command,
                "tool_response": {"stdout": " ✓ src/cart.test.ts > adds an item to the cart 3ms\n".repeat(20)}})
            }
            Hook::Prompt => json!({"hook_event_name": "UserPromptSubmit",
                "prompt": format!("no, use the cart helper for this, the total on page {serial} is still not rounded")}),
            Hook::Edit => json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_response": {},
                "tool_input": {"file_path": self.project.join(format!("src/part{}/a.ts", serial % 10)), "new_string": "a"}}),
            Hook::Stop => {
                json!({"hook_event_name": "Stop", "last_assistant_message": format!("Step {serial} is done.")})
            }
            Hook::PreToolUse => {
                json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": command})
            }
            Hook::SessionStart => json!({"hook_event_name": "SessionStart", "source": "startup"}),
        };
        payload["session_id"] =
            if let Hook::SessionStart = hook { format!("new-{serial}") } else { session.into() }.into();
        payload["tool_use_id"] = format!("toolu_{serial}").into();
        let command = match route {
            Route::Launcher => {
                let mut shell = self.command("/bin/sh");
                shell
                    .args(["-c", r#"command . "$CLAUDE_PLUGIN_ROOT/libexec/hook"; exit 0"#])
                    .env("CLAUDE_PLUGIN_ROOT", &self.plugin);
                shell
            }
            Route::Native => self.command(&self.shim),
        };
        timed(command, &format!("{payload}\n")).0
    }

    /// A correction and 19 commands, each with more output than is kept.
    pub fn play_turn(&self, session: &str) {
        self.time(Hook::Prompt, Route::Native, session);
        (0..19).for_each(|_| _ = self.time(Hook::Capture, Route::Native, session));
    }

    pub fn bytes_an_event(&self) -> u64 {
        let events = self.status()["events"].as_u64().unwrap();
        self.cli(&["daemon", "stop"]);
        rusqlite::Connection::open(self.database())
            .unwrap()
            .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
            .unwrap();
        fs::metadata(self.database()).unwrap().len() / events
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.cli(&["daemon", "stop"]);
    }
}
