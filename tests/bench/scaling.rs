//! CPU time for ten times the data, one dimension at a time. Linux only.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use crate::history::write_history;
use crate::rig::Rig;

pub fn run(release: &Path) {
    let import = |sessions: usize, session_bytes: usize| {
        let rig = Rig::holding(release, 0);
        let logs = rig.home.path().join("history");
        write_history(&logs, sessions * session_bytes, session_bytes);
        cpu_seconds(&rig, &[&["import", "claude-code", logs.to_str().unwrap()]])
    };
    report("Import, by sessions", |scale| import(20 * scale, 1_400_000));
    report("Import, by the length of one session", |scale| import(1, 25_000_000 * scale));

    let daily_jobs = |events: usize, lessons: usize, is_one_session: bool| {
        let rig = Rig::holding(release, events as u32);
        rig.fill_library(0, lessons);
        if is_one_session {
            rig.merge_sessions();
        }
        rig.mark_unanalysed();
        cpu_seconds(&rig, &[&["analyze"], &["lessons"], &["report"], &["cleanup"]])
    };
    report("Daily jobs, by events", |scale| daily_jobs(20_000 * scale, 20, false));
    report("Daily jobs, by the length of one session", |scale| daily_jobs(2_000 * scale, 20, true));
    report("Daily jobs, by lessons", |scale| daily_jobs(4_000, 400 * scale, false));

    let read = |command: &str, lines: usize, skills: usize, lessons: usize| {
        let rig = Rig::holding(release, 0);
        rig.fill_library(skills, lessons);
        fs::write(rig.project.join("CLAUDE.md"), instructions(lines)).unwrap();
        cpu_seconds(&rig, &[&[command, "--json"][..]; 3])
    };
    report("Check, by lines", |scale| read("check", 1_000 * scale, 0, 0));
    report("Check, by skills", |scale| read("check", 0, 100 * scale, 0));
    report("Check, by lessons", |scale| read("check", 0, 0, 400 * scale));
    report("Lessons, by files", |scale| read("lessons", 0, 0, 400 * scale));
    report("Rules, by lines", |scale| read("rules", 1_000 * scale, 0, 0));
}

fn report(name: &str, seconds_at: impl Fn(usize) -> f64) {
    let [small, large] = [1, 10].map(seconds_at);
    println!("{name:<44}{:>6.1}× ({small:.2} s to {large:.2} s)", large / small);
}

fn instructions(lines: usize) -> String {
    let line = |number: usize| match number % 4 {
        0 => format!("- Always keep `src/part{number}/index.ts` in step with the schema.\n"),
        1 => format!("- Run `make task{number}` before you commit part {number}.\n"),
        2 => format!("- See [the notes](docs/notes{number}.md), and TODO fill this in.\n"),
        _ => format!("- Never use tabs in module{}.\n", number / 8),
    };
    (0..lines).map(line).collect()
}

fn cpu_seconds(rig: &Rig, commands: &[&[&str]]) -> f64 {
    cpu_of(rig, || {
        for arguments in commands {
            assert!(rig.program().args(*arguments).stdout(Stdio::null()).status().unwrap().code() <= Some(1));
        }
    })
}

/// Seconds that the daemon, its checks and the programs which `work` runs have spent.
pub fn cpu_of(rig: &Rig, work: impl FnOnce()) -> f64 {
    let daemon = rig.pid().to_string();
    let spent = || ticks(&daemon, 0..4) + ticks("self", 2..4);
    let before = spent();
    work();
    (spent() - before) / 100.0
}

/// The sum of some of utime, stime, cutime and cstime, which proc(5) counts in hundredths of a second.
fn ticks(process: &str, fields: std::ops::Range<usize>) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let times = stat.rsplit(") ").next().unwrap().split(' ').skip(11 + fields.start).take(fields.len());
    times.map(|field| field.parse::<f64>().unwrap()).sum()
}
