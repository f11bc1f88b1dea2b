//! Checking a checkout. The command line does this by itself, with no daemon.

pub mod experience;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use evo_clients::claude_code::paths::client_home;
use evo_core::model::{Finding, Proposal};
use evo_workspace::check::{self, Subject, fixes};
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::plan;
use evo_workspace::git::history::GitHistory;
use evo_workspace::git::writing::Writings;
use evo_workspace::instructions::document::Document;
use evo_workspace::project::Project;
use evo_workspace::review::claims;
use evo_workspace::review::subjects::{Named, Subjects};
use evo_workspace::tree::Tree;
use serde::{Deserialize, Serialize};
use skill_evo_hook::home::Home;

use crate::config::{self, LiveConfig};
use crate::store::open;

/// Once an upgrade has replaced the file, Linux names it with a note after it.
static PROGRAM: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| Some(std::env::current_exe().ok()?.with_file_name("skill-evo")));

pub struct Inspection {
    pub documents: Vec<Document>,
    pub findings: Vec<Finding>,
    tree: Tree,
    past: GitHistory,
}

impl Inspection {
    /// Without all of git's history, dead paths may go unnoticed.
    pub fn has_whole_history(&self) -> bool {
        self.past.is_whole || self.documents.is_empty()
    }
}

#[derive(Default)]
pub struct Options {
    /// A file to read although it is in no place that the client knows.
    pub extra: Option<String>,
    /// Whether moves that are staged count, beside those that are committed.
    pub with_staged: bool,
}

pub fn cache(home: &Home) -> PathBuf {
    home.root().join("cache")
}

pub fn inspect(home: &Home, project: &Project, options: Options) -> Inspection {
    let tree = Tree::read(&project.checkout);
    let documents = check::documents(&tree, options.extra);
    let past = if documents.is_empty() {
        GitHistory::default()
    } else {
        GitHistory::read(&tree, &cache(home), options.with_staged)
    };
    let personal =
        client_home().map_or(Vec::new(), |client| check::personal_documents(&client, project.main_folder()));
    // In CI there is no record, and the rules that need one stay silent.
    let experience =
        open::reader(&open::database(home)).and_then(|db| experience::read(&db, project)).unwrap_or_default();
    let mut findings = check::run(&Subject {
        tree: &tree,
        past: &past,
        writings: Writings::of(&tree.root),
        documents: &documents,
        personal: &personal,
        experience: &experience,
    });
    let config = LiveConfig::new(config::path(home)).current().config;
    findings.retain(|finding| !config.silences(project, finding));
    Inspection { documents, findings, tree, past }
}

/// An inspection as the daemon needs it.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub fixes: Vec<Proposal>,
    pub files: Vec<String>,
    #[serde(default)]
    pub named: Vec<Named>,
}

/// What the hidden command `inspect` prints.
pub fn report(home: &Home, project: &Project, with_staged: bool) -> Report {
    let Inspection { documents, findings, tree, past } =
        inspect(home, project, Options { with_staged, extra: None });
    let mut fixes = fixes::proposals(&findings, &documents, &project.checkout);
    fixes.retain(|fix| plan::plan(fix, &Checkout::at(&project.checkout)).is_ok());
    let claims = claims::of(&documents);
    let claims = Vec::from_iter(&claims);
    let named = Subjects::of(&tree, &past, &claims).to_watch(&claims);
    Report { findings, fixes, named, files: documents.into_iter().map(|document| document.path).collect() }
}

/// In a process of its own, which gives back the memory that a large repository takes.
pub fn in_child_process(home: &Home, project: &Project, with_staged: bool) -> Result<Report> {
    if !project.checkout.is_dir() {
        return Ok(Report::default());
    }
    let mut command = Command::new(PROGRAM.as_deref().context("the daemon cannot find its own program")?);
    command
        .arg("inspect")
        .args(with_staged.then_some("--staged"))
        .env("SKILL_EVO_HOME", home.root())
        .current_dir(&project.checkout);
    let output =
        command.stdin(Stdio::null()).stderr(Stdio::null()).output().context("the check cannot start")?;
    serde_json::from_slice(&output.stdout).context("the check failed; `skill-evo check` shows why")
}
