//! Guards missed and hooks' times under each kind of load, and the memory of eight worktrees.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::rig::{Hook, Rig, Route, timed};
use crate::{history, median, resident_mib};

const WORKTREES: usize = 8;
const GUARD: &str = "---\nbreach: {command: npm install}\nenforce: deny\n---\nUse pnpm.\n";

pub fn run(release: &Path) {
    for (skills, lessons) in [(300, 500), (200, 1_000)] {
        worktrees(release, skills, lessons);
    }

    let rig = Rig::holding(release, 200_000);
    rig.fill_library(200, 1_000);
    add_guard(&rig);
    let logs = rig.home.path().join("history");
    history::write_history(&logs, 200_000_000, 1_400_000);
    let loads: [(&str, &[&str]); 3] = [
        ("import", &["import", "claude-code", logs.to_str().unwrap()]),
        ("the daily analysis", &["analyze"]),
        ("forget", &["forget", "phrase", "cart helper", "--yes"]),
    ];
    for (name, arguments) in loads {
        let mut work = rig.program().args(arguments).stdout(Stdio::null()).spawn().unwrap();
        measure(&rig, &format!("During {name}"), || work.try_wait().unwrap().is_none());
        assert!(work.wait().unwrap().success());
    }
    nested_lesson_elsewhere(&rig);
    println!("Counted as unchecked: {}", rig.status()["skipped"]["unchecked_guard"].as_u64().unwrap_or(0));
}

fn add_guard(rig: &Rig) {
    fs::write(rig.project.join(".claude/evolution/lessons/pnpm.md"), GUARD).unwrap();
    let inbox: Vec<Value> = serde_json::from_str(&rig.cli(&["inbox", "--json"])).unwrap();
    let guard = inbox.iter().find(|it| it["title"] == "Let the rule pnpm deny tool calls").unwrap();
    rig.cli(&["accept", "--yes", guard["id"].as_str().unwrap()]);
}

/// Announces a forbidden call in a checkout. Returns the time taken, and whether the call was let through.
fn announce(rig: &Rig, checkout: &Path, number: usize) -> (Duration, bool) {
    let call = json!({"hook_event_name": "PreToolUse", "session_id": checkout, "tool_use_id": format!("t{number}"),
        "tool_name": "Bash", "tool_input": {"command": "npm install"}});
    let mut hook = rig.command(&rig.shim);
    hook.env("CLAUDE_PROJECT_DIR", checkout);
    let (took, answer) = timed(hook, &format!("{call}\n"));
    (took, !answer.contains("\"deny\""))
}

/// Calls hooks at about a hundred a second, for as long as the load goes on.
fn measure(rig: &Rig, load: &str, mut goes_on: impl FnMut() -> bool) {
    let (mut calls, mut missed, mut times, mut baseline) = (0, 0, Vec::new(), Vec::new());
    while goes_on() {
        calls += 1;
        missed += usize::from(announce(rig, &rig.project, calls).1);
        times.extend(
            [Hook::PreToolUse, Hook::Prompt, Hook::SessionStart]
                .map(|hook| rig.time(hook, Route::Launcher, load)),
        );
        baseline.push(timed(rig.command("/usr/bin/true"), "").0);
        std::thread::sleep(Duration::from_millis(30));
    }
    times.sort();
    let p99 = times[times.len() * 99 / 100].as_secs_f64() / median(baseline);
    println!("{load}: {missed} of {calls} guards missed; hooks that answer, p99 {p99:.1}× /bin/true");
}

fn nested_lesson_elsewhere(rig: &Rig) {
    let other = tempfile::tempdir().unwrap();
    let lessons = other.path().join(".claude/evolution/lessons");
    fs::create_dir_all(&lessons).unwrap();
    let (end, mut round) = (Instant::now() + Duration::from_secs(5), 0);
    measure(rig, "Beside a lesson of 25,000 brackets", || {
        round += 1;
        fs::write(lessons.join("deep.md"), format!("---\nwhen: {}\n---\n{round}\n", "[".repeat(25_000)))
            .unwrap();
        announce(rig, other.path(), round);
        Instant::now() < end
    });
}

pub fn many_worktrees(release: &Path) {
    let [twenty, forty] = [20, 40].map(|count| {
        let (rig, checkouts) = with_worktrees(release, count, 20, 200);
        let calls = checkouts.iter().cycle().take(600).enumerate();
        median(calls.map(|(number, checkout)| announce(&rig, checkout, number).0).skip(200).collect())
    });
    println!("A guarded call with 40 worktrees in use, against 20: {:.2}×", forty / twenty);
}

fn with_worktrees(release: &Path, count: usize, skills: usize, lessons: usize) -> (Rig, Vec<PathBuf>) {
    let mut rig = Rig::holding(release, 0);
    rig.project = rig.home.path().join("shop");
    fs::create_dir(&rig.project).unwrap();
    let git = |arguments: &[&str]| {
        let mut git: Command = rig.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(arguments)
            .current_dir(&rig.project);
        timed(git, "");
    };
    git(&["init", "-qb", "main"]);
    rig.fill_library(skills, lessons);
    add_guard(&rig);
    git(&["add", "."]);
    git(&["commit", "-qm", "Lessons"]);
    let checkouts: Vec<PathBuf> =
        (0..count).map(|number| rig.home.path().join(format!("tree{number}"))).collect();
    checkouts.iter().for_each(|folder| git(&["worktree", "add", "-q", folder.to_str().unwrap()]));
    (rig, checkouts)
}

fn worktrees(release: &Path, skills: usize, lessons: usize) {
    let (mut rig, checkouts) = with_worktrees(release, WORKTREES, skills, lessons);
    // No checkout is loaded when the first calls come.
    rig.cli(&["daemon", "stop"]);
    rig.cli(&["daemon", "start"]);
    let calls = checkouts.iter().cycle().take(400).enumerate();
    let missed = calls.filter(|(number, checkout)| announce(&rig, checkout, *number).1).count();
    for checkout in &checkouts {
        rig.project = checkout.clone();
        for hook in [Hook::SessionStart, Hook::Prompt, Hook::Capture] {
            rig.time(hook, Route::Launcher, checkout.to_str().unwrap());
        }
    }
    std::thread::sleep(Duration::from_secs(10));
    println!(
        "{WORKTREES} worktrees with {skills} skills and {lessons} lessons: {missed} of 400 guards missed, {:.1} MiB",
        resident_mib(rig.pid())
    );
}
