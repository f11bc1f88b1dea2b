//! The dashboard: a file a page, rendered here, with nothing fetched.

mod inbox;
mod lessons;
mod overview;
mod patterns;
mod skills;
mod trials;

use std::sync::Arc;

use super::blocking;
use anyhow::Result;
use axum::Router;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use evo_core::model::ProposalId;
use evo_core::text::printable;
use maud::{Markup, PreEscaped, html};
use serde::Deserialize;

use super::{Place, Refusal, access};
use crate::engine::{self, Engine};
use crate::html::document;
use crate::ops::ledger::ListInbox;
use crate::ops::{self, Operation};

#[derive(Clone, Copy, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
enum Page {
    Overview,
    Inbox,
    Skills,
    Lessons,
    Trials,
    Patterns,
    /// Asks before taking a change back.
    Undo,
}

const MENU: [Page; 6] =
    [Page::Overview, Page::Inbox, Page::Skills, Page::Lessons, Page::Trials, Page::Patterns];

#[derive(Deserialize)]
struct Extras {
    /// The change to undo, or the one that was just decided.
    id: Option<ProposalId>,
    done: Option<inbox::Done>,
}

/// What a page is made from.
struct View<'a> {
    engine: &'a Engine,
    folder: &'a std::path::Path,
    scope: engine::Scope<'a>,
    token: String,
}

pub fn routes() -> Router<Arc<Engine>> {
    Router::new()
        .route("/", get(async |at, Query(extras)| respond(at, Page::Overview, Ok(extras)).await))
        .route(
            "/dashboard/{page}",
            get(async |at, Path(page), Query(extras)| respond(at, page, Ok(extras)).await),
        )
        .route("/dashboard/decide/{id}", post(inbox::decide))
}

/// With a refusal in place of the extras, the page says what went wrong.
async fn respond(at: Place, page: Page, extras: Result<Extras, Refusal>) -> Result<Response, Refusal> {
    let folder = at.folder.clone();
    blocking(&at.engine, move |engine| {
        let (view, nonce) = (View { engine, folder: &folder, scope: ops::caught_up(engine, &folder)?, token: access::token(&engine.home)? }, access::random_hex()?);
        let content = extras.and_then(|extras| view.content(page, extras).map_err(|error| Refusal(StatusCode::CONFLICT, format!("{error:#}"))));
        let (code, content) = match content {
            Ok(content) => (StatusCode::OK, content),
            Err(Refusal(code, reason)) => (code, html! { div.card.bad role="alert" { p { "That did not work: " (printable(&reason)) "." } a href=(view.link(Page::Inbox)) { "Back to the inbox" } } }),
        };
        let policy = format!("default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'");
        let body = html! {
            (view.header(page)?)
            main { h1 { (page) } (content) }
            @if page == Page::Inbox { script nonce=(nonce) { (PreEscaped(include_str!("keys.js"))) } }
        };
        let page = document(&format!("{page} · skill-evo"), &nonce, body).into_string();
        Ok((code, [(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response())
    })
    .await
}

impl View<'_> {
    fn ask<O: Operation>(&self, operation: O) -> Result<O::Output> {
        operation.run(&self.scope)
    }

    fn address(&self, path: &str) -> String {
        format!("/dashboard/{path}{}", access::query(&self.token, self.folder))
    }

    fn link(&self, page: Page) -> String {
        self.address(&page.to_string().to_lowercase())
    }

    fn undo_link(&self, id: &ProposalId, title: &str) -> Markup {
        html! { a href={ (self.link(Page::Undo)) "&id=" (id) } aria-label={ "Undo: " (printable(title)) } { "Undo" } }
    }

    fn content(&self, page: Page, Extras { id, done }: Extras) -> Result<Markup> {
        let content = match page {
            Page::Overview => overview::page(self),
            Page::Inbox => inbox::page(self),
            Page::Skills => skills::page(self),
            Page::Lessons => lessons::page(self),
            Page::Trials => trials::page(self),
            Page::Patterns => patterns::page(self),
            Page::Undo => inbox::undo_page(self, id.clone().unwrap_or(ProposalId(String::new()))),
        }?;
        Ok(
            html! { @if let Some((done, id)) = done.zip(id) { (inbox::confirmation(self, done, &id)?) } (content) },
        )
    }

    fn header(&self, current: Page) -> Result<Markup> {
        let (waiting, projects) = (self.ask(ListInbox)?.len(), self.engine.latest_checkouts()?);
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(html! {
            header { div {
                strong { "skill-evo" }
                nav aria-label="Pages" {
                    @for page in MENU {
                        a href=(self.link(page)) aria-current=[(page == current).then_some("page")] {
                            (page) @if page == Page::Inbox && waiting > 0 { " (" (waiting) ")" }
                        }
                    }
                }
                details {
                    summary aria-label={ "Project: " (printable(&name)) } { (printable(&name)) }
                    ul {
                        @for (_, project) in &projects { li { a href={ "/" (access::query(&self.token, project)) } { (printable(&project.to_string_lossy())) } } }
                        @if projects.is_empty() { li { "No project has a session yet." } }
                    }
                }
            } }
        })
    }
}

/// The first cell heads its row. On a phone, each other cell shows its column's name.
fn table<const N: usize>(columns: [&str; N], rows: impl IntoIterator<Item = [Markup; N]>) -> Markup {
    html! {
        table {
            thead { tr { @for column in columns { th scope="col" { (column) } } } }
            tbody {
                @for row in rows {
                    tr { th scope="row" { (row[0]) } @for (column, cell) in columns.iter().zip(&row).skip(1) { td data-label=(column) { (cell) } } }
                }
            }
        }
    }
}

fn empty(what: &str, command: &str, rest: &str) -> Markup {
    html! { div.card { p { (what) } p.quiet { "Run " code { (command) } " " (rest) } } }
}
