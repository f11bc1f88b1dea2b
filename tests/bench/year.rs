//! The CPU time of each command and page with a year of a heavy user: 30 projects, and in one of them 750 sessions and 200 rules.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::rig::Rig;
use crate::scaling::cpu_of;

const COMMANDS: &str = "status, rules, lessons, trials, signals, inbox, log, brief, report, analyze, skills, check, scan, \
    search cart, why lesson-3, try lesson-3, try chore-3";
const PAGES: &str = "overview inbox rules skills trials patterns history";

pub fn run(release: &Path) {
    let mut rig = Rig::holding(release, 150_000);
    rig.fill_library(20, 160);
    rig.add_moments(40);
    let main = rig.project.clone();
    let others: Vec<_> = (1..30).map(|_| tempfile::tempdir().unwrap()).collect();
    for (number, folder) in others.iter().enumerate() {
        rig.project = folder.path().into();
        (0..10).for_each(|session| rig.play_turn(&format!("other-{number}-{session}")));
    }
    rig.project = main;
    rig.cli(&["analyze"]);
    rig.cli(&["dashboard", "--no-open"]);
    std::thread::sleep(Duration::from_secs(5));

    for command in COMMANDS.split(", ") {
        let run = || rig.program().args(command.split(' ')).stdout(Stdio::null()).status().unwrap().code();
        println!("{command:<16}{:.2} s", cpu_of(&rig, || assert!(run() <= Some(1))));
    }
    let url = rig.status()["daemon"]["url"].as_str().unwrap().to_owned();
    let token = fs::read_to_string(rig.home.path().join(".skill-evo/token")).unwrap();
    for page in PAGES.split(' ') {
        let address = format!("{url}/dashboard/{page}?token={token}&project={}", rig.project.display());
        let open = || ureq::get(&address).config().proxy(None).build().call().unwrap();
        println!("/{page:<15}{:.2} s", cpu_of(&rig, || drop(open())));
    }
}
