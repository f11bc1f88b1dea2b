//! Each proposal beside its evidence, and the answers to it.

use crate::http::blocking;
use anyhow::Result;
use axum::Form;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use evo_core::model::{ProposalId, ProposalState};
use evo_core::text::{counted, printable};
use evo_workspace::edit::preview::cite;
use maud::{Markup, html};
use serde::Deserialize;

use super::{Page, View, empty, respond};
use crate::html::prose;
use crate::http::api::Choice;
use crate::http::{Place, Refusal, access};
use crate::inbox::question::Decision;
use crate::ops::decide::Preview;
use crate::ops::ledger::{ListInbox, ListLedger, ProposalRow};

const SHOWN_PROPOSALS: usize = 30;
const SHOWN_EVIDENCE: usize = 4;

#[derive(Clone, Copy, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Done {
    Applied,
    Trying,
    Undone,
    Rejected,
}

pub fn page(view: &View) -> Result<Markup> {
    let waiting = view.ask(ListInbox)?;
    Ok(html! {
        @if waiting.is_empty() { (empty("No proposals are waiting.", "/skill-evo evolve", "in Claude Code to make some from your corrections.")) }
        @for (index, row) in waiting.iter().take(SHOWN_PROPOSALS).enumerate() { (card(view, row, index, waiting.len().min(SHOWN_PROPOSALS))) }
        @if waiting.len() > SHOWN_PROPOSALS { p.quiet { (waiting.len() - SHOWN_PROPOSALS) " more follow once these are decided." } }
    })
}

fn card(view: &View, row: &ProposalRow, index: usize, total: usize) -> Markup {
    let preview = |decision| view.ask(Preview { id: row.id.clone(), decision });
    let (question, trial) = (
        preview(Decision::Accept),
        row.trial_days.and_then(|days| Some((days, preview(Decision::Try).ok()?))),
    );
    html! {
        article.card.proposal id={ "proposal-" (index) } tabindex="-1" aria-label=(printable(&row.title)) {
            div.heading { h2 { (prose(&row.title)) } span.badge { (index + 1) " of " (total) } }
            div.halves {
                div {
                    @for it in row.evidence.iter().take(SHOWN_EVIDENCE) { blockquote { (prose(&cite(it.kind, *it.at, &it.quote))) } }
                    @if row.evidence.len() > SHOWN_EVIDENCE { p.quiet { "and " (row.evidence.len() - SHOWN_EVIDENCE) " more" } }
                    @for note in question.iter().flat_map(|it| &it.notes) { p.quiet.lines { (prose(note)) } }
                    @if let Some(terms) = trial.as_ref().and_then(|(_, it)| it.trial_terms.as_ref()) { p.quiet { (prose(terms)) } }
                }
                @match &question {
                    Ok(question) => (diff(&question.diff)),
                    Err(error) => p.bad { (printable(&format!("{error:#}"))) },
                }
            }
            div.actions {
                @if let Ok(question) = &question { (answer(view, &row.id, "accept", &question.fingerprint, "Yes, apply it", "y")) }
                @if let Some((days, trial)) = &trial { (answer(view, &row.id, "try", &trial.fingerprint, &format!("Try it, about {}", counted(*days, "day")), "t")) }
                (answer(view, &row.id, "reject", "", "No", "n"))
                a.button href={ "#proposal-" ((index + 1) % total) } aria-keyshortcuts="s" { "Skip" kbd aria-hidden="true" { "s" } }
            }
        }
    }
}

fn answer(view: &View, id: &ProposalId, decision: &str, fingerprint: &str, label: &str, key: &str) -> Markup {
    html! {
        form method="post" action=(view.address(&format!("decide/{id}"))) {
            input type="hidden" name="decision" value=(decision);
            input type="hidden" name="fingerprint" value=(fingerprint);
            button.primary[["accept", "undo"].contains(&decision)] aria-keyshortcuts=[Some(key).filter(|it| !it.is_empty())] {
                (label) @if !key.is_empty() { kbd aria-hidden="true" { (key) } }
            }
        }
    }
}

fn diff(text: &str) -> Markup {
    html! {
        @if text.is_empty() { p.quiet { "No file changes." } } @else {
            pre.diff {
                @for line in text.lines().filter(|line| !line.is_empty()) {
                    @match line.as_bytes()[0] {
                        b'+' => ins { (line) },
                        b'-' => del { (line) },
                        b' ' => span { (line) },
                        _ => b { (line) },
                    }
                }
            }
        }
    }
}

pub fn undo_page(view: &View, id: ProposalId) -> Result<Markup> {
    let question = view.ask(Preview { id: id.clone(), decision: Decision::Undo })?;
    Ok(html! {
        article.card {
            h2 { (prose(&question.title)) }
            @for note in &question.notes { p { (prose(note)) } }
            (diff(&question.diff))
            div.actions { (answer(view, &id, "undo", &question.fingerprint, "Undo it", "")) a.button href=(view.link(Page::Lessons)) { "Keep it" } }
        }
    })
}

pub fn confirmation(view: &View, done: Done, id: &ProposalId) -> Result<Markup> {
    let change =
        view.ask(ListLedger)?.into_iter().find(|it| it.id == *id && it.state == ProposalState::Accepted);
    Ok(html! {
        p.card.good role="status" {
            @match (done, change) {
                (Done::Applied, Some(change)) => { "Applied: " (printable(&change.title)) ". " (view.undo_link(id, &change.title)) },
                (Done::Applied | Done::Undone, _) => "Undone.",
                (Done::Trying, _) => { "On trial. " a href=(view.link(Page::Trials)) { "See how it stands" } },
                (Done::Rejected, _) => "Rejected. It will not return without new evidence.",
            }
        }
    })
}

pub async fn decide(
    at: Place,
    Path(id): Path<ProposalId>,
    Form(choice): Form<Choice>,
) -> Result<Response, Refusal> {
    let (page, done) = match choice {
        Choice::Accept { .. } => ("inbox", Done::Applied),
        Choice::Try { .. } => ("inbox", Done::Trying),
        Choice::Reject => ("inbox", Done::Rejected),
        Choice::Undo { .. } => ("lessons", Done::Undone),
    };
    if let Err(refusal) = choice.carry_out(&at, id.clone()).await {
        return respond(at, Page::Inbox, Err(refusal)).await;
    }
    let query = access::query(&blocking(&at.engine, |engine| access::token(&engine.home)).await?, &at.folder);
    Ok(Redirect::to(&format!("/dashboard/{page}{query}&done={done}&id={id}")).into_response())
}
