//! `cargo bench`: what hooks cost, as ratios to `/bin/true` in the same run, and what the daemon holds.
//! `cargo bench -- PART` runs one part. `docs/benchmarks.md` has the method and the figures.

mod analysis;
mod checking;
mod guards;
mod history;
mod rig;
mod scaling;
mod year;

use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;

use rig::{Hook, Rig, Route, timed};

const ROUNDS: usize = 400;
/// Long enough for deferred work to end, for the caches to go, and for spare threads to leave.
const SETTLING: Duration = Duration::from_secs(40);
const REST: Duration = Duration::from_secs(10);

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

fn main() {
    let release = rig::unpack_release();
    let wanted =
        |part: &str| std::env::args().skip(1).filter(|word| word != "--bench").all(|word| word == part);
    if wanted("hooks") {
        plumbing(release.path());
    }
    if wanted("lessons") {
        let rigs = [10_000, 10_000].map(|events| Rig::holding(release.path(), events));
        rigs[1].fill_library(200, 1_000);
        hooks(&rigs, ["Skills and lessons", "none", "200, 1,000"]);
        println!("With those in use: {}", memory_at_rest(rigs[1].pid()));
    }
    if wanted("moments") {
        let rigs = [10_000, 10_000].map(|events| Rig::holding(release.path(), events));
        rigs[1].add_moments(50);
        hooks(&rigs, ["Rules with a moment", "none", "50"]);
    }
    if wanted("guards") {
        guards::run(release.path());
    }
    if wanted("scaling") {
        scaling::run(release.path());
    }
    if wanted("year") {
        year::run(release.path());
    }
    if wanted("worktrees") {
        guards::many_worktrees(release.path());
    }
    if wanted("analysis") {
        analysis::run(release.path());
    }
    if wanted("check") {
        checking::run(release.path());
    }
    if wanted("history") {
        history::ranker(release.path());
        history::import(release.path());
    }
}

fn plumbing(release: &std::path::Path) {
    let rigs = [10_000, 1_000_000].map(|events| Rig::holding(release, events));
    hooks(&rigs, ["Events stored", "10,000", "1,000,000"]);
    at_rest(&rigs[1]);
    faults(&rigs[0]);
    let fresh = Rig::holding(release, 0);
    (0..250).for_each(|turn| fresh.play_turn(&format!("session-{}", turn / 10)));
    println!("Database: {} bytes an event", fresh.bytes_an_event());
}

/// Cases take turns, so that a slow moment of the machine falls on all of them alike.
fn hooks(rigs: &[Rig; 2], [heading, small, large]: [&str; 3]) {
    let cases = [
        ("Capture, native shim", Hook::Capture, Route::Native),
        ("Capture, the command in hooks.json", Hook::Capture, Route::Launcher),
        ("Prompt, the command in hooks.json", Hook::Prompt, Route::Launcher),
        ("An edit, the command in hooks.json", Hook::Edit, Route::Launcher),
        ("Stop, the command in hooks.json", Hook::Stop, Route::Launcher),
        ("PreToolUse, the command in hooks.json", Hook::PreToolUse, Route::Launcher),
        ("SessionStart, the command in hooks.json", Hook::SessionStart, Route::Launcher),
    ];
    let (mut baseline, mut times) = (Vec::new(), cases.map(|_| [Vec::new(), Vec::new()]));
    for round in 0..ROUNDS {
        for ((_, hook, route), times) in cases.iter().zip(&mut times) {
            for (rig, times) in rigs.iter().zip(times) {
                baseline.push(timed(rig.command("/usr/bin/true"), "").0);
                times.push(rig.time(*hook, *route, &format!("timed-{}", round / 40)));
            }
        }
    }
    let baseline = median(baseline);
    println!("/bin/true: {:.2} ms\n{:<42}{:>8}{:>11}{:>8}", baseline * 1e3, heading, small, large, "growth");
    for ((name, ..), times) in cases.iter().zip(times) {
        let [small, large] = times.map(|times| median(times) / baseline);
        println!("{name:<42}{small:>7.2}×{large:>10.2}×{:>7.2}×", large / small);
    }
}

fn resident_mib(pid: u32) -> f64 {
    let output = Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().unwrap() / 1024.0
}

/// From `/proc/PID/status`, so on Linux only.
fn status_mib(pid: u32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(status.split(field).nth(1)?.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}

fn memory_at_rest(pid: u32) -> String {
    sleep(SETTLING);
    let own =
        status_mib(pid, "RssAnon:").map(|own| format!(", of which {own} MiB is not the program's file"));
    format!("{:.1} MiB{}", resident_mib(pid), own.unwrap_or_default())
}

/// How often any of the process's threads has been given a core. Linux only.
fn wake_ups(pid: u32) -> Option<u64> {
    let of_thread = |thread: std::fs::DirEntry| {
        let counts = std::fs::read_to_string(thread.path().join("status")).unwrap_or_default();
        let switches = counts.lines().filter(|line| line.contains("ctxt_switches"));
        switches.filter_map(|line| line.split_whitespace().last()?.parse::<u64>().ok()).sum::<u64>()
    };
    Some(std::fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten().map(of_thread).sum())
}

fn at_rest(rig: &Rig) {
    let pid = rig.pid();
    let memory = memory_at_rest(pid);
    let before = wake_ups(pid);
    sleep(REST);
    let woken =
        wake_ups(pid).zip(before).map_or("unknown".into(), |(after, before)| (after - before).to_string());
    println!("At rest with 1,000,000 events: {memory}; wake-ups in {REST:?}: {woken}");
}

fn faults(rig: &Rig) {
    let pid = rig.pid();
    let before = resident_mib(pid);
    let huge = "x".repeat(50 << 20);
    let slowest = (0..10).map(|_| timed(rig.command(&rig.shim), &huge).0).max().unwrap();
    println!(
        "Ten inputs of 50 MB: slowest hook {slowest:.0?}, daemon from {before:.1} to {:.1} MiB",
        resident_mib(pid)
    );

    let send = |signal| {
        rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal).unwrap()
    };
    send(Signal::STOP);
    let slowest = (0..20).map(|_| rig.time(Hook::Capture, Route::Launcher, "frozen")).max().unwrap();
    send(Signal::CONT);
    println!("Daemon frozen: slowest of 20 hooks {slowest:.0?}");
}
