//! Each way to get skill-evo, outside the checkout and with a real build.

use std::env;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use crate::support::api::Api;
use crate::support::api::{Turn, tool};
use crate::support::*;

/// The working tree as a repository of its own, behind an http URL.
fn published() -> (Sandbox, Api, String) {
    let mut sandbox = Sandbox::alone();
    let api = sandbox.prepare_client(|_| None);
    let remote = sandbox.root.join("evo.git");
    sandbox.git(&["init", "--bare", remote.to_str().unwrap()]);
    let (git_dir, work_tree) =
        (format!("--git-dir={}", remote.display()), format!("--work-tree={}", repository().display()));
    sandbox.git(&[&git_dir, &work_tree, "add", "--all"]);
    sandbox.git(&[&git_dir, &work_tree, "commit", "-m", "release"]);
    let url = format!("{}/evo.git", api.url);
    (sandbox, api, url)
}

fn prompts(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    sandbox
        .events()
        .into_iter()
        .filter(|event| event["kind"] == "prompt")
        .map(|mut event| event["text"].take())
        .collect()
}

fn read_the_history(turn: &Turn) -> Option<serde_json::Value> {
    let arguments = [json!({"step": "plan"}), json!({"step": "page"})];
    tool("mcp__plugin_skill-evo_evo__pass", arguments.get(turn.step)?.clone())
}

/// Lends the scratch home this machine's toolchain and crates. Optimising would only take longer.
fn lend_rust(sandbox: &mut Sandbox) {
    for (name, default) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        sandbox.env.insert(name, env::var_os(name).unwrap_or(env::home_dir().unwrap().join(default).into()));
    }
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    sandbox.env.insert("PATH", format!("{}:/usr/bin:/bin", toolchain.display()).into());
    sandbox.env.insert("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0".into());
}

#[test]
#[ignore = "needs the client, and builds"]
fn a_git_marketplace_builds_itself_and_loses_nothing_meanwhile() {
    let (mut sandbox, api, url) = published();
    lend_rust(&mut sandbox);
    sandbox.install_plugin(&url);
    let mut session = sandbox.open_terminal(&[]);
    session.wait_for("skill-evo is building itself");
    session.enter("no, use pnpm here");
    let screen = session.wait_for("All done.");
    assert_eq!(screen.matches("skill-evo").count(), 1, "{screen}");
    assert_lacks(screen.to_lowercase(), "fail");
    session.enter("/skill-evo evolve");
    session.wait_until("a second reply", |screen| screen.matches("All done.").count() == 2);
    session.exit();
    assert_has(
        api.take_requests().last().unwrap().to_string(),
        "Tell the user only this, and stop: skill-evo is building",
    );

    sandbox.programs = sandbox.data.join("bin");
    let build = sandbox.data.join("build").join(env!("CARGO_PKG_VERSION"));
    within(Duration::from_secs(1800), "the build has ended", || {
        !build.exists() || build.join("failed").exists()
    });
    assert!(!build.exists(), "{}", sandbox.read(build.join("log")));
    assert_eq!(sandbox.quotes("correction"), ["no, use pnpm here"]);
    assert_has(sandbox.cli(&["doctor"]).ok(), "a test event went through the hook");
}

#[test]
#[ignore = "needs the client, and builds"]
fn cargo_install_brings_both_programs() {
    let (mut sandbox, _api, url) = published();
    lend_rust(&mut sandbox);
    let root = sandbox.home.join(".cargo");
    finish(sandbox.command("cargo").args(["install", "--locked", "--git", &url, "--root"]).arg(&root), "")
        .ok();
    sandbox.programs = root.join("bin");
    sandbox.cli(&["install"]).ok();
    sandbox.claude(&["-p", "no, use pnpm here"]).ok();
    assert_eq!(prompts(&sandbox), ["no, use pnpm here"]);
}

#[test]
#[ignore = "needs the client, and builds"]
fn a_release_needs_no_cargo_from_its_url_its_branch_or_its_archive() {
    let (sandbox, _api, url) = published();
    let mut build = std::process::Command::new(repository().join("scripts/release-archive"));
    // Optimising would only take longer.
    build.envs([
        ("CARGO_PROFILE_DIST_OPT_LEVEL", "1"),
        ("CARGO_PROFILE_DIST_LTO", "off"),
        ("CARGO_PROFILE_DIST_CODEGEN_UNITS", "16"),
    ]);
    let archive = finish(build.arg(&sandbox.root), "").ok();
    finish(sandbox.command("tar").args(["-xzf", archive.trim(), "-C"]).arg(&sandbox.root), "").ok();
    assert_ne!(finish(sandbox.command("sh").args(["-c", "command -v cargo"]), "").code, Some(0));
    let mut publish = sandbox.command(repository().join("scripts/release"));
    finish(publish.arg(sandbox.root.join("evo.git")).arg(archive.trim()), "").ok();

    let tags = sandbox.git(&["ls-remote", "--tags", sandbox.root.join("evo.git").to_str().unwrap()]);
    assert_has(tags, concat!("refs/tags/v", env!("CARGO_PKG_VERSION")));

    for marketplace in [sandbox.root.join("skill-evo").display().to_string(), format!("{url}#release"), url] {
        let mut user = Sandbox::cold();
        let api = user.prepare_client(read_the_history);
        user.install_plugin(&marketplace);
        let earlier = json!({"type": "user", "sessionId": "old", "cwd": user.project, "uuid": "1", "timestamp": "2026-01-05T10:00:00Z", "message": {"content": "no, use pnpm here"}});
        let folder = user.project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        user.write(user.home.join(format!(".claude/projects/{folder}/old.jsonl")), format!("{earlier}\n"));
        let mut session = user.open_terminal(&[
            "--permission-mode",
            "default",
            "--allowedTools",
            "mcp__plugin_skill-evo_evo__pass",
        ]);
        assert_lacks(session.wait_for("skill-evo can find the rules"), "download");
        session.enter("/skill-evo evolve");
        session.wait_for("All done.");
        session.exit();
        assert_has(api.take_requests().last().unwrap().to_string(), "no, use pnpm here");

        user.programs = user.data.join("bin");
        user.cli(&["daemon", "stop"]).ok();
        let started_by_a_terminal = user.pid();
        user.claude(&["plugin", "uninstall", "skill-evo"]).ok();
        eventually("the daemon has left", || !is_alive(started_by_a_terminal));
    }
}
