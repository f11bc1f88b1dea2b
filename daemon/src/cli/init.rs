//! `skill-evo scan` and `skill-evo init`.

use std::path::PathBuf;

use anyhow::Result;
use evo_workspace::forge::opportunities::describe;
use evo_workspace::scan;
use evo_workspace::tree::Tree;

use super::arguments::{Format, Init};
use super::check::project_at;
use super::decide;
use super::terminal::{report, say, show_diff};
use crate::inbox::question::Decision;
use crate::ops::client::Client;
use crate::ops::decide::Preview;
use crate::ops::forge::{Facts, ProposeFacts};

pub fn scan(client: &Client, path: Option<PathBuf>, format: Format) -> Result<()> {
    let (project, within) = project_at(path.as_ref().unwrap_or(&client.folder))?;
    // One package of a monorepo can be scanned by naming it.
    let named = Some(project.checkout.join(within)).filter(|folder| path.is_some() && folder.is_dir());
    report(format, &scan::scan(&Tree::read(&named.unwrap_or(project.checkout))), describe)
}

pub fn run(client: &Client, Init { yes, dry_run, with, prefix }: Init) -> Result<()> {
    let (project, _) = project_at(&client.folder)?;
    say(describe(&scan::scan(&Tree::read(&project.checkout))))?;
    let client = Client { folder: project.checkout, ..client.clone() };
    match client.call(ProposeFacts { dry_run })? {
        Facts::Nothing => say("No new fact is sure without a model.")?,
        Facts::Diff(diff) => show_diff(&diff).and_then(|()| say("Nothing was written."))?,
        Facts::Filed(id) => {
            let question = client.call(Preview { id: id.clone(), decision: Decision::Accept })?;
            decide::offer(&client, question, id, yes)?;
        }
    }
    let naming = prefix.map(|prefix| format!("(names start with {prefix})"));
    let command = format!("/skill-evo {}", with.into_iter().chain(naming).collect::<Vec<_>>().join(" "));
    say(format!(
        "Type `{}` in Claude Code for the rest: Claude reads the project, and writes its rules and skills.",
        command.trim()
    ))
}
