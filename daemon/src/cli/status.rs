//! Commands that only report.

use std::fmt::Write;

use anyhow::Result;
use evo_core::offers::trigger::Trigger;
use evo_core::text::{counted, one_line};
use evo_workspace::edit::preview;

use super::arguments::Format;
use super::terminal::report;
use crate::ops::client::Client;
use crate::ops::ledger::{ListLedger, ProposalRow};
use crate::ops::signals::{ListSignals, SignalRow};
use crate::ops::status::{GetOutlook, GetStatus, ProjectStatus, Status};
use crate::report::outlook::{Answer, Outlook};

pub fn status(client: &Client, format: Format) -> Result<()> {
    let status = client.call(GetStatus)?;
    let outlook = if format.json { None } else { Some(client.call(GetOutlook)?) };
    report(format, &status, |status| {
        outlook.iter().map(describe_outlook).collect::<String>() + &describe_status(status)
    })
}

fn describe_outlook(Outlook { working, helping, steps }: &Outlook) -> String {
    let answer = |label, it: &Answer| format!("{label:<14}{}. {}\n", it.headline, it.detail);
    let mut text = answer("Working", working) + &answer("Helping", helping);
    for (index, step) in steps.iter().enumerate() {
        let _ =
            writeln!(text, "{:<14}{} `{}`", if index == 0 { "To do" } else { "" }, step.words, step.remedy);
    }
    text + "\n"
}

fn describe_status(Status { overview, project, statements, jobs, .. }: &Status) -> String {
    let daemon = &overview.daemon;
    let url = daemon.url.as_deref().unwrap_or("no HTTP");
    let last = overview.last_event.map_or(String::new(), |at| format!(", the last at {}", at.minute()));
    let (events, sessions) = (counted(overview.events, "event"), counted(overview.sessions, "session"));
    let waiting = |signals: u32, proposals: usize| {
        format!("{} to learn from, {} waiting", counted(signals, "signal"), counted(proposals, "proposal"))
    };
    let mut rows = vec![
        ("Daemon", format!("running, version {}, pid {}, {url}", daemon.version, daemon.pid)),
        ("Captured", format!("{events} in {sessions}{last}")),
        ("All projects", waiting(overview.pending_signals, overview.waiting_proposals as usize)),
        (
            "This project",
            format!(
                "{} ({})",
                waiting(project.pending_signals, project.waiting_proposals),
                project.path.display()
            ),
        ),
        ("Next offer", describe_trigger(project)),
    ];
    if let Some(tally) = statements {
        let advice = if tally.due > 0 { "; `/skill-evo review` reads those" } else { "" };
        rows.push(("Instructions", format!("{tally}{advice}")));
    }
    if project.running_trials > 0 {
        rows.push(("Trials", format!("{} running; see `skill-evo trials`", project.running_trials)));
    }
    if !overview.skipped.is_empty() {
        let counts: Vec<String> =
            overview.skipped.iter().map(|(name, count)| format!("{name} {count}")).collect();
        rows.push(("Skipped", counts.join(", ")));
    }
    rows.extend(overview.unchecked_guards().map(|warning| ("Checks", warning)));
    if overview.spooled > 0 {
        rows.push(("Spooled", counted(overview.spooled, "event")));
    }
    for (index, job) in jobs.iter().enumerate() {
        let last = job
            .last_run
            .zip(job.result.as_ref())
            .map_or("not run yet".into(), |(at, result)| format!("{}, {result}", at.minute()));
        let failure = if job.succeeded == Some(false) { " failed" } else { "" };
        rows.push((if index == 0 { "Jobs" } else { "" }, format!("{}{failure}: {last}", job.job)));
    }
    rows.into_iter().map(|(label, text)| format!("{label:<14}{text}\n")).collect()
}

fn describe_trigger(project: &ProjectStatus) -> String {
    match (project.trigger, project.quiet_until) {
        (_, Some(until)) => format!("quiet until {}", until.minute()),
        (Trigger::Due, _) => "due: the next session opens with the offer to evolve".into(),
        _ => "idle: not enough to raise yet".into(),
    }
}

pub fn signals(client: &Client, with_low_ranked: bool, format: Format) -> Result<()> {
    let line = |row: &SignalRow| {
        format!("{}  {:.2}  {:<16}  {}\n", row.id, row.score, row.kind.to_string(), one_line(&row.quote, 100))
    };
    report(format, &client.call(ListSignals { with_low_ranked })?, |rows| match rows.is_empty() {
        true => "No open signals in this project.".into(),
        false => rows.iter().map(line).collect(),
    })
}

pub fn log(client: &Client, format: Format) -> Result<()> {
    let entry = |row: &ProposalRow| {
        let mut text =
            format!("{}  {} {}  {}: {}\n", row.id, row.state, row.at.minute(), row.reflection, row.title);
        let _ = writeln!(text, "    {}", row.paths.join(", "));
        text + &row
            .evidence
            .first()
            .map(|evidence| format!("    {}", preview::cite(evidence.kind, *evidence.at, &evidence.quote)))
            .unwrap_or_default()
    };
    report(format, &client.call(ListLedger)?, |rows| match rows.is_empty() {
        true => "No changes in this project yet.".into(),
        false => rows.iter().map(entry).collect(),
    })
}
