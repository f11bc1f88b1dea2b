//! Each proposal beside its evidence.

use anyhow::{Context, Result};
use evo_core::model::{Evidence, ProposalState};
use evo_core::text::{counted, printable};
use evo_workspace::edit::preview::cite;
use maud::{Markup, html};

use super::Page;
use super::answers::button;
use super::parts::{diff, empty};
use super::view::{Refused, View};
use crate::html::prose;
use crate::inbox::question::Decision;
use crate::inbox::{self, rewording};
use crate::ingest::transcripts;
use crate::ops::decide::Preview;
use crate::ops::ledger::{ListInbox, ListLedger, ProposalRow};

const PROPOSALS_AT_ONCE: usize = 20;
const SHOWN_EVIDENCE: usize = 3;

pub fn page(view: &View) -> Result<Markup> {
    let waiting = view.ask(ListInbox)?;
    if waiting.is_empty() {
        return Ok(empty(
            "No proposals are waiting. A proposal is a small edit of your instructions that needs your yes.",
            "/skill-evo evolve",
            "in Claude Code to make some from your corrections.",
        ));
    }
    let (shown, other_parts) = view.part_of(Page::Inbox, &waiting, PROPOSALS_AT_ONCE);
    Ok(html! {
        p.quiet { "What you said in the most sessions comes first. No file changes until you say yes." }
        @if shown.len() > 1 {
            form #several .card.actions.pinned method="post" action=(view.address("decide-several")) {
                label { input #tick-all type="checkbox"; " Tick all on this page" }
                button name="decision" value="accept" { "Apply the ticked" }
                button name="decision" value="reject" { "Reject the ticked" }
            }
        }
        @for (index, row) in shown.iter().enumerate() { (card(view, row, shown.get(index + 1).or(shown.first()).filter(|it| it.id != row.id), None)?) }
        (other_parts)
    })
}

pub fn proposal_page(view: &View, refused: Option<&Refused>) -> Result<Markup> {
    let undone = view.ask(ListLedger)?.into_iter().filter(|it| it.state == ProposalState::Undone);
    let row = view.ask(ListInbox)?.into_iter().chain(undone).find(|it| it.id == view.proposal_id());
    let row = row.context("that proposal is no longer waiting; it may have been decided in another tab")?;
    card(view, &row, None, refused)
}

/// `next` is the card to skip to, where there are several.
fn card(
    view: &View,
    row: &ProposalRow,
    next: Option<&ProposalRow>,
    refused: Option<&Refused>,
) -> Result<Markup> {
    let preview = |decision| view.ask(Preview { id: row.id.clone(), decision });
    let question = preview(Decision::Accept);
    let trial = row.trial_days.and_then(|days| Some((days, preview(Decision::Try).ok()?)));
    let proposal = view.scope.store().read(|db| inbox::entry(db, view.scope.id, &row.id))?.proposal;
    let has_its_log = |it: &Evidence| transcripts::logs_by_session(&view.scope).contains_key(&it.session);
    let can_be_rehearsed = proposal.lesson.is_some() && proposal.evidence.iter().any(has_its_log);
    let is_waiting = row.state == ProposalState::Waiting;
    Ok(html! {
        article.card.proposal id=(row.id) tabindex="-1" aria-label=(printable(&row.title)) {
            div.heading {
                h2 { (prose(&row.title)) }
                @if let Some(question) = question.as_ref().ok().filter(|_| next.is_some()) {
                    label.badge { input type="checkbox" form="several" name=(row.id) value=(question.fingerprint); " Tick" }
                }
            }
            div.halves {
                div {
                    (evidence(row))
                    @for note in question.iter().flat_map(|it| &it.notes) { p.quiet.lines { (prose(note)) } }
                    @if let Some(terms) = trial.as_ref().and_then(|(_, it)| it.trial_terms.as_ref()) { p.quiet { (prose(terms)) } }
                }
                @match &question {
                    Ok(question) => (diff(&question.diff)),
                    Err(error) => p.bad { (view.explain(error)) "." @if is_waiting { " If you drop it, its rule can be proposed again." } },
                }
            }
            div.actions {
                @match &question {
                    Ok(question) => (button(view, &row.id, "accept", &question.fingerprint, "Yes, apply it", "y")),
                    Err(_) if !is_waiting => {},
                    Err(_) => form method="post" action=(view.address(&format!("drop/{}", row.id))) { button { "Drop it" } },
                }
                @if let Some((days, trial)) = &trial {
                    (button(view, &row.id, "try", &trial.fingerprint, &format!("Start a trial, about {}", counted(*days, "day")), "t"))
                }
                @if is_waiting { (button(view, &row.id, "reject", "", "No", "n")) }
                @if let Some(next) = next {
                    a.button href={ "#" (next.id) } aria-keyshortcuts="s" { "Skip" kbd aria-hidden="true" { "s" } }
                }
                @if can_be_rehearsed {
                    a.button href=(view.link_to(Page::Rehearsal, &row.id)) { "Rehearse" }
                }
            }
            @if let Some(wording) = rewording::wording(&proposal).filter(|_| question.is_ok() && is_waiting) {
                @let accept = format!("accept-{}", row.id);
                details open[refused.is_some()] {
                    summary { "Edit the wording" }
                    @if let Some(refused) = refused { (view.alert(&refused.error)) }
                    textarea form=(accept) name="text" rows="3" aria-label="Wording" { (refused.and_then(|it| it.fields.get("text")).unwrap_or(&wording)) }
                    button form=(accept) formaction=(view.action(&format!("reword/{}", row.id))) { "Show the new edit" }
                }
            }
        }
    })
}

fn evidence(row: &ProposalRow) -> Markup {
    let (first, rest) = row.evidence.split_at(row.evidence.len().min(SHOWN_EVIDENCE));
    let quotes = |cited: &[crate::ops::ledger::Citation]| {
        html! { @for it in cited { blockquote { (prose(&cite(it.kind, *it.at, &it.quote))) } } }
    };
    html! {
        (quotes(first))
        @if !rest.is_empty() { details { summary.quiet { (rest.len()) " more" } (quotes(rest)) } }
    }
}
