//! Is it working, and is it helping?

use anyhow::Result;
use evo_core::model::Verdict;
use evo_core::text::{counted, printable};
use evo_workspace::clock;
use maud::{Markup, html};

use super::{Page, View, table};
use crate::jobs::schedule::JobRow;
use crate::ops::status::{GetStatus, Status};
use crate::ops::trials::ListResults;
use crate::report::gather::GetReport;
use crate::report::html::{section, trend};

const LONG_VIEW_DAYS: u32 = 56;

pub fn page(view: &View) -> Result<Markup> {
    let (status, results) = (view.ask(GetStatus)?, view.ask(ListResults)?);
    let mut report = view.ask(GetReport { days: LONG_VIEW_DAYS, until: None })?;
    // With one week of history, days say more than weeks.
    if report.trend.last().is_some_and(|week| week.totals.sessions == report.totals.sessions) {
        report = view.ask(GetReport::default())?;
    }
    let with = |verdict| results.iter().filter(|it| it.assessment.verdict == verdict).count();
    let (totals, [next, _, helped, ..]) = (report.totals, report.sections());
    let (health, tone) = health(&status);
    Ok(html! {
        div.tiles {
            section.card {
                h2 { "Is it working?" } p class={ "figure " (tone) } { (health) }
                p.quiet {
                    (counted(status.overview.events, "event")) " in all projects"
                    @if let Some(at) = status.overview.last_event { ", the last at " time { (at.minute()) } }
                }
            }
            section.card {
                h2 { "Is it helping?" } p.figure.good[with(Verdict::Helped) > 0] { (with(Verdict::Helped)) " of " (results.len()) " helped" }
                p.quiet { (with(Verdict::Hurt)) " hurt, " (with(Verdict::NoEffect)) " no effect, " (with(Verdict::NotEnoughEvidence) + with(Verdict::NeverExposed)) " still open. " a href=(view.link(Page::Trials)) { "Verdicts" } }
            }
            section.card {
                h2 { "Corrections" } p.figure { (totals.shown_rate()) " per 100" }
                p.quiet { (totals.corrections) " in " (counted(totals.prompts, "prompt")) " since " time { (report.from.date()) } }
            }
            section.card {
                h2 { "What our context costs" } p.figure { (totals.context_tokens / totals.sessions.max(1)) " tokens" }
                p.quiet { "a session, by estimate, over " (counted(totals.sessions, "session")) }
            }
        }
        @for problem in &status.problems { p.card.bad role="alert" { (printable(problem)) } }
        (trend(&report))
        div.halves { (section(&next)) (section(&helped)) }
        section.card { h2 { "Scheduled jobs" } (table(["Job", "Last run", "Result", "Next"], status.jobs.iter().map(job))) }
    })
}

fn health(Status { overview, project, problems, .. }: &Status) -> (&'static str, &'static str) {
    match overview.last_event {
        _ if project.excluded => ("Excluded", "bad"),
        _ if project.paused => ("Paused", "bad"),
        _ if !problems.is_empty() || overview.spooled > 0 => ("Needs a look", "bad"),
        None => ("Nothing yet", ""),
        Some(at) if at.plus_days(7) < clock::now() => ("Silent for a week", "bad"),
        Some(_) => ("Capturing", "good"),
    }
}

fn job(it: &JobRow) -> [Markup; 4] {
    [
        html! { (it.job) },
        html! { (it.last_run.map_or("not yet".into(), |at| at.minute())) },
        html! { @if it.succeeded == Some(false) { span.badge.bad { "failed" } " " } (printable(it.result.as_deref().unwrap_or("–"))) },
        html! { (it.last_run.map_or("now".into(), |_| it.due.minute())) },
    ]
}
