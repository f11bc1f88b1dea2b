//! Filing proposals and deciding on them, from a terminal.

use std::io::{self, Read};

use anyhow::Result;
use evo_core::model::{ProposalId, ProposalState};

use super::arguments::{Choice, Format};
use super::terminal::{Misuse, ask, json, report, require_yes, say, show_diff};
use crate::inbox::apply::Decided;
use crate::inbox::question::{Decision, Question};
use crate::ops::client::Client;
use crate::ops::decide::{Confirm, Preview, Reject, Withdraw};
use crate::ops::ledger::ListInbox;
use crate::ops::propose::Propose;

const INPUT_LIMIT: u64 = 1 << 20;

pub fn propose(client: &Client, format: Format) -> Result<()> {
    let expected =
        r#"expected up to 1 MiB of {"title", "evidence": [id], "edits": [{"path", "old", "new"}]}"#;
    let misuse = |error: &dyn std::error::Error| Misuse(format!("{expected}: {error}"));
    let input = io::read_to_string(io::stdin().take(INPUT_LIMIT)).map_err(|error| misuse(&error))?;
    let draft =
        serde_json::from_str(&evo_core::text::decode(input.as_bytes())).map_err(|error| misuse(&error))?;
    report(format, &client.call(Propose(draft))?, |filed| {
        format!("Filed as {}. `skill-evo inbox` shows it.", filed.id)
    })
}

pub fn confirm(client: &Client, Choice { id, yes }: Choice, decision: Decision) -> Result<()> {
    let question = client.call(Preview { id: id.clone(), decision })?;
    show_diff(&question.shown.text)?;
    if !yes {
        require_yes(match decision {
            Decision::Accept => "Apply it?",
            Decision::Try => "Try it?",
            Decision::Undo => "Undo it?",
        })?;
    }
    carry_out(client, id, decision, question.fingerprint).map(drop)
}

/// Shows a proposal and asks: yes, no or skip. Returns the paths that were written.
pub fn offer(client: &Client, question: Question, id: ProposalId, yes: bool) -> Result<Vec<String>> {
    show_diff(&question.shown.text)?;
    // Fetched before the answer, so that a trial too is bound to the diff that was on the screen.
    let trial = question
        .trial_terms
        .map(|terms| {
            client.call(Preview { id: id.clone(), decision: Decision::Try }).map(|it| (terms, it.fingerprint))
        })
        .transpose()?;
    let (prompt, choices) = match &trial {
        Some((terms, _)) => {
            (format!("{terms}\nApply it, or try it first?"), &["yes", "no", "try", "skip"][..])
        }
        None => ("Apply it?".into(), &["yes", "no", "skip"][..]),
    };
    let written = match if yes { Some("yes") } else { ask(&prompt, choices)? } {
        Some("try") => carry_out(
            client,
            id,
            Decision::Try,
            trial.map(|(_, fingerprint)| fingerprint).unwrap_or_default(),
        )?,
        Some("yes") => carry_out(client, id, Decision::Accept, question.fingerprint)?,
        Some("no") => reject(client, id).map(|()| Vec::new())?,
        None => say(format!(
            "No answer came, so it stays in the inbox. `skill-evo accept {id} --yes` applies it."
        ))
        .map(|()| Vec::new())?,
        _ => say("Skipped. It stays in the inbox.").map(|()| Vec::new())?,
    };
    say("").map(|()| written)
}

fn carry_out(
    client: &Client,
    id: ProposalId,
    decision: Decision,
    fingerprint: String,
) -> Result<Vec<String>> {
    tell(client.call(Confirm { id, decision, fingerprint })?)
}

pub fn reject(client: &Client, id: ProposalId) -> Result<()> {
    tell(client.call(Reject { id })?).map(drop)
}

fn tell(Decided { id, state, paths }: Decided) -> Result<Vec<String>> {
    say(match state {
        ProposalState::Accepted => format!("Applied. `skill-evo undo {id}` takes it back."),
        ProposalState::Trying => "On trial: it is applied if it helps, and withdrawn if it hurts. `skill-evo trials` shows how it stands.".into(),
        ProposalState::Undone => format!("Undone. `skill-evo accept {id}` applies it again."),
        ProposalState::Rejected => format!("Rejected. It will not return without new evidence, or `skill-evo undo {id}`."),
        ProposalState::Waiting => "It is back in the inbox.".into(),
    })?;
    Ok(paths)
}

pub fn inbox(client: &Client, format: Format) -> Result<()> {
    let waiting = client.call(ListInbox)?;
    if format.json {
        return json(&waiting);
    }
    if waiting.is_empty() {
        return say(
            "No proposals are waiting. `/skill-evo evolve`, in Claude Code, makes them from your corrections.",
        );
    }
    let total = waiting.len();
    for (index, row) in waiting.into_iter().enumerate() {
        say(format!("── {} of {total} ──", index + 1))?;
        match client.call(Preview { id: row.id.clone(), decision: Decision::Accept }) {
            Ok(question) => drop(offer(client, question, row.id, false)?),
            Err(stale) => {
                say(format!("{}\n\n{stale:#}\n", row.title))?;
                match ask("Drop it?", &["drop", "skip"])? {
                    Some("drop") => client.call(Withdraw { id: row.id }).and_then(|()| say("Dropped.\n"))?,
                    _ => say("Skipped. It stays in the inbox.\n")?,
                }
            }
        }
    }
    Ok(())
}
