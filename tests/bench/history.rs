//! The ranker's time, and import against `jq -c .` on the same files.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;

use crate::rig::Rig;
use crate::scaling::cpu_of;
use crate::{memory_at_rest, status_mib};

const PROMPTS: [&str; 4] = [
    "ok, but shouldn't the cart total be rounded before the tax is added? We do that everywhere else.",
    "现在的颜色有点太暗了，請改回原來的樣式，其他部分不要動",
    "Add a page that lists all orders, with paging and a filter by status. Follow the design of the users page, write tests for the filter, and tell me what you would change in the API.",
    "commit and push",
];

pub fn ranker(release: &Path) {
    let (rig, count) = (Rig::holding(release, 0), 40_000);
    let line = |number: usize| {
        format!("{}\n", json!({"text": format!("{} {number}", PROMPTS[number % 4]), "previous": "Done."}))
    };
    let input = rig.home.path().join("prompts");
    fs::write(&input, (0..count).map(line).collect::<String>()).unwrap();
    let began = Instant::now();
    let mut classify = rig.command(rig.shim.with_file_name("skill-evo"));
    assert!(
        classify
            .arg("classify")
            .stdin(File::open(input).unwrap())
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    println!("Ranker, with redaction and JSON: {:.0?} a prompt", began.elapsed() / count as u32);
}

/// Copies of the recorded sessions, with new ids, in sessions of about `session_bytes`.
pub fn write_history(folder: &Path, bytes: usize, session_bytes: usize) {
    let recorded = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/transcripts");
    let models = fs::read_dir(recorded).unwrap();
    let model: String = models.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let ids = regex::Regex::new(r#""(?:uuid|promptId|sessionId)":"|"(?:toolu|msg)_"#).unwrap();
    let copies = session_bytes.div_ceil(model.len());
    fs::create_dir(folder).unwrap();
    for session in 0..bytes.div_ceil(copies * model.len()) {
        let mut file = BufWriter::new(File::create(folder.join(format!("{session}.jsonl"))).unwrap());
        for copy in 0..copies {
            // Later copies are later in time, as in a real session.
            let text = ids.replace_all(&model, format!("${{0}}{session}-{copy}-"));
            file.write_all(
                text.replace(r#""timestamp":"2026"#, &format!(r#""timestamp":"{}"#, 2000 + copy)).as_bytes(),
            )
            .unwrap();
        }
    }
}

/// `SKILL_EVO_BENCH_LOGS` names one folder of real logs, which are then imported as they are.
pub fn import(release: &Path) {
    let rig = Rig::holding(release, 0);
    let folder = std::env::var_os("SKILL_EVO_BENCH_LOGS").map(PathBuf::from).unwrap_or_else(|| {
        let folder = rig.home.path().join("history");
        write_history(&folder, 100_000_000, 1_400_000);
        folder
    });
    let files = || fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
    let jq = cpu_of(&rig, || {
        let status = Command::new("jq").args(["-c", "."]).args(files()).stdout(Stdio::null()).status();
        assert!(status.expect("jq is needed").success());
    });
    let ours = cpu_of(&rig, || drop(rig.cli(&["import", "claude-code", folder.to_str().unwrap()])));
    let pid = rig.pid();
    println!(
        "Import of {} MB: {:.2}× jq ({jq:.1} s of CPU time), peak {} MiB, then {}",
        files().map(|it| it.metadata().unwrap().len()).sum::<u64>() / 1_000_000,
        ours / jq,
        status_mib(pid, "VmHWM:").unwrap_or_default(),
        memory_at_rest(pid)
    );
}
