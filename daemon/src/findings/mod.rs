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
use evo_workspace::instructions::document::Document;
use evo_workspace::instructions::loading;
use evo_workspace::project::Project;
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
    /// Without all of git's history, dead paths may go unnoticed.
    pub has_whole_history: bool,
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
    let extra = options.extra.clone();
    let is_asked_for = |path: &str| extra.as_deref() == Some(path);
    let mut documents = loading::of_project(&tree.root, tree.files.iter().cloned(), options.extra);
    // An imported README or a file of the user's own is loaded, but is not the project's to check.
    documents.retain(|it| {
        is_asked_for(&it.found_at) || (it.found_at.ends_with(".md") && !it.found_at.starts_with('~'))
    });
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
        documents: &documents,
        personal: &personal,
        experience: &experience,
    });
    let config = LiveConfig::new(config::path(home)).current().config;
    findings.retain(|finding| !config.silences(project, finding));
    Inspection { has_whole_history: past.is_whole || documents.is_empty(), documents, findings }
}

/// An inspection as the daemon needs it.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub fixes: Vec<Proposal>,
    pub files: Vec<String>,
}

/// What the hidden command `inspect` prints.
pub fn report(home: &Home, project: &Project, with_staged: bool) -> Report {
    let Inspection { documents, findings, .. } = inspect(home, project, Options { with_staged, extra: None });
    let mut fixes = fixes::proposals(&findings, &documents, &project.checkout);
    fixes.retain(|fix| plan::plan(fix, &Checkout::at(&project.checkout)).is_ok());
    Report { findings, fixes, files: documents.into_iter().map(|document| document.path).collect() }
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
