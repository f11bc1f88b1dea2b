//! Reading a project's signals: as a list, or as the brief for an analysis.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use evo_core::brief::{self, Material};
use evo_core::lessons::set::LessonSet;
use evo_core::model::{ProposalId, ProposalState, SignalId, SignalKind, Stamp};
use evo_core::offers::backoff::{Backoff, OfferKind};
use evo_core::signals::cluster::cluster;
use evo_core::text::one_line;
use evo_workspace::edit::digest;
use evo_workspace::instructions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::Reject;
use super::measurer::Measurer;
use super::{Operation, Scope};
use crate::store::{Db, events, observations, proposals, sessions, signals, voices};

/// More signals than a brief can show, so that clusters are counted well.
pub const CONSIDERED: u32 = 2_000;

#[derive(Serialize, Deserialize)]
pub struct ListSignals {
    pub with_candidates: bool,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct SignalRow {
    pub id: SignalId,
    pub kind: SignalKind,
    pub score: f64,
    pub quote: String,
    pub pending: bool,
    pub context: String,
    pub session: String,
    pub at: Stamp,
    /// The best signal among those that say the same.
    pub cluster: SignalId,
    /// In how many independent sessions that was said. `score` has grown with each.
    pub sessions: usize,
    /// The clusters that say the opposite.
    pub conflicts: Vec<SignalId>,
}

impl Operation for ListSignals {
    const NAME: &str = "signals";
    type Output = Vec<SignalRow>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        let open = |teaching| scope.store().read(|db| signals::open(db, scope.id, teaching, u32::MAX));
        let mut rows = Vec::new();
        for mut filed in [open(true)?, open(false)?] {
            filed.retain(|it| self.with_candidates || it.signal.kind != SignalKind::Candidate);
            let sessions: HashMap<&SignalId, &String> =
                filed.iter().map(|it| (&it.signal.id, &it.session)).collect();
            for cluster in cluster(&filed) {
                rows.extend(cluster.members.iter().map(|signal| SignalRow {
                    id: signal.id.clone(),
                    kind: signal.kind,
                    score: cluster.confidence_in(signal),
                    quote: signal.quote.clone(),
                    pending: signal.kind.teaches(),
                    context: signal.context.clone(),
                    session: sessions[&signal.id].clone(),
                    at: Stamp(signal.at),
                    cluster: cluster.members[0].id.clone(),
                    sessions: cluster.conversations.len(),
                    conflicts: cluster.conflicts.iter().copied().cloned().collect(),
                }));
            }
        }
        Ok(rows)
    }
}

#[derive(Serialize, Deserialize)]
pub struct GetBrief {
    /// Whether this begins an analysis, or is only a look.
    pub begin_analysis: bool,
    /// The client's id of the one session to cover.
    #[serde(default)]
    pub session: Option<String>,
}

impl Operation for GetBrief {
    const NAME: &str = "brief";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let root = &scope.project.checkout;
        let files = instructions::read_all(root);
        let library = Arc::clone(&Measurer::catch_up(scope)?.library);
        let digest = instructions::read_small(&root.join(digest::PATH)).unwrap_or_default();
        let settled: Vec<&str> = digest.lines().rev().filter(|line| digest::is_entry(line)).collect();
        let brief = scope.store().read(|db| {
            let find = |id: &String| {
                let found = sessions::find(db, id)?.filter(|session| session.project_id == scope.id);
                found.map(|session| session.id).with_context(|| {
                    format!("nothing of the session `{}` is on record in this project", one_line(id, 60))
                })
            };
            let session = self.session.as_ref().map(find).transpose()?;
            let open = |teaching| match session {
                Some(session) => signals::open_in(db, session, teaching, CONSIDERED),
                None => signals::open(db, scope.id, teaching, CONSIDERED),
            };
            Ok(brief::compose(&Material {
                settled: &settled,
                files: &files,
                waiting: &proposals::in_state(db, scope.id, ProposalState::Waiting)?,
                rejected: &proposals::in_state(db, scope.id, ProposalState::Rejected)?,
                teaching: &open(true)?,
                informing: &open(false)?,
                pending: session.map_or_else(
                    || signals::pending(db, scope.id),
                    |session| signals::pending_in(db, session),
                )?,
                events: &session.map_or(Ok(Vec::new()), |session| events::latest(db, session, CONSIDERED))?,
                checkout: &root.to_string_lossy(),
                personal: &instructions::personal(scope.engine.home.root(), scope.project.main_folder()),
                rules: &library.rules,
                recurrences: &recurrences(db, scope, &library)?,
                router: &*scope.engine.router(db, &scope.project)?,
            }))
        })?;
        let mut heading = format!("# skill-evo brief for {}", root.display());
        if self.begin_analysis {
            let analysis = scope.store().write(|db| {
                let project = sessions::ensure_project(db, &scope.project.identity)?;
                voices::update(
                    db,
                    project,
                    if self.session.is_some() { OfferKind::Offer } else { OfferKind::Trigger },
                    Backoff::note_taken_up,
                )?;
                signals::begin_analysis(db, project, &brief.covered)
            })?;
            heading += &format!(" (analysis {analysis})");
        }
        Ok(format!("{heading}\n\n{}", brief.text))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Finish {
    /// The number in the brief's heading. Leave it out to record rejections only.
    pub analysis: Option<i64>,
    /// Proposals that the user said in words that they do not want. A plain No is a skip, not a rejection.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub rejected: Vec<ProposalId>,
    /// Signals that hold a lesson for which this analysis had no room. They return in the next brief.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub keep: Vec<SignalId>,
    /// Under "Did these come back?": the corrections that repeat the lesson beside them.
    #[serde(default)]
    pub same: Vec<String>,
    /// Under "Did these come back?": those that are about something else.
    #[serde(default)]
    pub different: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Remaining {
    pub pending_signals: u32,
    pub waiting_proposals: usize,
}

impl Operation for Finish {
    const NAME: &str = "finish";
    type Output = Remaining;

    fn run(self, scope: &Scope) -> Result<Remaining> {
        for id in self.rejected {
            Reject { id }.run(scope)?;
        }
        scope.store().write(|db| {
            // Citing one in a proposal has settled it meanwhile, which is no reason to refuse.
            let listed = observations::recurrences(db, scope.id, false)?;
            for (id, is_same) in
                self.same.iter().map(|id| (id, true)).chain(self.different.iter().map(|id| (id, false)))
            {
                let found = listed.iter().find(|(subject, signal, _)| recurrence_id(subject, signal) == *id);
                let (subject, signal, _) = found.with_context(|| {
                    format!("`{}` is not listed under \"Did these come back?\"", one_line(id, 40))
                })?;
                observations::judge(db, scope.id, subject, signal, is_same)?;
                // That may decide a trial.
                scope.engine.behind.notify_one();
            }
            if let Some(analysis) = self.analysis {
                let was_open = signals::finish_analysis(db, scope.id, analysis, &self.keep)?;
                ensure!(
                    was_open,
                    "there is no open analysis {analysis}; its number is in the brief's heading"
                );
            }
            Ok(Remaining {
                pending_signals: signals::pending(db, scope.id)?,
                waiting_proposals: proposals::in_state(db, scope.id, ProposalState::Waiting)?.len(),
            })
        })
    }
}

/// Corrections that look like a lesson's own, each beside that lesson.
fn recurrences(db: &Db, scope: &Scope, library: &LessonSet) -> Result<Vec<String>> {
    let line = |(subject, id, quote): (String, SignalId, String)| {
        let on_trial = || library.trials.iter().find(|it| it.subject() == subject).map(|it| &it.lesson);
        let lesson = library.find(&subject).map(|held| &held.lesson).or_else(on_trial)?;
        let said = quote
            .strip_prefix(evo_core::signals::words::SAID_AGAIN)
            .map_or(&*quote, |it| it.trim_matches('"'));
        Some(format!(
            "- {} \"{}\" | lesson: {}\n",
            recurrence_id(&subject, &id),
            one_line(said, 120),
            one_line(&lesson.text, 100)
        ))
    };
    Ok(observations::recurrences(db, scope.id, true)?.into_iter().filter_map(line).collect())
}

/// One correction may look like several lessons, and is judged against each.
fn recurrence_id(subject: &str, signal: &SignalId) -> String {
    evo_core::text::short_id('r', &[subject, &signal.0])
}
