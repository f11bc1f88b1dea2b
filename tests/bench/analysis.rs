//! The first analysis of a history, which reads every event, and what it does to hooks meanwhile.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use crate::rig::{Hook, Rig, Route};
use crate::{median, resident_mib};

pub fn run(release: &Path) {
    let [small, large] = [100_000, 1_000_000].map(|events| measure(release, events));
    println!("Ten times the events take {:.1} times as long", large / small);
}

fn measure(release: &Path, events: u32) -> f64 {
    let rig = Rig::holding(release, events);
    rig.fill_library(0, 20);
    let (pid, hook) = (rig.pid(), || rig.time(Hook::Capture, Route::Launcher, "meanwhile"));
    let at_rest = median((0..400).map(|_| hook()).collect());

    rig.mark_unanalysed();
    let began = Instant::now();
    let mut analysis = rig.program().args(["analyze", "--json"]).stdout(Stdio::null()).spawn().unwrap();
    let (mut hooks, mut peak) = (Vec::new(), 0.0_f64);
    while analysis.try_wait().unwrap().is_none() {
        hooks.extend((0..10).map(|_| hook()));
        peak = peak.max(resident_mib(pid));
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    let (took, slowest) = (began.elapsed().as_secs_f64(), *hooks.iter().max().unwrap());
    assert!(analysis.wait().unwrap().success());
    println!(
        "Analysis of {events} events: {took:.1} s, up to {peak:.0} MiB; hooks take {:.2}× their usual time, the slowest {slowest:.0?}",
        median(hooks) / at_rest
    );
    took
}
