//! `skill-evo scan` and `skill-evo init`.

use std::path::PathBuf;

use anyhow::Result;
use evo_core::text::counted;
use evo_workspace::forge::opportunities::describe;
use evo_workspace::forge::{Answers, Piece};
use evo_workspace::scan;
use evo_workspace::scan::State;
use evo_workspace::tree::Tree;

use super::arguments::{Format, Init};
use super::check::project_at;
use super::decide;
use super::terminal::{report, say, show_diff};
use crate::findings::{Options, inspect};
use crate::inbox::question::Decision;
use crate::ops::client::Client;
use crate::ops::decide::Preview;
use crate::ops::forge::{ForgePiece, PlanPieces};

pub fn scan(client: &Client, path: Option<PathBuf>, format: Format) -> Result<()> {
    let (project, within) = project_at(path.as_ref().unwrap_or(&client.folder))?;
    // One package of a monorepo can be scanned by naming it.
    let named = Some(project.checkout.join(within)).filter(|folder| path.is_some() && folder.is_dir());
    report(format, &scan::scan(&Tree::read(&named.unwrap_or(project.checkout))), describe)
}

pub fn run(client: &Client, Init { yes, dry_run, mut with, prefix }: Init) -> Result<()> {
    let (project, _) = project_at(&client.folder)?;
    let (tree, answers) = (Tree::read(&project.checkout), Answers { prefix, ..Answers::default() });
    let scan = answers.clone().over(scan::scan(&tree));
    say(describe(&scan))?;
    with.extend(with.contains(&Piece::Digest).then_some(Piece::Knowledge));
    let pieces = client.call(PlanPieces { asked_for: with, answers: answers.clone() })?;
    if pieces.is_empty() {
        let covered =
            if scan.state == State::Initialize { "" } else { ": your instructions already cover this" };
        return say(format!(
            "Nothing to add{covered}. `skill-evo init --with PIECE` makes a piece that you want anyway; `--help` lists them."
        ));
    }
    if dry_run {
        pieces.iter().try_for_each(|(_, diff)| show_diff(diff))?;
        return say("Nothing was written.");
    }
    let (client, mut written) = (Client { folder: project.checkout.clone(), ..client.clone() }, Vec::new());
    for (piece, _) in pieces {
        match client.call(ForgePiece { piece, answers: answers.clone() }) {
            Ok(Some(id)) => written.extend(decide::offer(
                &client,
                client.call(Preview { id: id.clone(), decision: Decision::Accept })?,
                id,
                yes,
            )?),
            Ok(None) => say(format!("The project has {piece} already.\n"))?,
            Err(refusal) => say(format!("Left out {piece}: {refusal:#}\n"))?,
        }
    }
    let findings = inspect(&client.home, &project, Options::default()).findings;
    let left = findings.iter().filter(|finding| written.contains(&finding.file)).count();
    let verdict = if left == 0 {
        "finds nothing in them".into()
    } else {
        format!("has {} in them", counted(left, "finding"))
    };
    say(format!(
        "Wrote {}; `skill-evo check` {verdict}. `skill-evo log` lists the changes, and `undo` takes one back.",
        counted(written.len(), "file")
    ))
}
