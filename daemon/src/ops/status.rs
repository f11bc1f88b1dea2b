//! Is it working, and is anything waiting?

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use evo_clients::capture::Skip;
use evo_core::measure::repetition::Repetition;
use evo_core::model::{ProposalState, Stamp, Tally};
use evo_core::offers::backoff::OfferKind;
use evo_core::offers::trigger::Trigger;
use evo_core::text::counted;
use evo_workspace::clock;
use evo_workspace::project::Project;
use serde::{Deserialize, Serialize};
use skill_evo_hook::spool;
use skill_evo_hook::version::Version;

use super::Operation;
use crate::engine::trigger::trigger_state;
use crate::engine::{Engine, Scope};
use crate::findings;
use crate::report::outlook::{self, Outlook};
use crate::rules::rows::{self, Records};
use crate::store::{ProjectId, backoffs, counters, events, links, proposals, sessions};
use crate::watch::checkouts::Activity;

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

impl Overview {
    /// A warning, if a tool call has ever run without its guards.
    pub fn unchecked_guards(&self) -> Option<String> {
        let calls = counted(*self.skipped.get(<&str>::from(Skip::UncheckedGuard))?, "tool call");
        Some(format!("{calls} could not be checked in time, because the daemon was away or too slow"))
    }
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
    /// Absent until a rule that was asked for has had a reviewed session.
    pub repetition: Option<Repetition>,
    /// Absent until `/skill-evo review` has run.
    #[serde(default)]
    pub statements: Option<Tally>,
    pub problems: Vec<String>,
    pub jobs: Vec<crate::schedule::JobRow>,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ProjectStatus {
    pub path: PathBuf,
    pub paused: bool,
    pub excluded: bool,
    /// `config.toml` has a mistake, and may be meant to keep something out.
    pub awaits_valid_settings: bool,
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
            scope.engine.tell_checkout_watcher(Activity::In(scope.project.checkout.clone()));
        }
        let project = scope.store().read(|db| {
            let (trigger, pending_signals) = trigger_state(db, scope.id, &settings)?;
            let quiet_until = backoffs::load(db, scope.id, OfferKind::Trigger)?.until();
            Ok(ProjectStatus {
                path: scope.project.checkout.clone(),
                paused: settings.paused,
                excluded: settings.excluded,
                awaits_valid_settings: scope.engine.config.current().is_in_doubt,
                pending_signals,
                waiting_proposals: proposals::in_state(db, scope.id, ProposalState::Waiting)?.len(),
                running_trials: proposals::in_state(db, scope.id, ProposalState::Trying)?.len(),
                trigger,
                quiet_until: (quiet_until > clock::now()).then_some(Stamp(quiet_until)),
            })
        })?;
        let has_links = scope.store().read(|db| links::has_any(db, scope.id))?;
        Ok(Status {
            repetition: if has_links { rows::repetition(&rows::all(scope)?) } else { None },
            statements: super::review::tally(scope)?,
            overview: overview(scope.engine)?,
            project,
            problems: outlook::problems(scope)?,
            jobs: scope.store().read(crate::schedule::list)?,
        })
    }
}

/// Apart from the status, which scripts poll, because it checks the instruction files.
#[derive(Serialize, Deserialize)]
pub struct GetOutlook;

impl Operation for GetOutlook {
    const NAME: &str = "outlook";
    type Output = Outlook;

    fn run(self, scope: &Scope) -> Result<Outlook> {
        let records = Records::of(scope)?;
        let found = findings::in_child_process(&scope.engine.home, &scope.project, false)?;
        Outlook::of(scope, &records, &records.rows(scope)?, &found)
    }
}

pub fn overview(engine: &Engine) -> Result<Overview> {
    let config = engine.config.current().config;
    engine.store.read(|db| {
        let triggers = (sessions::projects(db)?.into_iter())
            .map(|(id, identity)| trigger_state(db, id, &config.for_project(&Project::plain(&identity))))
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
