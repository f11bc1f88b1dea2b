//! `skill-evo check`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use evo_core::model::{Finding, Severity};
use evo_core::text::counted;
use evo_workspace::check;
use evo_workspace::project::Project;

use super::arguments::{Check, Output};
use super::terminal::{Misuse, json, say};
use super::{decide, diagnostics};
use crate::config::{self, LiveConfig};
use crate::findings::{Options, inspect};
use crate::inbox::fixes::FileFixes;
use crate::inbox::question::Decision;
use crate::ops::client::Client;
use crate::ops::decide::Preview;

/// The project that holds `path`. Outside git, a file or a skill belongs to the folder around its `.claude`.
pub fn project_at(path: &Path) -> Result<(Project, String)> {
    let Ok(path) = path.canonicalize() else { bail!(Misuse(format!("there is no {}", path.display()))) };
    let owner = path.ancestors().find(|folder| folder.ends_with(".claude")).and_then(Path::parent);
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let project = Some(Project::of(folder))
        .filter(Project::is_repository)
        .unwrap_or_else(|| Project::plain(owner.unwrap_or(folder)));
    let within = path.strip_prefix(&project.checkout)?.to_string_lossy().into_owned();
    Ok((project, within))
}

pub fn run(client: &Client, options: Check) -> Result<ExitCode> {
    if options.rules {
        check::lints()
            .try_for_each(|rule| say(format!("{} ({})\n    {}", rule.name, rule.category, rule.about)))?;
        return Ok(ExitCode::SUCCESS);
    }
    let (project, within) = project_at(options.path.as_ref().unwrap_or(&client.folder))?;
    let within = if options.path.is_some() { within } else { String::new() };
    let extra = project.checkout.join(&within).is_file().then(|| within.clone());
    if options.fix {
        fix(&Client { folder: project.checkout.clone(), ..client.clone() }, &within, options.yes)?;
    }
    if let Some(problem) = LiveConfig::new(config::path(&client.home)).current().problem {
        eprintln!("skill-evo: {}", evo_core::text::printable(&problem));
    }
    let mut inspection = inspect(&client.home, &project, Options { extra, with_staged: true });
    inspection.findings.retain(|finding| Path::new(&finding.file).starts_with(&within));
    let findings = &inspection.findings;
    match if options.json { Output::Json } else { options.format } {
        Output::Json => json(
            &serde_json::json!({ "findings": findings, "whole_history": inspection.has_whole_history() }),
        )?,
        Output::Sarif => json(&diagnostics::sarif(findings))?,
        Output::Github => findings.iter().try_for_each(|finding| say(diagnostics::annotation(finding)))?,
        Output::Text => {
            findings.iter().try_for_each(diagnostics::show)?;
            let files =
                inspection.documents.iter().filter(|it| Path::new(&it.path).starts_with(&within)).count();
            say(summary(findings, files))?;
            if !inspection.has_whole_history() {
                say(
                    "Git's history is shallow or missing, so moved and removed paths may have gone unnoticed.",
                )?;
            }
        }
    }
    Ok(ExitCode::from(u8::from(findings.iter().any(|finding| finding.severity != Severity::Info))))
}

fn summary(findings: &[Finding], files: usize) -> String {
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let tally = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")]
        .map(|(severity, noun)| counted(count(severity), noun));
    let fixable = match findings
        .iter()
        .filter(|finding| finding.splice.is_some() || finding.edit_elsewhere.is_some())
        .count()
    {
        0 => String::new(),
        fixable => format!(" `skill-evo check --fix` offers to mend {fixable}."),
    };
    format!(
        "Checked {}: {}.{fixable}",
        counted(files, "file"),
        if findings.is_empty() { "no findings".into() } else { tally.join(", ") }
    )
}

/// Two fixes may rest on the same words, so what is left is worked out anew after each round.
fn fix(client: &Client, within: &str, yes: bool) -> Result<()> {
    let mut offered = Vec::new();
    loop {
        let mut fixes = client
            .call(FileFixes {
                within: within.into(),
                is_asked_for: true,
                reopens_rejected: !yes && offered.is_empty(),
            })?
            .fixes;
        fixes.retain(|(_, findings)| !offered.contains(findings));
        let before = offered.len();
        for (id, findings) in fixes {
            let Ok(question) = client.call(Preview { id: id.clone(), decision: Decision::Accept }) else {
                continue;
            };
            offered.push(findings);
            decide::offer(client, question, id, yes)?;
        }
        if offered.len() == before {
            return Ok(());
        }
    }
}
