//! The JSON routes.

use std::sync::Arc;

use super::blocking;
use crate::engine::Scope;
use crate::inbox::apply::Decided;
use crate::ops::Operation;
use axum::Router;
use axum::http::StatusCode;
use evo_core::model::{ProposalId, ProposalState};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refusal;
use super::openapi::Api;
use crate::engine::Engine;
use crate::inbox::question::Decision;
use crate::jobs::catch_up;
use crate::ops::decide::{Confirm, Preview, Reject};
use crate::ops::ledger::{ListInbox, ListLedger};
use crate::ops::rules::ListRules;
use crate::ops::signals::ListSignals;
use crate::ops::skills::ListSkills;
use crate::ops::status::{self, GetStatus};
use crate::report::gather::GetReport;

const LONGEST_PAGE: usize = 500;

pub fn routes() -> Router<Arc<Engine>> {
    Api::new()
        .get("/health", "Whether the daemon answers", |_, Nothing {}| async {
            Ok(Health { ok: true, version: env!("CARGO_PKG_VERSION") })
        })
        .get("/status", "Counts over all projects", |at, Nothing {}| async move {
            blocking(&at.engine, |engine| {
                catch_up::run_or_log(engine);
                status::overview(engine)
            })
            .await
        })
        .get(
            "/api/v1/status",
            "The counts, the project's own, problems and jobs",
            |at, Nothing {}| async move { at.perform(GetStatus).await },
        )
        .get("/api/v1/signals", "Signals that are not reviewed yet", |at, page: Paging| async move {
            page.of(at.perform(ListSignals { with_low_ranked: false }).await?)
        })
        .get("/api/v1/proposals", "Proposals that are waiting", |at, page: Paging| async move {
            page.of(at.perform(ListInbox).await?)
        })
        .get_one(
            "/api/v1/proposals/{id}",
            "The diff of a decision, with its fingerprint",
            |at, id, Intended { decision }| async move { at.perform(Preview { id, decision }).await },
        )
        .post_one(
            "/api/v1/proposals/{id}",
            "Accept, try, undo or reject it",
            |at, id, choice: Choice| async move {
                super::blocking(&at.engine, move |engine| {
                    choice.carry_out(&crate::ops::caught_up(engine, &at.folder)?, id)
                })
                .await
            },
        )
        .get(
            "/api/v1/changes",
            "Changes that were made or undone, the latest first",
            |at, page: Paging| async move {
                let decided = at.perform(ListLedger).await?.into_iter();
                page.of(decided.filter(|row| row.state != ProposalState::Rejected).collect())
            },
        )
        .get("/api/v1/skills", "Installed skills", |at, page: Paging| async move {
            page.of(at.perform(ListSkills).await?)
        })
        .get("/api/v1/rules", "Rules, wherever they stand", |at, page: Paging| async move {
            page.of(at.perform(ListRules).await?.in_force().into_iter().cloned().collect())
        })
        .get("/api/v1/lessons", "Lessons", |at, page: Paging| async move {
            page.of(at.perform(ListRules).await?.with_lessons().into_iter().cloned().collect())
        })
        .get("/api/v1/trials", "The verdict on each trial and lesson", |at, page: Paging| async move {
            page.of(at.perform(ListRules).await?.with_verdicts().into_iter().cloned().collect())
        })
        .get("/api/v1/report", "The report of a stretch of time", |at, window: GetReport| async move {
            window.validate().map_err(|error| Refusal(StatusCode::BAD_REQUEST, error.to_string()))?;
            at.perform(window).await
        })
        .finish("/api/v1/openapi.json")
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

#[derive(Serialize, JsonSchema)]
struct Health {
    ok: bool,
    version: &'static str,
}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    /// From 1 to 500. Default: 50.
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PageOf{T}")]
struct Page<T> {
    items: Vec<T>,
    total: usize,
    /// Null on the last page.
    next_offset: Option<usize>,
}

impl Paging {
    fn of<T>(self, all: Vec<T>) -> Result<Page<T>, Refusal> {
        let limit = Some(self.limit.unwrap_or(50)).filter(|it| (1..=LONGEST_PAGE).contains(it));
        let limit = limit.ok_or_else(|| {
            Refusal(StatusCode::BAD_REQUEST, format!("`limit` is from 1 to {LONGEST_PAGE}"))
        })?;
        let next_offset = self.offset.checked_add(limit).filter(|next| *next < all.len());
        Ok(Page {
            total: all.len(),
            next_offset,
            items: all.into_iter().skip(self.offset).take(limit).collect(),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Intended {
    #[serde(default)]
    decision: Decision,
}

/// Whatever changes a file names the diff that was seen, by its fingerprint.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum Choice {
    Accept { fingerprint: String },
    Try { fingerprint: String },
    Undo { fingerprint: String },
    Reject,
}

impl Choice {
    pub(super) fn carry_out(self, scope: &Scope, id: ProposalId) -> anyhow::Result<Decided> {
        let (decision, fingerprint) = match self {
            Self::Accept { fingerprint } => (Decision::Accept, fingerprint),
            Self::Try { fingerprint } => (Decision::Try, fingerprint),
            Self::Undo { fingerprint } => (Decision::Undo, fingerprint),
            Self::Reject => return Reject { id }.run(scope),
        };
        Confirm { id, decision, fingerprint }.run(scope)
    }
}
