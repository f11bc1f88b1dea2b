//! Checking a checkout. The command line does this by itself, with no daemon.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use evo_clients::claude_code::paths::client_home;
use evo_core::model::{Finding, Happening, Proposal, SignalKind};
use evo_core::text::shell::simple_commands;
use evo_workspace::check::{self, Experience, Replacement, Subject, fixes};
use evo_workspace::edit::checkout::Checkout;
use evo_workspace::edit::plan;
use evo_workspace::git::history::GitHistory;
use evo_workspace::instructions::document::{self, Document};
use evo_workspace::project::Project;
use evo_workspace::tree::Tree;
use serde::{Deserialize, Serialize};
use skill_evo_hook::home::Home;

use crate::config::{self, LiveConfig};
use crate::store::{Db, events, open, sessions, signals};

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
    let documents = document::read_all(&tree, options.extra);
    let past = if documents.is_empty() {
        GitHistory::default()
    } else {
        GitHistory::read(&tree, &cache(home), options.with_staged)
    };
    let personal =
        client_home().map_or(Vec::new(), |client| check::personal_documents(&client, project.main_folder()));
    // In CI there is no record, and the rules that need one stay silent.
    let experience =
        open::reader(&open::database(home)).and_then(|db| experience(&db, project)).unwrap_or_default();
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
#[derive(Serialize, Deserialize)]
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
pub fn apart(home: &Home, project: &Project, with_staged: bool) -> Result<Report> {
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

fn experience(db: &Db, project: &Project) -> Result<Experience> {
    let Some(project) = sessions::find_project(db, &project.identity)? else {
        return Ok(Experience::default());
    };
    let mut replaced = BTreeMap::<String, Replacement>::new();
    let mut last_failure = BTreeMap::new();
    for recovery in signals::of_kind(db, project, SignalKind::Recovery)? {
        let cited = recovery.events.iter().map(|id| events::cited(db, project, &format!("e-{}", &id[..12])));
        let events: Vec<_> =
            cited.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(|(event, _)| event).collect();
        let (failures, successes): (Vec<_>, Vec<_>) =
            events.iter().partition(|event| event.what.has_failed());
        let [success] = successes[..] else { continue };
        for (failure, failed, worked) in failures
            .iter()
            .filter_map(|failure| Some((failure, sole_command(&failure.what)?, sole_command(&success.what)?)))
        {
            // What both end with is the day's own argument, such as one test file.
            let shared = failed
                .iter()
                .rev()
                .zip(worked.iter().rev())
                .take_while(|(a, b)| a == b && (a.contains(['/', '.']) || a.starts_with('-')))
                .count();
            let [failed, worked] = [failed, worked].map(|words| {
                shlex::try_join(words[..(words.len() - shared).max(1)].iter().map(String::as_str))
                    .unwrap_or_default()
            });
            last_failure
                .entry(failed.clone())
                .and_modify(|at| *at = failure.at.max(*at))
                .or_insert(failure.at);
            replaced.entry(failed.clone()).or_insert(Replacement { failed, times: 0, worked }).times += 1;
        }
    }
    let mut replacements = Vec::new();
    for replacement in replaced.into_values().filter(|it| it.times >= 2 && it.failed != it.worked) {
        if !events::has_worked_since(db, project, &replacement.failed, last_failure[&replacement.failed])? {
            replacements.push(replacement);
        }
    }
    let mut deprecations: Vec<String> =
        signals::of_kind(db, project, SignalKind::Deprecation)?.into_iter().map(|it| it.quote).collect();
    deprecations.sort();
    deprecations.dedup();
    Ok(Experience { replacements, deprecations })
}

fn sole_command(what: &Happening) -> Option<Vec<String>> {
    let Happening::Command { command, .. } = what else { return None };
    let commands: Vec<_> =
        simple_commands(command).into_iter().filter(|command| !command.is_routine()).collect();
    (commands.len() == 1).then(|| commands[0].words().to_vec())
}

/// The findings, with no fix filed.
#[derive(Serialize, Deserialize)]
pub struct ListFindings;

impl super::Operation for ListFindings {
    const NAME: &str = "findings";
    type Output = Vec<Finding>;

    fn run(self, scope: &super::Scope) -> Result<Vec<Finding>> {
        Ok(apart(&scope.engine.home, &scope.project, false)?.findings)
    }
}
