//! The brief: what Claude reads to evolve the instructions.

use std::sync::Arc;

use anyhow::{Context, Result};
use evo_core::brief::{self, Material};
use evo_core::lessons::set::LessonSet;
use evo_core::model::Proposer;
use evo_core::model::{ProposalState, SignalId};
use evo_core::offers::backoff::{Backoff, OfferKind};
use evo_core::rules::RuleSet;
use evo_core::text::one_line;
use evo_workspace::edit::digest;
use evo_workspace::instructions;
use evo_workspace::instructions::rules::auto_memory_files;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::measuring::Measurer;
use crate::store::{Db, backoffs, events, observations, proposals, sessions, signals};

/// More signals than a brief can show, so that clusters are counted well.
pub const CONSIDERED: u32 = 2_000;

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
        let lesson_set = Arc::clone(&Measurer::catch_up(scope)?.lesson_set);
        let (rules, router) = (scope.rules()?, scope.engine.snapshots.current(&scope.project)?.router);
        let settled = settled(scope)?;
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
                auto_memory: &RuleSet::new(
                    &auto_memory_files(scope.project.main_folder()),
                    &LessonSet::default(),
                ),
                rules: &rules,
                recurrences: &recurrences(db, scope, &lesson_set)?,
                router: &router,
            }))
        })?;
        let mut heading = format!("# skill-evo brief for {}", root.display());
        if self.begin_analysis {
            let analysis = scope.store().write(|db| {
                let project = sessions::ensure_project(db, &scope.project.identity)?;
                backoffs::update(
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

/// Corrections that look like a lesson's own, each beside that lesson.
fn recurrences(db: &Db, scope: &Scope, lesson_set: &LessonSet) -> Result<Vec<String>> {
    let line = |(subject, id, quote): (String, SignalId, String)| {
        let on_trial = || lesson_set.trials.iter().find(|it| it.subject() == subject).map(|it| &it.lesson);
        let lesson = lesson_set.find(&subject).map(|loaded| &loaded.lesson).or_else(on_trial)?;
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
pub fn recurrence_id(subject: &str, signal: &SignalId) -> String {
    evo_core::text::short_id('r', &[subject, &signal.0])
}

/// The titles of the user's own changes and of those in an old digest, the latest first.
fn settled(scope: &Scope) -> Result<Vec<String>> {
    let ledger = scope.store().read(|db| proposals::ledger(db, scope.id))?;
    let standing =
        ledger.iter().filter(|it| it.state == ProposalState::Accepted && it.proposal.by == Proposer::Caller);
    let own = standing
        .map(|it| format!("- {} {} ({})", it.proposal.created_at.date(), it.proposal.title, it.proposal.id));
    let digest = scope.checkout().open(digest::PATH).ok().and_then(|file| file.before).unwrap_or_default();
    let is_others =
        |line: &&str| digest::is_entry(line) && ledger.iter().all(|it| !line.contains(&it.proposal.id.0));
    Ok(own.chain(digest.lines().rev().filter(is_others).map(Into::into)).collect())
}
