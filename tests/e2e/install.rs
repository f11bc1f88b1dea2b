//! The plugin's launcher, `install`, and `doctor`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};
use skill_evo_hook::{frame::Frame, home::Home, wire};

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
        let mut shell = sandbox.command("sh");
        shell
            .args(["-c", groups[0]["hooks"][0]["command"].as_str().unwrap()])
            .env("CLAUDE_PLUGIN_ROOT", &plugin);
        let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "cwd": sandbox.project, "prompt": "no, use pnpm here"});
        finish(&mut shell, payload.to_string()).ok();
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

#[test]
fn a_daemon_from_a_terminal_leaves_when_the_plugin_is_uninstalled() {
    let sandbox = Sandbox::cold();
    let list = sandbox.home.join(".claude/plugins/installed_plugins.json");
    sandbox.write(&list, json!({"plugins": {"skill-evo@m": [{"installPath": "/gone"}]}}).to_string());
    let daemon = sandbox.pid();
    sandbox.write(&list, r#"{"plugins": {}}"#);
    eventually("it has left", || !is_alive(daemon));
}

#[test]
fn doctor_names_a_client_that_is_too_old() {
    let mut sandbox = Sandbox::new();
    sandbox.cli(&["install"]).ok();
    sandbox.put_script_on_path("claude", "echo '2.1.99 (Claude Code)'");
    assert_has(sandbox.cli(&["doctor"]).out, "Claude Code 2.1.99 is too old");
    sandbox.put_script_on_path("claude", "echo '2.2.0 (Claude Code)'");
    sandbox.cli(&["doctor"]).ok();
}

#[test]
fn native_windows_is_told_once_that_it_needs_wsl() {
    let mut sandbox = Sandbox::cold();
    sandbox.put_script_on_path("uname", "echo MINGW64_NT-10.0");
    let session = sandbox.session("a").through(copy_plugin(&sandbox).join("libexec/hook"));
    assert_has(session.start().to_string(), "WSL");
    assert_eq!([session.say("hello"), session.start()], [Value::Null, Value::Null]);
    assert!(!sandbox.data.join("spool").exists());
}

#[test]
fn payloads_of_other_editors_are_neither_answered_nor_stored() {
    let sandbox = Sandbox::new();
    sandbox.guard("npm", "breach: {command: npm}");
    let session = sandbox.session("a");
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": "npm i"}, "prompt": "no, use pnpm here"});
    for mark in ["cursor_version", "conversation_id", "turn_id", "timestamp"] {
        let mut payload = call.clone();
        payload[mark] = "1".into();
        for event in ["PreToolUse", "UserPromptSubmit", "beforeSubmitPrompt"] {
            assert_eq!(session.send(event, payload.clone()), Value::Null, "{mark} {event}");
        }
    }
    assert_eq!(sandbox.status()["events"], 0);
    assert_has(session.send("PreToolUse", call).to_string(), "deny");
}

/// macOS gives a Unix socket 8 KiB each way.
#[test]
fn a_large_payload_passes_through_a_small_socket_buffer() {
    let sandbox = Sandbox::new();
    let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "cwd": sandbox.project, "padding": "x".repeat(4 << 20), "prompt": "no, use pnpm here"});
    let frame = Frame::read(payload.to_string().as_bytes())
        .map(|it| Frame { project_dir: None, attended: None, entry_point: String::new(), ..it })
        .unwrap();
    let socket = Home::at(sandbox.data.clone()).connect().unwrap();
    rustix::net::sockopt::set_socket_send_buffer_size(&socket, 4096).unwrap();
    assert!(wire::exchange(&socket, wire::Tag::Hook, &frame.encode()).unwrap().outcome.is_ok());
    assert_eq!(sandbox.quotes("correction"), ["no, use pnpm here"]);
}

/// As the client's Bash sandbox does, this has the kernel refuse to make a socket.
#[cfg(target_os = "linux")]
fn without_sockets(command: &mut std::process::Command) -> &mut std::process::Command {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO};
    let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_socket as u32, 1),
        step(BPF_RET, SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        step(BPF_RET, SECCOMP_RET_ALLOW, 0),
    ];
    // SAFETY: between fork and exec it makes two system calls, on memory that it owns.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, move || {
            let program = libc::sock_fprog { len: 4, filter: filter.as_mut_ptr() };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const program);
            Ok(())
        })
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandboxed_shell_is_sent_to_a_terminal_and_told_of_nothing_broken() {
    let sandbox = Sandbox::new();
    for arguments in [&["doctor"][..], &["status"], &["waive", "pnpm"], &["rehearse", "pnpm"]] {
        let ran = finish(without_sockets(&mut sandbox.evo(arguments)), "");
        assert_has(&ran.err, "Run the same command in a terminal");
        assert_eq!(ran.out, "");
    }
}
