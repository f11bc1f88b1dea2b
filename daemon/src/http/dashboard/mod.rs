//! The dashboard: a file a page, rendered here, with nothing fetched.

mod answers;
mod history;
mod inbox;
mod overview;
mod parts;
mod patterns;
mod rehearsal;
mod revision;
mod rule;
mod rules;
mod skills;
mod trials;
mod view;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, Query};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::{Markup, PreEscaped, html};
use serde::Deserialize;

use super::{Place, Refusal, blocking};
use crate::engine::{Engine, visits};
use crate::html::{document, prose};
use view::{Parameters, View};

/// A form spells a Chinese character in nine bytes.
const FORM_LIMIT: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
enum Page {
    Overview,
    Inbox,
    Rules,
    Skills,
    Trials,
    Patterns,
    History,
    /// One rule, and what can be done with it.
    Rule,
    /// One proposal of the inbox.
    Proposal,
    Rehearsal,
    /// Asks before taking a change back.
    Undo,
}

pub fn routes() -> Router<Arc<Engine>> {
    Router::new()
        .route("/", get(async |at, Query(given)| show(at, Page::Overview, given).await))
        .route("/dashboard/{page}", get(async |at, Path(page), Query(given)| show(at, page, given).await))
        .route("/dashboard/decide/{id}", post(answers::decide))
        .route("/dashboard/decide-several", post(answers::decide_several))
        .route("/dashboard/reword/{id}", post(answers::reword))
        .route("/dashboard/drop/{id}", post(answers::withdraw))
        .route("/dashboard/revise/{rule}", post(revision::revise))
        .route("/dashboard/unlink/{rule}", post(rule::unlink))
        .route("/dashboard/fix", post(skills::propose_fixes))
        .layer(DefaultBodyLimit::max(FORM_LIMIT))
}

/// What a request comes to.
enum Outcome {
    Content(Markup),
    /// A form again, with what was typed and what is wrong with it.
    Refused(Markup),
    GoTo(String),
}

async fn show(at: Place, page: Page, given: Parameters) -> Result<Response, Refusal> {
    respond(at, page, given, move |view| {
        let content = match page {
            Page::Overview => overview::page(view),
            Page::Inbox => inbox::page(view),
            Page::Rules => rules::page(view),
            Page::Skills => skills::page(view),
            Page::Trials => trials::page(view),
            Page::Patterns => patterns::page(view),
            Page::History => history::page(view),
            Page::Rule => rule::page(view, None),
            Page::Proposal => inbox::proposal_page(view, None),
            Page::Rehearsal => rehearsal::page(view),
            Page::Undo => history::undo_page(view),
        }?;
        Ok(Outcome::Content(html! { (view.notice()) (content) }))
    })
    .await
}

/// Does `work` for the request's project, and frames what it gives, or else says what went wrong.
async fn respond(
    at: Place,
    page: Page,
    given: Parameters,
    work: impl FnOnce(&View) -> Result<Outcome> + Send + 'static,
) -> Result<Response, Refusal> {
    blocking(&at.engine, move |engine| {
        let (view, nonce) = (View::new(engine, &at.folder, given)?, visits::random_hex()?);
        let (code, content) = match work(&view) {
            Ok(Outcome::GoTo(address)) => return Ok(Redirect::to(&address).into_response()),
            Ok(Outcome::Content(content)) => (StatusCode::OK, content),
            Ok(Outcome::Refused(content)) => (StatusCode::CONFLICT, content),
            Err(error) => (super::status_of(&error), failure(&view, page, &error)),
        };
        let body = html! {
            (view.header(page)?)
            main { h1 { (page) } (content) }
            @if matches!(page, Page::Inbox | Page::Proposal) {
                script nonce=(nonce) { (PreEscaped(include_str!("keys.js"))) }
            }
        };
        Ok(framed(code, &format!("{page} · skill-evo"), &nonce, body))
    })
    .await
}

fn failure(view: &View, page: Page, error: &anyhow::Error) -> Markup {
    let (back, name) = match page {
        Page::Rule | Page::Rehearsal => (Page::Rules, "rules"),
        _ => (Page::Inbox, "inbox"),
    };
    html! {
        div.card.bad role="alert" {
            p { "That did not work: " (view.explain(error)) "." }
            a href=(view.link(back)) { "Back to the " (name) ", as things are now" }
            @if page == Page::Rule { " · " a href=(view.link_to(page, &view.given.id)) { "Open the rule again" } }
        }
    }
}

fn framed(code: StatusCode, title: &str, nonce: &str, body: Markup) -> Response {
    let policy = format!(
        "default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; img-src data:; \
         form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    );
    let page = document(title, nonce, body).into_string();
    (code, [(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response()
}

/// A refusal, for a browser.
pub fn refusal_page(code: StatusCode, reason: &str) -> Response {
    let body = html! {
        main {
            h1 { "skill-evo" }
            div.card {
                @match code {
                    StatusCode::UNAUTHORIZED => p { "These pages show your prompts, so their address must hold a key." },
                    StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST | StatusCode::METHOD_NOT_ALLOWED => p { "There is no page at this address." },
                    StatusCode::PAYLOAD_TOO_LARGE => p { "That text is too long. Go back, and shorten it." },
                    _ => p { "That did not work: " (prose(reason)) "." },
                }
                p { "Run " code { "skill-evo dashboard" } " in your project's folder, and it opens the right address." }
                p.quiet { "In Claude Code, type " code { "! skill-evo dashboard" } "." }
            }
        }
    };
    framed(code, "skill-evo", &visits::random_hex().unwrap_or_default(), body)
}
