//! How often the user had to repeat themselves, whether it is working and helping, and what to do now.

use anyhow::Result;
use evo_core::text::{counted, printable};
use evo_workspace::clock;
use maud::{Markup, html};

use super::parts::table;
use super::view::View;
use super::{Page, rules};
use crate::findings;
use crate::html::prose;
use crate::report::gather::{GetReport, LONGEST_DAYS};
use crate::report::html::trend;
use crate::report::outlook::{Answer, Outlook, Remedy, Step, Tone};
use crate::rules::rows::{Records, RuleRow};
use crate::schedule::{self, JobRow};

const SHOWN_RULES: usize = 5;
const SHORTEST_DAYS: u32 = 8;

pub fn page(view: &View) -> Result<Markup> {
    let scope = &view.scope;
    let records = Records::of(scope)?;
    let rows = records.rows(scope)?;
    let found = findings::in_child_process(&scope.engine.home, &scope.project, false)?;
    let outlook = Outlook::of(scope, &records, &rows, &found)?;
    let days = records.first_session().map_or(0, |at| clock::now().days_since(at) as u32 + 2);
    let whole_history = GetReport { days: days.clamp(SHORTEST_DAYS, LONGEST_DAYS), until: None };
    let report = whole_history.compose(scope, &rows, &found.findings, &outlook)?;
    let with_news: Vec<_> =
        rules::by_interest(&rows).into_iter().filter(|it| it.record.has_news()).take(SHOWN_RULES).collect();
    let jobs = scope.store().read(schedule::list)?;
    let steps = html! {
        section.card {
            h2 { "What to do now" }
            @if outlook.steps.is_empty() { p.quiet { "Nothing needs you. Work as usual." } }
            ul.entries { @for it in &outlook.steps { li { (step(view, it)) } } }
        }
    };
    let is_chart_first = report.totals.reviewed_prompts > 0
        && ![outlook.working.tone, outlook.helping.tone].contains(&Tone::Bad);
    Ok(html! {
        @if is_chart_first { (trend(&report)) }
        div.tiles {
            (tile("Is it working?", &outlook.working))
            (tile("Is it helping?", &outlook.helping))
            (tile("What has it learned?", &learned(&rows)))
        }
        (steps)
        @if !is_chart_first { (trend(&report)) }
        @if !with_news.is_empty() {
            section.card { h2 { "Rules with a record" } ul.entries { @for it in with_news { (rules::entry(view, &records, it)) } } }
        }
        details.card { summary { "Scheduled jobs" } (table(["Job", "Last run", "Result", "Next"], jobs.iter().map(job))) }
    })
}

fn tile(question: &str, Answer { tone, headline, detail }: &Answer) -> Markup {
    html! { section.card { h2 { (question) } p class={ "figure " (tone) } { (headline) } p.quiet { (prose(detail)) } } }
}

fn learned(rows: &[RuleRow]) -> Answer {
    let in_force = || rows.iter().filter(|row| row.is_in_force());
    let learned = in_force().filter(|row| row.change().is_some()).count();
    Answer {
        tone: Tone::Plain,
        headline: if learned == 0 { "Nothing yet".into() } else { counted(learned, "rule") },
        detail: format!(
            "The project has {} in all, {} with a moment and {} with a check.",
            counted(in_force().count(), "rule"),
            in_force().filter(|row| row.record.chores.is_some()).count(),
            in_force().filter(|row| row.record.occasions.is_some()).count()
        ),
    }
}

fn step(view: &View, Step { words, remedy }: &Step) -> Markup {
    let page = match remedy {
        Remedy::Trials | Remedy::Distill => Page::Trials,
        Remedy::Check | Remedy::Fix => Page::Skills,
        Remedy::Inbox => Page::Inbox,
        Remedy::Enforce => Page::Rules,
        _ => return html! { (prose(words)) " Run " code { (remedy) } "." },
    };
    html! { a href=(view.link(page)) { (prose(words)) } }
}

fn job(it: &JobRow) -> [Markup; 4] {
    [
        html! { (it.job) },
        html! { (it.last_run.map_or("not yet".into(), |at| at.minute())) },
        html! { @if it.succeeded == Some(false) { span.badge.bad { "failed" } " " } (printable(it.result.as_deref().unwrap_or("–"))) },
        html! { (it.last_run.map_or("now".into(), |_| it.due.minute())) },
    ]
}
