//! The user's answers to proposals: their buttons, what each does, and how that is confirmed.

use anyhow::{Result, ensure};
use axum::Form;
use axum::extract::Path;
use axum::response::Response;
use evo_core::model::{ProposalId, ProposalState};
use evo_core::text::{counted, printable};
use maud::{Markup, html};
use serde::Deserialize;

use super::view::{Parameters, View};
use super::{Outcome, Page, inbox, respond};
use crate::html::prose;
use crate::http::api::Choice;
use crate::http::{Place, Refusal};
use crate::inbox::question::{Decision, Question};
use crate::inbox::rewording;
use crate::ops::decide::{Confirm, Preview, Reject, Withdraw};
use crate::ops::ledger::ListLedger;

#[derive(Clone, Copy, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Done {
    Applied,
    Trying,
    Undone,
    Rejected,
}

#[derive(Deserialize)]
pub struct Wording {
    text: String,
}

pub fn button(
    view: &View,
    id: &ProposalId,
    decision: &str,
    fingerprint: &str,
    label: &str,
    key: &str,
) -> Markup {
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

pub fn confirmation(view: &View) -> Result<Markup> {
    let Some(done) = view.given.done else { return Ok(html! {}) };
    let id = view.proposal_id();
    let change =
        view.ask(ListLedger)?.into_iter().find(|it| it.id == id && it.state == ProposalState::Accepted);
    Ok(html! {
        p.card.good role="status" {
            @match (done, change) {
                (Done::Applied, Some(change)) => { "Applied: " (printable(&change.title)) ". " (view.undo_link(&id, &change.title)) },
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
        Choice::Accept { .. } => (Page::Inbox, Done::Applied),
        Choice::Try { .. } => (Page::Inbox, Done::Trying),
        Choice::Reject => (Page::Inbox, Done::Rejected),
        Choice::Undo { .. } => (Page::History, Done::Undone),
    };
    respond(at, page, Parameters::default(), move |view| {
        choice.carry_out(&view.scope, id.clone())?;
        Ok(Outcome::GoTo(format!("{}&done={done}", view.link_to(page, id))))
    })
    .await
}

/// The form has the `decision`, and each ticked proposal's id with the fingerprint of what was shown.
pub async fn decide_several(
    at: Place,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<Response, Refusal> {
    respond(at, Page::Inbox, Parameters::default(), move |view| {
        let (decision, ticked): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(name, _)| name == "decision");
        ensure!(!ticked.is_empty(), "no proposal was ticked");
        let ticked = ticked.into_iter().map(|(id, fingerprint)| (ProposalId(id), fingerprint));
        let (verb, outcomes): (_, Vec<Result<()>>) = match decision.first().map(|(_, value)| value.as_str()) {
            Some("accept") => ("Applied", accept_each(view, ticked)),
            Some("reject") => ("Rejected", ticked.map(|(id, _)| view.ask(Reject { id })).collect()),
            _ => anyhow::bail!("the decision must be `accept` or `reject`"),
        };
        let decided = outcomes.iter().filter(|it| it.is_ok()).count();
        Ok(Outcome::Content(html! {
            p.card.good role="status" { (verb) " " (counted(decided, "proposal")) ". " a href=(view.link(Page::History)) { "See the history" } }
            @for error in outcomes.iter().filter_map(|it| it.as_ref().err()) {
                p.card.bad role="alert" { "Left as it was: " (prose(&format!("{error:#}"))) "." }
            }
            (inbox::page(view)?)
        }))
    })
    .await
}

/// Each edit changes the file under the next. So all are first held to what was shown, and each may
/// then change only lines that its diff did.
fn accept_each(view: &View, ticked: impl Iterator<Item = (ProposalId, String)>) -> Vec<Result<()>> {
    let preview = |id: &ProposalId| view.ask(Preview { id: id.clone(), decision: Decision::Accept });
    let as_shown = |(id, fingerprint): (ProposalId, String)| {
        let shown = preview(&id)?;
        ensure!(
            shown.fingerprint == fingerprint,
            "the files of \"{}\" have changed since it was shown",
            shown.title
        );
        Ok((id, shown))
    };
    let accept = |checked: Result<(ProposalId, Question)>| {
        let (id, shown) = checked?;
        let now = preview(&id)?;
        let is_shown = |line: &str| {
            !line.starts_with(['+', '-'])
                || line[1..].trim().is_empty()
                || shown.diff.lines().any(|it| it == line)
        };
        ensure!(
            now.diff.lines().all(is_shown),
            "\"{}\" is a different edit now that the others are applied",
            now.title
        );
        view.ask(Confirm { id, decision: Decision::Accept, fingerprint: now.fingerprint }).map(drop)
    };
    let checked: Vec<_> = ticked.map(as_shown).collect();
    checked.into_iter().map(accept).collect()
}

pub async fn reword(
    at: Place,
    Path(id): Path<ProposalId>,
    Form(wording): Form<Wording>,
) -> Result<Response, Refusal> {
    respond(at, Page::Inbox, Parameters::default(), move |view| {
        rewording::reword(&view.scope, &id, &wording.text)?;
        Ok(Outcome::GoTo(view.link_to(Page::Proposal, id)))
    })
    .await
}

pub async fn withdraw(at: Place, Path(id): Path<ProposalId>) -> Result<Response, Refusal> {
    respond(at, Page::Inbox, Parameters::default(), move |view| {
        view.ask(Withdraw { id })?;
        Ok(Outcome::GoTo(view.link(Page::Inbox)))
    })
    .await
}
