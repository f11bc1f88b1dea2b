//! The user's answers to proposals: their buttons, what each does, and how that is confirmed.

use anyhow::{Result, anyhow};
use axum::Form;
use axum::extract::{Path, Query};
use axum::response::Response;
use evo_core::model::{ProposalId, ProposalState, WrongState};
use evo_core::text::counted;
use maud::{Markup, html};
use serde::Deserialize;

use super::view::{Parameters, Refused, View};
use super::{Outcome, Page, respond};
use crate::html::prose;
use crate::http::api::Choice;
use crate::http::{Place, Refusal};
use crate::inbox::apply::{self, Decided};
use crate::inbox::question::Decision;
use crate::inbox::{self, UnknownProposal, rewording};
use crate::ops::decide::{Preview, Withdraw};
use crate::rules;

#[derive(Deserialize)]
pub struct Wording {
    text: String,
}

#[derive(Deserialize)]
pub struct Answer {
    #[serde(flatten)]
    choice: Choice,
    /// What stood in the card's field for the wording.
    text: Option<String>,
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
        form id={ (decision) "-" (id) } method="post" action=(view.action(&format!("decide/{id}"))) {
            input type="hidden" name="decision" value=(decision);
            input type="hidden" name="fingerprint" value=(fingerprint);
            button.primary[["accept", "undo"].contains(&decision)] aria-keyshortcuts=[Some(key).filter(|it| !it.is_empty())] {
                (label) @if !key.is_empty() { kbd aria-hidden="true" { (key) } }
            }
        }
    }
}

pub async fn decide(
    at: Place,
    Path(id): Path<ProposalId>,
    Query(given): Query<Parameters>,
    Form(Answer { mut choice, text }): Form<Answer>,
) -> Result<Response, Refusal> {
    let list = if matches!(choice, Choice::Undo { .. }) { Page::History } else { Page::Inbox };
    respond(at, list, Parameters { id: id.0.clone(), ..given }, move |view| {
        if let (Choice::Accept { fingerprint }, Some(text)) = (&mut choice, text) {
            match with_wording(view, &id, fingerprint, &text) {
                Ok(reworded) => *fingerprint = reworded,
                Err(error) => return refused_wording(view, text, error),
            }
        }
        let notice = told(view, choice.carry_out(&view.scope, id))?;
        let page = match view.given.rule.as_str() {
            "" => list,
            rule if rules::read(&view.scope)?.find(rule).is_some() => Page::Rule,
            _ => Page::Rules,
        };
        Ok(Outcome::GoTo(view.link_with_notice(page, notice)?))
    })
    .await
}

/// The yes covers the diff that was shown, with the words that were typed. Returns that diff's fingerprint.
fn with_wording(view: &View, id: &ProposalId, shown: &str, text: &str) -> Result<String> {
    let fingerprint =
        || view.ask(Preview { id: id.clone(), decision: Decision::Accept }).map(|it| it.fingerprint);
    if !fingerprint().is_ok_and(|now| now == shown) {
        // The decision itself then says what has changed.
        return Ok(shown.into());
    }
    rewording::reword(&view.scope, id, text)?;
    fingerprint()
}

fn refused_wording(view: &View, text: String, error: anyhow::Error) -> Result<Outcome> {
    let refused = Refused { fields: [("text".into(), text)].into(), error };
    super::inbox::proposal_page(view, Some(&refused)).map(Outcome::Refused)
}

/// What has become of a proposal. A second click finds the first one's work done, which is no failure.
fn told(view: &View, outcome: Result<Decided>) -> Result<Markup> {
    let (id, state, is_as_wanted) = match outcome.map_err(anyhow::Error::downcast::<WrongState>) {
        Ok(Decided { id, state, .. }) => (id, state, true),
        Err(Ok(WrongState { id, state, is_as_wanted })) => (id, state, is_as_wanted),
        Err(Err(error)) if error.is::<UnknownProposal>() => {
            return Ok(html! { p.card role="status" { "That proposal is no longer in the inbox." } });
        }
        Err(Err(error)) => return Ok(view.alert(&error)),
    };
    let title = view.scope.store().read(|db| inbox::entry(db, view.scope.id, &id))?.proposal.title;
    let (done, meanwhile) = match state {
        ProposalState::Accepted => ("Applied", "applied"),
        ProposalState::Trying => ("On trial", "put on trial"),
        ProposalState::Undone => ("Undone", "undone"),
        ProposalState::Rejected => ("Rejected", "rejected"),
        ProposalState::Waiting => ("Back in the inbox", "returned to the inbox"),
    };
    Ok(html! {
        p.card.good[is_as_wanted].bad[!is_as_wanted] role="status" {
            @if is_as_wanted { (done) ": " (prose(title.trim_end_matches('.'))) ". " }
            @else { "Nothing was changed, because “" (prose(&title)) "” has been " (meanwhile) " since that page was shown. " }
            (view.way_back(&id, &title, state))
        }
    })
}

/// The form has the `decision`, and each ticked proposal's id with the fingerprint of what was shown.
pub async fn decide_several(
    at: Place,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<Response, Refusal> {
    respond(at, Page::Inbox, Parameters::default(), move |view| {
        let (decision, ticked): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(name, _)| name == "decision");
        if ticked.is_empty() {
            return Ok(Outcome::GoTo(view.link_with_notice(Page::Inbox, view.alert(&anyhow!("no proposal was ticked")))?));
        }
        let ticked: Vec<_> = ticked.into_iter().map(|(id, fingerprint)| (ProposalId(id), fingerprint)).collect();
        let (verb, outcomes) = match decision.first().map(|(_, value)| value.as_str()) {
            Some("accept") => ("Applied", apply::accept_each(&view.scope, &ticked)),
            Some("reject") => return ask_before_rejecting(view, &ticked).map(Outcome::Content),
            Some("reject-confirmed") => ("Rejected", ticked.iter().map(|(id, _)| apply::reject(&view.scope, id)).collect()),
            _ => anyhow::bail!("the decision must be `accept` or `reject`"),
        };
        let is_done = |outcome: &Result<Decided>| {
            outcome.as_ref().err().is_none_or(|it| it.downcast_ref::<WrongState>().is_some_and(|it| it.is_as_wanted))
        };
        let (done, left): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(is_done);
        let notice = html! {
            p.card.good role="status" { (verb) " " (counted(done.len(), "proposal")) ". " a href=(view.link(Page::History)) { "See the history" } }
            @for outcome in left { (told(view, outcome)?) }
        };
        Ok(Outcome::GoTo(view.link_with_notice(Page::Inbox, notice)?))
    })
    .await
}

fn ask_before_rejecting(view: &View, ticked: &[(ProposalId, String)]) -> Result<Markup> {
    let title =
        |id| view.scope.store().read(|db| inbox::entry(db, view.scope.id, id)).map(|it| it.proposal.title);
    Ok(html! {
        form.card method="post" action=(view.address("decide-several")) {
            h2 { "Reject " (counted(ticked.len(), "proposal")) "?" }
            ul { @for (id, fingerprint) in ticked { li { (prose(&title(id)?)) input type="hidden" name=(id) value=(fingerprint); } } }
            p.quiet { "History will list them, and can return each to the inbox." }
            div.actions {
                button name="decision" value="reject-confirmed" { "Reject them" }
                a.button href=(view.link(Page::Inbox)) { "Keep them" }
            }
        }
    })
}

pub async fn reword(
    at: Place,
    Path(id): Path<ProposalId>,
    Query(given): Query<Parameters>,
    Form(Wording { text }): Form<Wording>,
) -> Result<Response, Refusal> {
    respond(
        at,
        Page::Proposal,
        Parameters { id: id.0.clone(), ..given },
        move |view| match rewording::reword(&view.scope, &id, &text) {
            Ok(()) => Ok(Outcome::GoTo(format!("{}&id={id}", view.action("proposal")))),
            Err(error) => refused_wording(view, text, error),
        },
    )
    .await
}

pub async fn withdraw(at: Place, Path(id): Path<ProposalId>) -> Result<Response, Refusal> {
    respond(at, Page::Inbox, Parameters::default(), move |view| {
        view.ask(Withdraw { id })?;
        Ok(Outcome::GoTo(view.link(Page::Inbox)))
    })
    .await
}
