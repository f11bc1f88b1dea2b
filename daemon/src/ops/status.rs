//! Is it working, and is anything waiting?

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use evo_core::model::{ProposalState, Stamp};
use evo_core::offers::backoff::OfferKind;
use evo_core::offers::trigger::{self, Backlog, Trigger};
use evo_workspace::clock;
use evo_workspace::project::Project;
use serde::{Deserialize, Serialize};
use skill_evo_hook::home::Home;
use skill_evo_hook::spool;
use skill_evo_hook::version::Version;

use super::{Engine, Operation, Scope};
use crate::config::ProjectSettings;
use crate::observe::projects::Activity;
use crate::store::{Db, ProjectId, counters, events, proposals, sessions, signals, voices};

/// Covers all projects. It holds no prompt text and no path, so HTTP serves it without a token.
#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Overview {
    pub events: u32,
    pub sessions: u32,
    pub projects: usize,
    pub pending_signals: u32,
    pub waiting_proposals: u32,
    pub last_event: Option<Stamp>,
    /// The state of the project that is closest to speaking.
    pub trigger: Trigger,
    pub paused: bool,
    pub spooled: usize,
    pub skipped: BTreeMap<String, i64>,
    pub daemon: Daemon,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Daemon {
    pub pid: u32,
    pub version: String,
    pub url: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Status {
    #[serde(flatten)]
    pub overview: Overview,
    pub project: ProjectStatus,
    pub problems: Vec<String>,
    pub jobs: Vec<super::schedule::JobRow>,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ProjectStatus {
    pub path: PathBuf,
    pub paused: bool,
    pub excluded: bool,
    pub pending_signals: u32,
    pub waiting_proposals: usize,
    pub running_trials: usize,
    pub trigger: Trigger,
    pub quiet_until: Option<Stamp>,
}

#[derive(Serialize, Deserialize)]
pub struct GetStatus;

impl Operation for GetStatus {
    const NAME: &str = "status";
    type Output = Status;

    fn run(self, scope: &Scope) -> Result<Status> {
        let settings = scope.settings();
        if scope.id != ProjectId::UNSEEN && !settings.excluded {
            scope.engine.tell_watcher(Activity::In(scope.project.checkout.clone()));
        }
        let project = scope.store().read(|db| {
            let (trigger, pending_signals) = trigger(db, scope.id, &settings)?;
            let quiet_until = voices::load(db, scope.id, OfferKind::Trigger)?.until();
            Ok(ProjectStatus {
                path: scope.project.checkout.clone(),
                paused: settings.paused,
                excluded: settings.excluded,
                pending_signals,
                waiting_proposals: proposals::in_state(db, scope.id, ProposalState::Waiting)?.len(),
                running_trials: proposals::in_state(db, scope.id, ProposalState::Trying)?.len(),
                trigger,
                quiet_until: (quiet_until > clock::now()).then_some(Stamp(quiet_until)),
            })
        })?;
        let notices = fs::read_to_string(notices(&scope.engine.home)).unwrap_or_default();
        let problems =
            scope.engine.config.current().problem.into_iter().chain(notices.lines().map(Into::into));
        let malformed: Vec<String> = scope
            .library()?
            .malformed
            .iter()
            .map(|(path, it)| format!("{path}:{}: {}", it.line, it.reason))
            .collect();
        let problems = problems.chain(malformed);
        Ok(Status {
            overview: overview(scope.engine)?,
            project,
            problems: problems.collect(),
            jobs: scope.store().read(super::schedule::list)?,
        })
    }
}

pub fn overview(engine: &Engine) -> Result<Overview> {
    let config = engine.config.current().config;
    engine.store.read(|db| {
        let triggers = (sessions::projects(db)?.into_iter())
            .map(|(id, identity)| trigger(db, id, &config.for_project(&Project::plain(&identity))))
            .collect::<Result<Vec<_>>>()?;
        Ok(Overview {
            events: events::count(db)?,
            sessions: sessions::count(db)?,
            projects: triggers.len(),
            pending_signals: triggers.iter().map(|(_, pending)| pending).sum(),
            waiting_proposals: proposals::count_waiting(db)?,
            last_event: events::last_ingested(db)?.map(Stamp),
            trigger: triggers.iter().map(|(state, _)| *state).max().unwrap_or_default(),
            paused: config.is_paused(),
            spooled: spool::waiting(&engine.home).len(),
            skipped: counters::by_name(db)?,
            daemon: Daemon {
                pid: std::process::id(),
                version: Version::current().to_string(),
                url: engine.url.clone(),
            },
        })
    })
}

/// The state of a project's trigger, and its pending signals.
pub fn trigger(db: &Db, project: ProjectId, settings: &ProjectSettings) -> Result<(Trigger, u32)> {
    let backlog = Backlog {
        pending: signals::pending(db, project)?,
        sessions_since_analysis: sessions::since_analysis(db, project, settings.trigger_sessions)?,
    };
    let quiet = voices::load(db, project, OfferKind::Trigger)?;
    let threshold =
        Backlog { pending: settings.trigger_signals, sessions_since_analysis: settings.trigger_sessions };
    Ok((trigger::decide(&backlog, &threshold, &quiet, clock::now()), backlog.pending))
}

fn notices(home: &Home) -> PathBuf {
    home.root().join("notices")
}

/// Something that went wrong once. `status` shows it until a session has opened with it.
pub fn leave_notice(home: &Home, notice: &str) {
    tracing::warn!("{notice}");
    let earlier = fs::read_to_string(notices(home)).unwrap_or_default();
    let latest: Vec<&str> = [notice].into_iter().chain(earlier.lines().take(2)).collect();
    let _ = fs::write(notices(home), latest.join("\n"));
}

/// What a session should open with, if anything is wrong.
pub fn take_notice(engine: &Engine) -> Option<String> {
    let left = fs::read_to_string(notices(&engine.home))
        .ok()
        .filter(|_| fs::remove_file(notices(&engine.home)).is_ok());
    left.map(|text| text.replace('\n', "; ")).or(engine.config.current().problem)
}

/// Each project's latest checkout that is still there, the most recently used first.
pub fn projects(engine: &Engine) -> Result<Vec<(ProjectId, PathBuf)>> {
    let (mut checkouts, mut seen) =
        (engine.store.read(sessions::checkouts)?, std::collections::HashSet::new());
    checkouts.retain(|(project, checkout)| checkout.is_dir() && seen.insert(*project));
    Ok(checkouts)
}
