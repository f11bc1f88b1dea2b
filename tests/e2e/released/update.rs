//! `claude plugin update`, from each release's own plugin and programs to today's.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::api::{Turn, tool};
use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn push_by_force(turn: &Turn) -> Option<Value> {
    tool("Bash", json!({"command": "git push --force"})).filter(|_| turn.step == 0)
}

fn put_on_path(sandbox: &mut Sandbox, programs: &Path) {
    sandbox.env.insert("PATH", format!("{}:/usr/bin:/bin", programs.display()).into());
    sandbox.programs = programs.into();
}

#[test]
#[ignore = "needs the client, and the releases' programs"]
fn an_update_from_each_release_arrives_and_the_guards_hold_meanwhile() {
    // A thread can have the machine to itself only once.
    super::releases()
        .into_iter()
        .for_each(|release| std::thread::spawn(move || update_from(&release)).join().unwrap());
}

fn update_from(release: &Path) {
    let built: PathBuf = std::env::var_os("SKILL_EVO_TEST_RELEASES").expect("set it as .ci/run does").into();
    let mut sandbox = Sandbox::alone();
    let api = sandbox.prepare_client(push_by_force);
    let is_denied = |sandbox: &Sandbox| {
        sandbox.claude(&["-p", "Push it", "--allowedTools", "Bash"]).ok();
        api.take_requests().last().unwrap().to_string().contains("Stopped by the user's")
    };
    let todays_programs = sandbox.programs.clone();
    let old_programs = built.join(release.file_name().unwrap());
    sandbox.git(&["init", "--bare", sandbox.root.join("evo.git").to_str().unwrap()]);
    sandbox.publish_sources(&old_programs.join("source"));
    put_on_path(&mut sandbox, &old_programs);
    sandbox.install_plugin(&format!("{}/evo.git", api.url));
    sandbox.guard("force", "breach: {command: git push --force}");
    // The oldest client cannot load the first release's hooks, so there the update is what turns them on.
    let stops_before = usize::from(is_denied(&sandbox));

    sandbox.publish_sources(&repository());
    sandbox.claude(&["plugin", "marketplace", "update", "skill-evo"]).ok();
    assert_has(sandbox.claude(&["plugin", "update", "skill-evo@skill-evo"]).ok(), VERSION);
    let launcher =
        sandbox.home.join(format!(".claude/plugins/cache/skill-evo/skill-evo/{VERSION}/bin/skill-evo"));
    let doctor = |sandbox: &Sandbox| finish(sandbox.command(&launcher).arg("doctor"), "").out;
    assert!(is_denied(&sandbox), "while there are no new programs");
    assert_has(doctor(&sandbox), "its programs are still 0.1.0");

    put_on_path(&mut sandbox, &todays_programs);
    assert!(is_denied(&sandbox), "while the new daemon takes over");
    assert_has(doctor(&sandbox), &format!("all are {VERSION}"));
    assert!(is_denied(&sandbox));
    assert_has(sandbox.cli(&["why", "force"]).ok(), &format!("Stopped {} times", stops_before + 3));
}
