//! What every page is made from: its project, its parameters, and the addresses of the other pages.

use std::path::Path;

use anyhow::Result;
use evo_core::model::{ProposalId, ProposalState};
use evo_core::text::printable;
use maud::{Markup, PreEscaped, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::Page;
use crate::engine::{Engine, Scope};
use crate::http::access;
use crate::ops::ledger::ListInbox;
use crate::ops::{self, Operation};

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
    /// Which part of a long list, from 1.
    pub part: usize,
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

    pub fn link(&self, page: Page) -> String {
        self.address(&page.to_string().to_lowercase())
    }

    /// The page about one rule or proposal.
    pub fn link_to(&self, page: Page, id: impl ToString) -> String {
        format!("{}&id={}", self.link(page), utf8_percent_encode(&id.to_string(), NON_ALPHANUMERIC))
    }

    pub fn undo_link(&self, id: &ProposalId, title: &str) -> Markup {
        html! { a href=(self.link_to(Page::Undo, id)) aria-label={ "Undo: " (printable(title)) } { "Undo" } }
    }

    /// The link that takes back whatever brought a proposal into this state.
    pub fn way_back(&self, id: &ProposalId, title: &str, state: ProposalState) -> Markup {
        let (page, label) = match state {
            ProposalState::Accepted => return self.undo_link(id, title),
            ProposalState::Trying => (Page::Trials, "See how it stands"),
            ProposalState::Undone => (Page::Proposal, "Apply again"),
            ProposalState::Rejected => (Page::Undo, "Return to the inbox"),
            ProposalState::Waiting => (Page::Proposal, "Open it"),
        };
        html! { a href=(self.link_to(page, id)) aria-label={ (label) ": " (printable(title)) } { (label) } }
    }

    /// A form is answered with this address, so that a reload does not send it again.
    pub fn link_with_notice(&self, page: Page, notice: Markup) -> Result<String> {
        Ok(format!(
            "{}&notice={}",
            self.link(page),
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
        let address = |part: usize| format!("{}&search={search}&part={part}", self.link(page));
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
