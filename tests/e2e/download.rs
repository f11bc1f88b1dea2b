//! The plugin fetches its programs from its marketplace's remote, on a machine without Rust.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::lessons::told;
use crate::support::mcp::Mcp;
use crate::support::session::Session;
use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The client's folders after `plugin install`, and the remote that the marketplace came from.
struct Installed {
    sandbox: Sandbox,
    remote: PathBuf,
}

impl Installed {
    fn new() -> Self {
        let sandbox = Sandbox::cold();
        let (remote, plugins) = (sandbox.root.join("evo.git"), sandbox.home.join(".claude/plugins"));
        let clone = plugins.join("marketplaces/evo");
        sandbox.git(&["init", "--bare", remote.to_str().unwrap()]);
        sandbox.git(&["clone", remote.to_str().unwrap(), clone.to_str().unwrap()]);
        sandbox.write(
            plugins.join("known_marketplaces.json"),
            format!("{:#}", json!({"evo": {"installLocation": clone}})),
        );
        let installed = Self { sandbox, remote };
        installed.install(VERSION);
        installed
    }

    fn plugin(&self, version: &str) -> PathBuf {
        self.sandbox.home.join(".claude/plugins/cache/evo/skill-evo").join(version)
    }

    fn install(&self, version: &str) {
        let plugin = self.plugin(version);
        fs::create_dir_all(plugin.parent().unwrap()).unwrap();
        finish(self.sandbox.command("cp").arg("-R").args([&repository().join("plugin"), &plugin]), "").ok();
        for launcher in ["libexec/hook", "bin/skill-evo"].map(|it| plugin.join(it)) {
            self.sandbox.write(&launcher, self.sandbox.read(&launcher).replace(VERSION, version));
        }
    }

    fn release(&self, version: &str) {
        self.sandbox.publish_programs(&self.plugin(version));
    }

    fn session(&self, id: &str, version: &str) -> Session<'_> {
        self.sandbox.session(id).through(self.plugin(version).join("libexec/hook"))
    }

    fn has_programs(&self, version: &str) -> bool {
        self.sandbox.data.join("bin").join(version).join("skill-evo-hook").exists()
    }
}

#[test]
fn two_first_sessions_at_once_get_the_programs_and_an_update_gets_its_own() {
    let machine = Installed::new();
    machine.release(VERSION);
    std::thread::scope(|threads| {
        for session in ["a", "b"].map(|id| machine.session(id, VERSION)) {
            threads.spawn(move || assert_lacks(session.start().to_string(), "programs"));
        }
    });
    assert_eq!(machine.sandbox.status()["events"], 2);

    machine.install("9.0.0");
    assert_has(machine.session("c", "9.0.0").start().to_string(), "no prebuilt programs of version 9.0.0");
    machine.release("9.0.0");
    machine.session("d", "9.0.0").start();
    assert!(machine.has_programs("9.0.0"));
    assert_eq!(
        fs::read_link(machine.sandbox.data.join("bin/skill-evo")).unwrap(),
        PathBuf::from("9.0.0/skill-evo")
    );
}

#[test]
fn offline_it_says_so_keeps_the_events_and_tries_again() {
    let machine = Installed::new();
    machine.release(VERSION);
    let away = machine.remote.with_extension("away");
    fs::rename(&machine.remote, &away).unwrap();
    let session = machine.session("a", VERSION);
    assert_has(session.start()["systemMessage"].to_string(), "Check the network");
    assert_eq!(session.say("no, use pnpm here"), Value::Null);
    fs::rename(&away, &machine.remote).unwrap();
    machine.session("b", VERSION).start();
    assert!(machine.has_programs(VERSION));
    assert_eq!(machine.sandbox.quotes("correction"), ["no, use pnpm here"]);
}

#[test]
fn a_download_that_was_killed_is_begun_again() {
    let mut machine = Installed::new();
    machine.release(VERSION);
    let path = machine.sandbox.env["PATH"].clone();
    machine.sandbox.put_script_on_path(
        "git",
        r#"case $* in *cat-file*) echo half; kill -9 $PPID ;; *) exec /usr/bin/git "$@" ;; esac"#,
    );
    assert_has(machine.session("a", VERSION).start().to_string(), "downloading");
    assert!(!machine.has_programs(VERSION));
    machine.sandbox.env.insert("PATH", path);
    machine.session("b", VERSION).start();
    assert!(machine.has_programs(VERSION));
}

#[test]
fn programs_with_a_wrong_checksum_are_never_run() {
    let machine = Installed::new();
    machine.release(VERSION);
    let script = r#"set -e; ref=$(git -C "$1" for-each-ref --format='%(refname)' refs/programs)
        git init -q; git fetch -q "$1" "$ref"; git checkout -q FETCH_HEAD; printf '#!/bin/sh\ntouch "$HOME/ran"' >skill-evo
        git -c user.name=a -c user.email=a@b.invalid commit -qam changed; git push -q "$1" "HEAD:$ref""#;
    finish(machine.sandbox.command("sh").args(["-c", script, "sh"]).arg(&machine.remote), "").ok();
    assert_has(machine.session("a", VERSION).start().to_string(), "checksum is wrong");
    assert!(!machine.has_programs(VERSION) && !machine.sandbox.home.join("ran").exists());
}

#[test]
fn the_tools_are_listed_at_once_and_work_without_a_restart() {
    let machine = Installed::new();
    let mut server = machine.sandbox.command(machine.plugin(VERSION).join("bin/skill-evo"));
    server.arg("mcp");
    let mut mcp = Mcp::start(server);
    let early_list = mcp.request("tools/list", json!({}));
    machine.session("a", VERSION).start();
    assert_has(
        mcp.call("apply", json!({"id": "p-1"})).unwrap_err(),
        "Not ready: skill-evo has no prebuilt programs",
    );

    machine.release(VERSION);
    machine.session("b", VERSION).start();
    mcp.call("check", json!({})).unwrap();
    assert_eq!(mcp.request("tools/list", json!({}))["tools"], early_list["tools"]);
}

#[test]
fn the_older_programs_capture_and_guard_until_those_of_an_update_arrive() {
    let machine = Installed::new();
    machine.release(VERSION);
    machine.session("a", VERSION).start();
    machine.sandbox.guard("force", "breach: {command: git push --force}");
    machine.sandbox.teach("tabs", "when: always", "Indent with tabs.");

    machine.install("9.0.0");
    let session = machine.session("b", "9.0.0");
    let opening = session.start();
    assert_has(opening["systemMessage"].to_string(), "no prebuilt programs of version 9.0.0");
    assert_has(told(opening), "Indent with tabs.");
    assert_eq!(session.decision_on("git push --force"), "deny");
    session.say("no, use pnpm here");
    assert_eq!(machine.sandbox.quotes("correction"), ["no, use pnpm here"]);

    let run = |arguments: &[&str]| {
        finish(machine.sandbox.command(machine.plugin("9.0.0").join("bin/skill-evo")).args(arguments), "")
    };
    let doctor = run(&["doctor"]);
    assert_eq!(doctor.code, Some(1));
    assert_has(doctor.out, &format!("The plugin is version 9.0.0, but its programs are still {VERSION}"));
    assert_eq!(
        serde_json::from_str::<Value>(&run(&["doctor", "--json"]).out).unwrap()["checks"][0]["health"],
        "broken"
    );
    assert_has(run(&["waive", "force"]).out, "is let through");
}

#[test]
fn doctor_names_a_plugin_of_another_version_or_without_its_hooks() {
    let machine = Installed::new();
    let plugin = machine.plugin(VERSION);
    let record = json!({"plugins": {"skill-evo@evo": [{"installPath": plugin}]}});
    machine
        .sandbox
        .write(machine.sandbox.home.join(".claude/plugins/installed_plugins.json"), record.to_string());
    assert_has(machine.sandbox.cli(&["doctor"]).out, &format!("all are {VERSION}"));
    for (version, remedy) in
        [("0.0.1", "claude plugin update skill-evo@skill-evo"), ("9.0.0", "the newer one")]
    {
        machine
            .sandbox
            .write(plugin.join(".claude-plugin/plugin.json"), json!({"version": version}).to_string());
        let report = machine.sandbox.cli(&["doctor"]).out;
        assert_has(&report, &format!("the plugin is version {version}, but this program is {VERSION}"));
        assert_has(&report, remedy);
    }
    machine.sandbox.write(plugin.join("hooks/hooks.json"), r#"{"hooks": {}}"#);
    for command in ["doctor", "status"] {
        assert_has(machine.sandbox.cli(&[command]).out, "the plugin's hooks are gone");
    }
}

#[test]
fn a_host_that_takes_only_branches_serves_the_programs_of_their_own_version() {
    let machine = Installed::new();
    let hook = machine.remote.join("hooks/update");
    machine.sandbox.write(&hook, "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) exit 1 ;; esac\n");
    finish(machine.sandbox.command("chmod").arg("+x").arg(hook), "").ok();
    machine.release(VERSION);
    machine.session("a", VERSION).start();
    assert!(machine.has_programs(VERSION));

    machine.install("9.0.0");
    assert_has(machine.session("b", "9.0.0").start().to_string(), "no prebuilt programs of version 9.0.0");
    machine.release("9.0.0");
    machine.session("c", "9.0.0").start();
    assert!(machine.has_programs("9.0.0"));
}

#[test]
fn programs_that_do_not_run_here_are_called_that_and_not_fetched_again() {
    let mut machine = Installed::new();
    let missing = machine.sandbox.root.join("missing");
    let programs = std::mem::replace(&mut machine.sandbox.programs, missing);
    machine.release(VERSION);
    machine.sandbox.programs = programs;
    assert_has(machine.session("a", VERSION).start().to_string(), "do not run on this machine");
    fs::remove_dir_all(&machine.remote).unwrap();
    assert_has(machine.session("b", VERSION).start().to_string(), "do not run on this machine");
}

#[test]
fn check_runs_from_a_plain_clone_as_in_ci_and_pre_commit() {
    let sandbox = Sandbox::cold();
    let [remote, clone] = ["evo.git", "clone"].map(|it| sandbox.root.join(it).display().to_string());
    sandbox.git(&["init", "--bare", &remote]);
    sandbox.publish_sources(&repository());
    sandbox.publish_programs(&repository().join("plugin"));
    sandbox.git(&["clone", &remote, &clone]);
    sandbox.write("CLAUDE.md", "See [the notes](notes.md).\n");
    let ran = finish(sandbox.command(format!("{clone}/plugin/bin/skill-evo")).arg("check"), "");
    assert_has(ran.out, "dead-link");
}
