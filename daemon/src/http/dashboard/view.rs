//! What every page is made from: its project, its parameters, and the addresses of the other pages.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use evo_core::model::{ProposalId, ProposalState};
use evo_core::text::{pattern, printable};
use maud::{Markup, PreEscaped, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::Page;
use crate::engine::{Engine, Scope};
use crate::html::prose;
use crate::http::access;
use crate::ops::ledger::ListInbox;
use crate::ops::{self, Operation};
use crate::store::proposals;

const MENU: [Page; 7] =
    [Page::Overview, Page::Inbox, Page::Rules, Page::Skills, Page::Trials, Page::Patterns, Page::History];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    /// The rule or the proposal that the page is about.
    pub id: String,
    /// The key of what has just been done.
    pub notice: String,
    pub search: String,
    pub show: super::rules::Filter,
    /// The rule from whose page the user has come, and to which a decision leads back.
    pub rule: String,
    /// Which part of a long list, from 1.
    pub part: usize,
}

/// What a form held when it was refused.
pub struct Refused {
    pub fields: HashMap<String, String>,
    pub error: anyhow::Error,
}

pub struct View<'a> {
    pub scope: Scope<'a>,
    pub given: Parameters,
    pub folder: &'a Path,
    token: String,
}

impl<'a> View<'a> {
    pub fn new(engine: &'a Engine, folder: &'a Path, given: Parameters) -> Result<Self> {
        Ok(Self {
            scope: ops::caught_up(engine, folder)?,
            given,
            folder,
            token: engine.visits.key(&engine.home)?,
        })
    }

    pub fn ask<O: Operation>(&self, operation: O) -> Result<O::Output> {
        operation.run(&self.scope)
    }

    pub fn proposal_id(&self) -> ProposalId {
        ProposalId(self.given.id.clone())
    }

    pub fn address(&self, path: &str) -> String {
        format!("/dashboard/{path}{}", access::query(&self.token, self.folder))
    }

    /// For a form or a link that is to lead back to where the user is.
    pub fn action(&self, path: &str) -> String {
        let rule = utf8_percent_encode(&self.given.rule, NON_ALPHANUMERIC);
        format!("{}&part={}&rule={rule}", self.address(path), self.given.part)
    }

    /// No page shows a proposal's id, so outside a command it is named by its title.
    pub fn explain(&self, error: &anyhow::Error) -> Markup {
        let titled = |found: &regex::Captures| {
            let find = |id: regex::Match| {
                self.scope
                    .store()
                    .read(|db| proposals::find(db, self.scope.id, &ProposalId(id.as_str().into())))
                    .ok()?
            };
            found.get(1).and_then(find).map_or(found[0].to_owned(), |it| format!("“{}”", it.proposal.title))
        };
        prose(&pattern!(r"`skill-evo [^`]*`|`?(p-[0-9a-f]{10})`?").replace_all(&format!("{error:#}"), titled))
    }

    pub fn alert(&self, error: &anyhow::Error) -> Markup {
        html! { p.card.bad role="alert" { "That did not work: " (self.explain(error)) "." } }
    }

    pub fn link(&self, page: Page) -> String {
        self.address(&page.to_string().to_lowercase())
    }

    /// The page about one rule or proposal.
    pub fn link_to(&self, page: Page, id: impl ToString) -> String {
        format!("{}&id={}", self.link(page), utf8_percent_encode(&id.to_string(), NON_ALPHANUMERIC))
    }

    /// The link that takes back whatever brought a proposal into this state.
    pub fn way_back(&self, id: &ProposalId, title: &str, state: ProposalState) -> Markup {
        let (page, label) = match state {
            _ if !self.folder.is_dir() => return html! {},
            ProposalState::Accepted => (Page::Undo, "Undo"),
            ProposalState::Trying => (Page::Trials, "See how it stands"),
            ProposalState::Undone => (Page::Proposal, "Apply again"),
            ProposalState::Rejected => (Page::Undo, "Return to the inbox"),
            ProposalState::Waiting => (Page::Proposal, "Open it"),
        };
        let address = format!("{}&id={id}", self.action(&page.to_string().to_lowercase()));
        html! { a href=(address) aria-label={ (label) ": " (printable(title)) } { (label) } }
    }

    /// A form is answered with this address, so that a reload does not send it again.
    pub fn link_with_notice(&self, page: Page, notice: Markup) -> Result<String> {
        Ok(format!(
            "{}&part={}&notice={}",
            self.link_to(page, &self.given.rule),
            self.given.part,
            self.scope.engine.visits.leave_notice(notice.into_string())?
        ))
    }

    pub fn notice(&self) -> Markup {
        PreEscaped(self.scope.engine.visits.take_notice(&self.given.notice).unwrap_or_default())
    }

    /// A form that is sent by GET drops the query of its address.
    pub fn hidden_query(&self) -> Markup {
        html! {
            input type="hidden" name="token" value=(self.token);
            input type="hidden" name="project" value=(self.folder.to_string_lossy());
        }
    }

    /// The part of `all` that was asked for, and the links to the others.
    pub fn part_of<'l, T>(&self, page: Page, all: &'l [T], size: usize) -> (&'l [T], Markup) {
        let parts = all.len().div_ceil(size).max(1);
        let part = self.given.part.clamp(1, parts);
        let (start, end) = ((part - 1) * size, all.len().min(part * size));
        let search = utf8_percent_encode(&self.given.search, NON_ALPHANUMERIC);
        let address = |part: usize| {
            format!(
                "{}&search={search}&show={}&part={part}",
                self.link_to(page, &self.given.id),
                self.given.show
            )
        };
        let links = html! {
            @if parts > 1 {
                div.actions {
                    @if part > 1 { a.button href=(address(part - 1)) { "Previous" } }
                    @if part < parts { a.button href=(address(part + 1)) { "Next" } }
                    span.quiet { (start + 1) " to " (end) " of " (all.len()) }
                }
            }
        };
        (&all[start..end], links)
    }

    pub fn header(&self, current: Page) -> Result<Markup> {
        let (waiting, projects) = (self.ask(ListInbox)?.len(), self.scope.engine.all_projects()?);
        let name =
            |folder: &Path| printable(&folder.file_name().unwrap_or_default().to_string_lossy()).to_string();
        let kept = if MENU.contains(&current) { current } else { Page::Overview }.to_string().to_lowercase();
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
                    summary { "Project: " (name(self.folder)) }
                    ul {
                        @for (_, folder) in &projects {
                            li {
                                a href={ "/dashboard/" (kept) (access::query(&self.token, folder)) } { (name(folder)) }
                                span.quiet { " " (printable(&folder.to_string_lossy())) @if !folder.is_dir() { " (gone)" } }
                            }
                        }
                        @if projects.is_empty() { li { "No project has a session yet." } }
                    }
                }
            } }
        })
    }
}
