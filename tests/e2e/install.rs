//! The plugin's launcher, `install`, and `doctor`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::mcp::Mcp;
use crate::support::*;

/// As the client copies it, but with no sources to build.
fn copy_plugin(sandbox: &Sandbox) -> PathBuf {
    let plugin = sandbox.root.join("plugin");
    finish(sandbox.command("cp").arg("-R").args([&repository().join("plugin"), &plugin]), "").ok();
    fs::remove_dir_all(plugin.join("source")).unwrap();
    plugin
}

fn put_programs_in(sandbox: &Sandbox, folder: PathBuf) {
    fs::create_dir_all(&folder).unwrap();
    for name in ["skill-evo", "skill-evo-hook"] {
        symlink(sandbox.programs.join(name), folder.join(name)).unwrap();
    }
}

#[test]
fn every_hook_works_under_a_long_path_with_spaces_quotes_and_chinese() {
    let sandbox = Sandbox::under(&format!("it's \"my\" 项目 {}", "long ".repeat(25))).started();
    let plugin = copy_plugin(&sandbox);
    put_programs_in(&sandbox, sandbox.home.join(".cargo/bin"));
    let hooks: Value = serde_json::from_str(&sandbox.read(plugin.join("hooks/hooks.json"))).unwrap();
    let events = hooks["hooks"].as_object().unwrap();
    for groups in events.values() {
        let hook = &groups[0]["hooks"][0];
        assert_eq!(hook["args"], json!([]), "without `args` a shell would split the path");
        let program =
            hook["command"].as_str().unwrap().replace("${CLAUDE_PLUGIN_ROOT}", plugin.to_str().unwrap());
        sandbox.session("a").through(program).say("no, use pnpm here");
    }
    assert_eq!(sandbox.list("signals").len(), events.len());
}

#[test]
fn without_programs_the_plugin_says_so_once_and_loses_nothing() {
    let mut sandbox = Sandbox::cold();
    let plugin = copy_plugin(&sandbox);
    let session = sandbox.session("a").through(plugin.join("libexec/hook"));
    assert_has(session.start()["systemMessage"].to_string(), "Install Rust");
    assert_eq!(session.say("no, use \"pnpm\" 100% \\n 这里"), Value::Null);
    let typed = session.send("UserPromptExpansion", json!({"command_name": "skill-evo:skill-evo"}));
    assert_has(typed["hookSpecificOutput"]["additionalContext"].to_string(), "Install Rust");
    let mut server = sandbox.command(plugin.join("bin/skill-evo"));
    server.arg("mcp");
    drop(Mcp::start(server));

    sandbox.env.insert("PATH", format!("{}:/usr/bin:/bin", sandbox.programs.display()).into());
    assert_has(
        finish(sandbox.command(plugin.join("bin/skill-evo")).arg("signals"), "").ok(),
        "no, use \"pnpm\" 100% \\n 这里",
    );
    assert_eq!(sandbox.status()["events"], 3);
}

#[test]
fn a_daemon_leaves_with_the_plugin_that_started_it() {
    let mut sandbox = Sandbox::cold();
    let plugin = copy_plugin(&sandbox);
    sandbox.env.insert("CLAUDE_PLUGIN_ROOT", plugin.clone().into());
    let daemon = sandbox.pid();
    fs::remove_dir_all(plugin).unwrap();
    eventually("it has left", || !is_alive(daemon));
}

#[test]
fn uninstall_gives_the_settings_their_bytes_back_and_keeps_the_data() {
    let sandbox = Sandbox::new();
    let settings = sandbox.home.join(".claude/settings.json");
    let original = "{\"model\":\"opus\",\r\n\t\"hooks\":{\"Stop\":[{\"hooks\":[{\"type\":\"command\",\"command\":\"say done\"}]}]}}";
    sandbox.write(&settings, original);
    let before = tree(&sandbox.home);
    sandbox.cli(&["install"]).ok();
    sandbox.cli(&["install"]).ok();
    let merged: Value = serde_json::from_str(&sandbox.read(&settings)).unwrap();
    assert_eq!((&merged["model"], merged["hooks"]["Stop"].as_array().unwrap().len()), (&json!("opus"), 2));
    assert_eq!(sandbox.read(settings.with_extension("json.before-skill-evo")), original);
    sandbox.correct("no, use pnpm here");
    let daemon = sandbox.pid();
    sandbox.cli(&["uninstall"]).ok();
    assert!(!is_alive(daemon));
    assert_eq!(tree(&sandbox.home), before);
    assert_eq!(sandbox.status()["events"], 1);
}

#[test]
fn broken_settings_are_left_alone() {
    let sandbox = Sandbox::cold();
    sandbox.write(sandbox.home.join(".claude/settings.json"), "{\"model\": ");
    assert_has(sandbox.cli(&["install"]).refused(), "left alone");
    assert_eq!(tree(&sandbox.home).len(), 1);
}

#[test]
fn doctor_follows_an_event_and_gives_remedies() {
    let sandbox = Sandbox::new();
    let report = sandbox.cli(&["doctor"]);
    assert_eq!(report.code, Some(1));
    assert_has(report.out, "skill-evo install");
    sandbox.cli(&["install"]).ok();
    let report = sandbox.cli(&["doctor"]).ok();
    assert_has(&report, "a test event went through the hook");
    assert_has(&report, "export PATH=");
    assert_eq!(sandbox.status()["events"], 0);
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_has(sandbox.cli(&["doctor"]).out, "`disableAllHooks` is set");
}

#[test]
fn completions_are_a_script_that_bash_accepts() {
    let sandbox = Sandbox::cold();
    let script = sandbox.cli(&["completions", "bash"]).ok();
    assert_has(finish(&mut sandbox.command("bash"), script + "complete -p skill-evo").ok(), "-F _skill");
}
