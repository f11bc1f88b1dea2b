//! A scratch home, data folder and project. Programs run there with a cleared environment.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{PoisonError, RwLock};

use serde_json::{Value, json};

use super::Session;

/// A hook gives its daemon 200 ms, which it cannot count on beside a test that fills the cores.
static MACHINE: RwLock<()> = RwLock::new(());

pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    pub data: PathBuf,
    pub project: PathBuf,
    /// The folder of the two programs.
    pub programs: PathBuf,
    pub env: BTreeMap<&'static str, OsString>,
    _folder: tempfile::TempDir,
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.out, self.err);
        self.out
    }

    #[track_caller]
    pub fn refused(self) -> String {
        assert_eq!(self.code, Some(1), "{}{}", self.out, self.err);
        self.err
    }

    /// What a hook answered; null for nothing.
    #[track_caller]
    pub fn answer(self) -> Value {
        assert_eq!(self.err, "");
        let out = self.ok();
        if out.is_empty() { Value::Null } else { serde_json::from_str(&out).unwrap() }
    }
}

pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("{piped:?}: {error}"));
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
    Ran { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
}

thread_local! {
    static TURN: std::cell::RefCell<Option<Box<dyn Any>>> = const { std::cell::RefCell::new(None) };
}

impl Sandbox {
    /// With its daemon running.
    pub fn new() -> Self {
        Self::cold().started()
    }

    pub fn cold() -> Self {
        Self::under("box")
    }

    /// Cold, and with no other test running until this one's thread ends.
    pub fn alone() -> Self {
        TURN.set(Some(Box::new(MACHINE.write().unwrap_or_else(PoisonError::into_inner))));
        Self::cold()
    }

    pub fn under(name: &str) -> Self {
        Self::inside(tempfile::tempdir().unwrap(), name)
    }

    pub fn inside(folder: tempfile::TempDir, name: &str) -> Self {
        TURN.with_borrow_mut(|turn| {
            turn.get_or_insert_with(|| Box::new(MACHINE.read().unwrap_or_else(PoisonError::into_inner)));
        });
        let root = folder.path().canonicalize().unwrap().join(name);
        let [home, data, project] = ["home", "data", "shop"].map(|name| root.join(name));
        [&home, &project].into_iter().try_for_each(fs::create_dir_all).unwrap();
        let env = BTreeMap::from([
            ("HOME", home.clone().into()),
            ("SKILL_EVO_HOME", data.clone().into()),
            ("SKILL_EVO_PORT", "0".into()),
            ("PATH", "/usr/bin:/bin".into()),
        ]);
        let programs = Path::new(env!("CARGO_BIN_EXE_skill-evo")).parent().unwrap().to_owned();
        Self { root, home, data, project, programs, env, _folder: folder }
    }

    pub fn started(self) -> Self {
        self.cli(&["daemon", "start"]).ok();
        self
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project);
        command
    }

    pub fn put_script_on_path(&mut self, name: &str, script: &str) {
        let folder = self.root.join("scripts");
        self.write(folder.join(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(folder.join(name), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        self.env.insert("PATH", format!("{}:{}", folder.display(), self.env["PATH"].display()).into());
    }

    pub fn evo(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.programs.join("skill-evo"));
        command.args(arguments);
        command
    }

    pub fn shim(&self) -> Command {
        self.command(self.programs.join("skill-evo-hook"))
    }

    pub fn cli(&self, arguments: &[&str]) -> Ran {
        finish(&mut self.evo(arguments), "")
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.cli(&[arguments, &["--json"]].concat()).ok()).unwrap()
    }

    #[track_caller]
    pub fn list(&self, command: &str) -> Vec<Value> {
        serde_json::from_value(self.json(&[command])).unwrap()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json(&["status"])
    }

    pub fn pid(&self) -> u32 {
        self.status()["daemon"]["pid"].as_u64().unwrap() as u32
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        finish(self.command("git").args(author).args(arguments), "").ok()
    }

    pub fn commit(&self, message: &str) {
        for step in [&["init"][..], &["add", "--all"], &["commit", "--allow-empty", "-m", message]] {
            self.git(step);
        }
    }

    pub fn write_all(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| self.write(path, text));
    }

    pub fn findings(&self) -> Vec<Value> {
        let report = self.cli(&["check", "--json"]);
        let findings: Vec<Value> =
            serde_json::from_value(serde_json::from_str::<Value>(&report.out).unwrap()["findings"].take())
                .unwrap();
        assert_eq!(report.code, Some(findings.iter().any(|finding| finding["severity"] != "info").into()));
        findings
    }

    /// `path` is from the project's root, unless absolute.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let file = self.project.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn backdate(&self, path: &str, days: u64) {
        let then = std::time::SystemTime::now() - std::time::Duration::from_secs(days * 86_400);
        fs::File::open(self.project.join(path)).unwrap().set_modified(then).unwrap();
    }

    pub fn configure(&self, toml: &str) {
        self.write(self.data.join("config.toml"), toml);
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.data.join("skill-evo.db")).unwrap()
    }

    /// Every row of what is known about rules, sessions and proposals.
    pub fn dump(&self) -> Vec<String> {
        let database = self.database();
        let mut tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('jobs', 'insights', 'toolchains')").unwrap();
        let mut rows = Vec::new();
        for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
            let mut all = database.prepare(&format!("SELECT * FROM {table}")).unwrap();
            rows.extend(all.query_map([], |row| Ok(format!("{table} {row:?}"))).unwrap().map(Result::unwrap));
        }
        rows
    }

    #[track_caller]
    pub fn rule(&self, words: &str) -> Value {
        let found = self.list("rules").into_iter().find(|it| it["text"].as_str().unwrap().contains(words));
        found.unwrap_or_else(|| panic!("no rule has {words:?}"))
    }

    pub fn session(&self, id: &str) -> Session<'_> {
        Session::new(self, id)
    }

    pub fn events(&self) -> Vec<Value> {
        let export = self.cli(&["export", "data"]).ok();
        let rows = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        rows.filter(|row| row["type"] == "event").collect()
    }

    pub fn quotes(&self, kind: &str) -> Vec<String> {
        let signals = self.list("signals").into_iter().filter(|signal| signal["kind"] == kind);
        signals.map(|signal| signal["quote"].as_str().unwrap().to_owned()).collect()
    }

    /// Says the words in a session of their own, and returns the signal's id.
    #[track_caller]
    pub fn correct(&self, words: &str) -> String {
        self.session(words).say(words);
        let signal = self.list("signals").into_iter().find(|signal| signal["quote"] == words);
        signal.expect("a signal")["id"].as_str().unwrap().into()
    }

    pub fn try_propose(&self, title: &str, evidence: &str, edits: Value) -> Ran {
        let draft = json!({"title": title, "evidence": [evidence], "edits": edits});
        finish(&mut self.evo(&["propose", "--json"]), draft.to_string())
    }

    #[track_caller]
    pub fn propose(&self, title: &str, evidence: &str, edits: Value) -> String {
        self.try_propose(title, evidence, edits).answer()["id"].as_str().unwrap().into()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let mut stop = self.command(env!("CARGO_BIN_EXE_skill-evo"));
        let _ = stop.current_dir("/").args(["daemon", "stop"]).output();
    }
}
