//! The jobs that the daemon does by itself. Each is due by the wall clock, so sleep only delays it.

use anyhow::Result;
use evo_core::model::{Stamp, Time};
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::Analyze;
use crate::engine::{Engine, Scope};
use crate::jobs::cleanup::Cleanup;
use crate::jobs::{catch_up, isolated, weekly_report};
use crate::rules;
use crate::store::Db;
use crate::store::jobs::{self, LastRun};

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Job {
    Analysis,
    Heartbeat,
    Report,
    Cleanup,
}

/// The result of a job that fell due before any project was on record. That counts as no run.
const NOTHING_TO_DO: &str = "no project yet";

/// Cleanup comes last, so that sessions are measured before their events expire.
const JOBS: [(Job, u32); 4] = [(Job::Analysis, 1), (Job::Heartbeat, 7), (Job::Report, 7), (Job::Cleanup, 1)];

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct JobRow {
    pub job: Job,
    pub last_run: Option<Stamp>,
    pub succeeded: Option<bool>,
    pub result: Option<String>,
    pub due: Stamp,
}

pub fn list(db: &Db) -> Result<Vec<JobRow>> {
    let row = |(job, days): (Job, u32)| {
        let last = jobs::last(db, job.into())?;
        // A failure is tried again in a day, and a run in the future means that the clock was set back.
        let due = last.as_ref().filter(|it| it.at <= clock::now()).map_or(Time(0), |it| {
            it.at.plus_days(if it.succeeded && it.result != NOTHING_TO_DO { days } else { 1 })
        });
        let last = last.filter(|it| it.result != NOTHING_TO_DO);
        Ok(JobRow {
            job,
            last_run: last.as_ref().map(|it| Stamp(it.at)),
            succeeded: last.as_ref().map(|it| it.succeeded),
            result: last.map(|it| it.result),
            due: Stamp(due),
        })
    };
    JOBS.into_iter().map(row).collect()
}

/// Returns when the next one is due.
pub fn run_due(engine: &Engine) -> Result<Time> {
    for JobRow { job, .. } in engine.store.read(list)?.into_iter().filter(|it| *it.due <= clock::now()) {
        let outcome = isolated(engine, &format!("run the {job} job"), || job.run(engine));
        let (succeeded, result) =
            (outcome.is_ok(), outcome.unwrap_or_else(|error| one_line(&format!("{error:#}"), 200)));
        engine
            .store
            .write(|db| jobs::record(db, job.into(), &LastRun { at: clock::now(), succeeded, result }))?;
    }
    Ok(engine.store.read(list)?.iter().map(|it| *it.due).min().unwrap_or_default())
}

impl Job {
    fn run(self, engine: &Engine) -> Result<String> {
        Ok(match self {
            Self::Analysis => {
                catch_up::run_or_log(engine);
                // A trial may have run out of time.
                engine.has_work.notify_one();
                in_each_project(engine, "new proposal", |scope| {
                    Ok(Analyze::DAILY.run_in(scope)?.proposals.len())
                })?
            }
            Self::Heartbeat => in_each_project(engine, "concern", |scope| {
                Ok(rules::concerns(scope, &rules::read(scope)?)?.len())
            })?,
            Self::Report => in_each_project(engine, "report", weekly_report::save)?,
            Self::Cleanup => {
                let expired = Cleanup::default().run_on(engine)?.expired;
                format!(
                    "{} and {} expired",
                    counted(expired.events, "event"),
                    counted(expired.signals, "signal")
                )
            }
        })
    }
}

/// One project's failure does not keep the others from their turn.
fn in_each_project(engine: &Engine, noun: &str, work: impl Fn(&Scope) -> Result<usize>) -> Result<String> {
    let mut counts = Vec::new();
    for (_, checkout) in engine.latest_checkouts()? {
        let scope = Scope::of(engine, &checkout)?;
        if !scope.settings().excluded {
            counts.push(isolated(engine, "do a project's part of a job", || work(&scope)));
        }
    }
    if counts.is_empty() {
        return Ok(NOTHING_TO_DO.into());
    }
    let projects = counted(counts.len(), "project");
    Ok(format!("{} in {projects}", counted(counts.into_iter().sum::<Result<usize>>()?, noun)))
}
