//! The real Claude Code client: the pinned copy that `.ci/run` installs, never one found on PATH.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use serde_json::json;

use super::api::{Api, Script};
use super::{Ran, Sandbox, eventually, finish};

const KEY: &str = "sk-ant-made-up-key-00000000000000000000";
const SCREEN: PtySize = PtySize { rows: 100, cols: 160, pixel_width: 0, pixel_height: 0 };

fn program() -> PathBuf {
    std::env::var_os("SKILL_EVO_TEST_CLIENT").expect("set SKILL_EVO_TEST_CLIENT, as .ci/run does").into()
}

impl Sandbox {
    /// Answers the client's first-run dialogs, and points it at a scripted API.
    pub fn prepare_client(&mut self, script: Script) -> Api {
        let api = Api::start(script, self.root.clone());
        let state = json!({
            "hasCompletedOnboarding": true,
            "bypassPermissionsModeAccepted": true,
            "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]], "rejected": []},
            "projects": {self.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        self.write(self.home.join(".claude.json"), state.to_string());
        std::fs::create_dir(self.root.join("tmp")).unwrap();
        for name in ["TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"] {
            self.env.insert(name, self.root.join("tmp").into());
        }
        let fixed = [
            ("ANTHROPIC_API_KEY", KEY),
            ("ANTHROPIC_BASE_URL", &api.url),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
            ("SHELL", "/bin/bash"),
            ("TERM", "xterm-256color"),
            ("LANG", "C.UTF-8"),
        ];
        self.env.extend(fixed.map(|(name, value)| (name, value.into())));
        api
    }

    /// For commands of ours that run `claude`.
    pub fn put_client_on_path(&mut self) {
        let folder = self.root.join("client");
        std::fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(program(), folder.join("claude")).unwrap();
        self.env.insert("PATH", format!("{}:{}", folder.display(), self.env["PATH"].display()).into());
    }

    pub fn claude(&self, arguments: &[&str]) -> Ran {
        finish(self.command(program()).args(arguments), "")
    }

    /// With the plugin from the repository as a marketplace, the programs on PATH, and no other test running.
    pub fn with_plugin(script: Script) -> (Self, Api) {
        let mut sandbox = Self::alone();
        let api = sandbox.prepare_client(script);
        sandbox.env.insert("PATH", format!("{}:/usr/bin:/bin", sandbox.programs.display()).into());
        sandbox.install_plugin(super::repository().to_str().unwrap());
        (sandbox, api)
    }

    pub fn install_plugin(&self, marketplace: &str) {
        self.claude(&["plugin", "marketplace", "add", marketplace]).ok();
        self.claude(&["plugin", "install", "skill-evo"]).ok();
    }

    /// An interactive session, ready for its first prompt.
    pub fn open_terminal(&self, arguments: &[&str]) -> Terminal {
        let terminal = self.in_terminal(program(), arguments);
        terminal.wait_for("❯");
        terminal
    }

    pub fn in_terminal(&self, program: PathBuf, arguments: &[&str]) -> Terminal {
        let pty = native_pty_system().openpty(SCREEN).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(&self.project);
        command.env_clear();
        self.env.iter().for_each(|(name, value)| command.env(name, value));
        let client = pty.slave.spawn_command(command).unwrap();
        let screen = Arc::new(Mutex::new(vt100::Parser::new(SCREEN.rows, SCREEN.cols, 0)));
        let (mut output, drawn) = (pty.master.try_clone_reader().unwrap(), Arc::clone(&screen));
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                drawn.lock().unwrap().process(&bytes[..length]);
            }
        });
        Terminal { keys: pty.master.take_writer().unwrap(), _pty: pty.master, client, screen }
    }
}

pub struct Terminal {
    keys: Box<dyn Write + Send>,
    _pty: Box<dyn MasterPty + Send>,
    client: Box<dyn Child + Send + Sync>,
    screen: Arc<Mutex<vt100::Parser>>,
}

impl Terminal {
    pub fn screen(&self) -> String {
        self.screen.lock().unwrap().screen().contents()
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    /// Returns the screen once `holds` and nothing more is being drawn: keys sent earlier get lost.
    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let give_up = Instant::now() + Duration::from_secs(60);
        while !holds(&self.screen()) {
            assert!(Instant::now() < give_up, "no {what:?} on the screen:\n{}", self.screen());
            std::thread::sleep(Duration::from_millis(50));
        }
        std::thread::sleep(Duration::from_millis(700));
        self.screen()
    }

    pub fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    pub fn enter(&mut self, line: &str) {
        self.press(line);
        self.wait_for(line);
        self.press("\r");
    }

    /// Picks an option of the permission prompt by its label.
    pub fn choose(&mut self, label: &str) {
        let screen = self.screen();
        let option = regex::Regex::new(&format!(r"(?m)(\d)\. {label}\s*$")).unwrap().captures(&screen);
        self.press(&option.unwrap_or_else(|| panic!("no option {label} in:\n{screen}"))[1]);
        self.wait_until("the prompt's end", |screen| !screen.contains("Do you want to proceed?"));
    }

    pub fn exit(mut self) {
        self.enter("/exit");
        eventually("the client has gone", || self.client.try_wait().unwrap().is_some());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.client.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = self.client.kill();
            let _ = self.client.wait();
        }
    }
}
