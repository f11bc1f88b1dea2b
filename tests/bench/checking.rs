//! `check` against one `git log --name-status`, on a made-up repository. `SKILL_EVO_BENCH_REPOSITORY` names a real one.

use std::fmt::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use crate::rig::{Rig, timed};

/// Each commit edits three of 3,000 files. Every tenth also moves one, and every fiftieth changes a dependency.
fn history(commits: usize) -> String {
    let put = |path: &str, text: &str| format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
    let source = |file: usize, version: usize| {
        (0..40)
            .map(|line| {
                format!("export const v{line} = {};\n", file * line + usize::from(line == 0) * version)
            })
            .collect::<String>()
    };
    let mut paths: Vec<String> =
        (0..3_000).map(|file| format!("src/area{}/part{}/file{file}.ts", file % 30, file % 7)).collect();
    let notes: String = paths
        .iter()
        .step_by(20)
        .map(|path| format!("- `{path}` holds a part. Test it with `npm run test`.\n"))
        .collect();
    let mut stream = String::new();
    for commit in 0..commits {
        let _ = write!(
            stream,
            "commit refs/heads/main\ncommitter Test <test@example.com> {} +0000\ndata 6\nchange\n",
            1_700_000_000 + commit
        );
        let edited: Vec<usize> = if commit == 0 {
            (0..paths.len()).collect()
        } else {
            [7, 13, 31].map(|step| commit * step % paths.len()).into()
        };
        stream.extend(edited.iter().map(|file| put(&paths[*file], &source(*file, commit))));
        if commit == 0 {
            stream += &put("CLAUDE.md", &notes);
            stream.extend(
                (0..10).map(|skill| put(&format!(".claude/skills/s{skill}/SKILL.md"), &notes[..4_000])),
            );
        }
        if commit % 50 == 0 {
            stream += &put(
                "package.json",
                &format!(
                    "{{\"scripts\": {{\"test\": \"x\"}}, \"dependencies\": {{\n\"library\": \"1.{commit}.0\"\n}}}}"
                ),
            );
        }
        if commit % 10 == 9 {
            let (file, new) =
                (commit * 17 % paths.len(), format!("src/moved{}/file{commit}.ts", commit % 20));
            let _ = writeln!(stream, "R {} {new}", std::mem::replace(&mut paths[file], new.clone()));
        }
    }
    stream
}

pub fn run(release: &Path) {
    let rig = Rig::holding(release, 0);
    let named = std::env::var_os("SKILL_EVO_BENCH_REPOSITORY").map(std::path::PathBuf::from);
    for commits in if named.is_some() { &[0][..] } else { &[500, 10_000] } {
        let folder = named.clone().unwrap_or(rig.home.path().join(commits.to_string()));
        let in_folder = |program: &Path, arguments: &[&str]| {
            let mut command = rig.command(program);
            command.args(arguments).current_dir(&folder);
            command
        };
        let git = |arguments: &[&str]| in_folder("git".as_ref(), arguments);
        if named.is_none() {
            std::fs::create_dir(&folder).unwrap();
            for (arguments, input) in [
                (&["init", "-qb", "main"][..], String::new()),
                (&["fast-import", "--quiet"], history(*commits)),
                (&["reset", "-q", "--hard"], String::new()),
                (&["gc", "-q"], String::new()),
            ] {
                timed(git(arguments), &input);
            }
        }
        let time = |mut command: std::process::Command| {
            let began = Instant::now();
            assert!(command.stdout(Stdio::null()).status().unwrap().code() <= Some(1));
            began.elapsed()
        };
        let check = || time(in_folder(&rig.shim.with_file_name("skill-evo"), &["check", "--json"]));
        let mut times = [Vec::new(), Vec::new(), Vec::new()];
        for _ in 0..7 {
            let _ = std::fs::remove_dir_all(rig.home.path().join(".skill-evo/cache"));
            times
                .iter_mut()
                .zip([time(git(&["log", "--name-status"])), check(), check()])
                .for_each(|(all, took)| all.push(took));
        }
        let ([log, cold, repeat], commits) =
            (times.map(crate::median), timed(git(&["rev-list", "--count", "HEAD"]), "").1);
        println!(
            "Check of {} commits: cold {:.2}×, repeat {:.2}× git log ({:.0} ms)",
            commits.trim(),
            cold / log,
            repeat / log,
            log * 1e3
        );
    }
}
