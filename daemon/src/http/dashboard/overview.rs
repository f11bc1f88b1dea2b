//! Is it working, what has it learned, is it helping, and what should the user do now?

use anyhow::Result;
use evo_core::measure::repetition::Repetition;
use evo_core::model::{Severity, Time, Verdict};
use evo_core::pass::topics;
use evo_core::text::{counted, printable};
use evo_workspace::clock;
use maud::{Markup, html};

use super::parts::table;
use super::view::View;
use super::{Page, rules};
use crate::html::prose;
use crate::ops::check::ListFindings;
use crate::ops::status::{GetStatus, Status};
use crate::rules::rows::{Records, RuleRow};
use crate::schedule::JobRow;
use crate::store::{events, sessions};

const SHOWN_RULES: usize = 5;

/// What is on record of this project.
struct Activity {
    sessions: u32,
    last_hook: Option<Time>,
}

pub fn page(view: &View) -> Result<Markup> {
    let status = view.ask(GetStatus)?;
    let records = Records::of(&view.scope)?;
    let rows = records.rows(&view.scope)?;
    let project = view.scope.id;
    let activity = view.scope.store().read(|db| {
        Ok(Activity {
            sessions: sessions::count_in(db, project)?,
            last_hook: events::last_from_hooks(db, project)?,
        })
    })?;
    let with_news: Vec<_> =
        rules::by_interest(&rows).into_iter().filter(|it| it.record.has_news()).take(SHOWN_RULES).collect();
    let steps = next_steps(view, &status, &records, &rows, &activity)?;
    Ok(html! {
        div.tiles { (working(&status, &activity)) (learned(view, &rows)) (helping(view, &rows)) }
        @for problem in &status.problems { p.card.bad role="alert" { (printable(problem)) } }
        section.card {
            h2 { "What to do now" }
            @if steps.is_empty() { p.quiet { "Nothing needs you. Work as usual." } }
            ul.entries { @for step in steps { li { (step) } } }
        }
        @if !with_news.is_empty() {
            section.card { h2 { "Rules with a record" } ul.entries { @for it in with_news { (rules::entry(view, it)) } } }
        }
        details.card { summary { "Scheduled jobs" } (table(["Job", "Last run", "Result", "Next"], status.jobs.iter().map(job))) }
    })
}

fn tile(question: &str, answer: &str, tone: &str, detail: Markup) -> Markup {
    html! { section.card { h2 { (question) } p class={ "figure " (tone) } { (answer) } p.quiet { (detail) } } }
}

fn working(Status { overview, project, problems, .. }: &Status, activity: &Activity) -> Markup {
    let (answer, tone) = match activity.last_hook {
        _ if project.excluded => ("Excluded", "bad"),
        _ if project.paused => ("Paused", "bad"),
        _ if !problems.is_empty() || overview.spooled > 0 => ("Needs a look", "bad"),
        None if activity.sessions > 0 => ("History imported", ""),
        None => ("Nothing yet", ""),
        Some(at) if at.plus_days(7) < clock::now() => ("Silent for a week", "bad"),
        Some(_) => ("Yes", "good"),
    };
    let detail = html! {
        "This project has " (counted(activity.sessions, "session")) " on record. "
        @match activity.last_hook {
            Some(at) => { "Claude Code last reported at " time { (at.minute()) } "." },
            None => {
                "No hook has reported from it yet. Start Claude Code here; if this stays, run " code { "skill-evo doctor" } "."
            },
        }
    };
    tile("Is it working?", answer, tone, detail)
}

fn learned(view: &View, rows: &[RuleRow]) -> Markup {
    let in_force = || rows.iter().filter(|row| row.is_in_force());
    let learned = in_force().filter(|row| row.change().is_some()).count();
    let checked = in_force().filter(|row| row.record.occasions.is_some()).count();
    let answer = if learned == 0 { "Nothing yet".into() } else { counted(learned, "rule") };
    let detail = html! {
        "The project has " a href=(view.link(Page::Rules)) { (counted(in_force().count(), "rule")) } " in all"
        @if checked > 0 { ", " (checked) " of them with a check" } "."
    };
    tile("What has it learned?", &answer, "", detail)
}

fn helping(view: &View, rows: &[RuleRow]) -> Markup {
    let all = || rows.iter().filter(|row| row.is_in_force()).map(|row| &row.record);
    let stopped: u32 = all().filter_map(|it| it.occasions).map(|it| it.stopped).sum();
    let held = all()
        .filter(|it| it.said_before.times > 0 && it.said_since.times == 0 && it.reviewed_sessions > 0)
        .count();
    let repeated = all().filter(|it| it.said_since.times > 0).count();
    let judged = |verdict| rows.iter().filter(|row| row.verdict() == Some(verdict)).count();
    let (helped, hurt) = (judged(Verdict::Helped), judged(Verdict::Hurt));
    let repetition = crate::rules::rows::repetition(rows);
    let (answer, tone) = match repetition {
        Some(Repetition { before, since, .. }) => (
            format!("{:.2} → {:.2} repeats a session", before.per_session, since.per_session),
            if since.per_session < before.per_session { "good" } else { "" },
        ),
        _ if helped > 0 => (format!("{} helped", counted(helped, "rule")), "good"),
        _ if stopped > 0 => (format!("{} stopped", counted(stopped, "mistake")), "good"),
        _ => ("Too early to say".into(), ""),
    };
    let facts = [
        (helped, "The mistake has become rarer than chance explains.".into()),
        (stopped as usize, format!("Checks have stopped {}.", counted(stopped, "call"))),
        (held, format!("You have not had to repeat {}.", counted(held, "rule"))),
        (repeated, format!("You have had to repeat {}.", counted(repeated, "rule"))),
        (hurt, format!("{} did harm.", counted(hurt, "rule"))),
    ];
    let facts: Vec<String> =
        facts.into_iter().filter(|(count, _)| *count > 0).map(|(_, fact)| fact).collect();
    let detail = html! {
        @if let Some(repetition) = repetition { (repetition.in_words()) " " }
        @if facts.is_empty() { "That takes a rule, and some sessions after it. " } @else { (facts.join(" ")) " " }
        a href=(view.link(Page::Trials)) { "See the verdicts" }
    };
    tile("Is it helping?", &answer, tone, detail)
}

/// The most urgent first.
fn next_steps(
    view: &View,
    status: &Status,
    records: &Records,
    rows: &[RuleRow],
    activity: &Activity,
) -> Result<Vec<Markup>> {
    let faults = if view.folder.is_dir() { view.ask(ListFindings)? } else { Vec::new() };
    let faults = faults.iter().filter(|it| it.severity != Severity::Info).count();
    let in_force = || rows.iter().filter(|row| row.is_in_force());
    let harmful = in_force().filter(|row| row.verdict() == Some(Verdict::Hurt)).count();
    let unchecked =
        in_force().filter(|it| it.record.said_since.times > 0 && it.record.occasions.is_none()).count();
    let unwritten = records.topics.iter().filter(|it| it.status() == topics::Status::New).count();
    let trials = status.project.running_trials;
    let waiting = status.project.waiting_proposals;

    let on_page = |count: usize, page: Page, words: String| {
        (count > 0).then(|| html! { a href=(view.link(page)) { (words) } })
    };
    let by_command = |is_due: bool, words: &str| is_due.then(|| prose(words));
    let evolve = match unwritten {
        0 => "Run `/skill-evo evolve` in Claude Code. It reads what you have said here, and proposes rules."
            .into(),
        _ => format!(
            "Run `/skill-evo evolve` in Claude Code. It has found {} that no file holds yet.",
            counted(unwritten, "rule")
        ),
    };
    let steps = [
        by_command(
            activity.sessions == 0,
            "Run `skill-evo import claude-code` to start from the sessions that you already have.",
        ),
        on_page(harmful, Page::Trials, format!("Look at {} that did harm.", counted(harmful, "rule"))),
        on_page(waiting, Page::Inbox, format!("Decide on {}.", counted(waiting, "proposal"))),
        by_command(unwritten > 0 || status.project.pending_signals > 0, &evolve),
        on_page(
            unchecked,
            Page::Rules,
            format!("Reword or give a check to {} that you had to repeat.", counted(unchecked, "rule")),
        ),
        on_page(faults, Page::Skills, format!("Mend {} in the instruction files.", counted(faults, "fault"))),
        on_page(trials, Page::Trials, format!("Follow {}.", counted(trials, "running trial"))),
    ];
    Ok(steps.into_iter().flatten().collect())
}

fn job(it: &JobRow) -> [Markup; 4] {
    [
        html! { (it.job) },
        html! { (it.last_run.map_or("not yet".into(), |at| at.minute())) },
        html! { @if it.succeeded == Some(false) { span.badge.bad { "failed" } " " } (printable(it.result.as_deref().unwrap_or("–"))) },
        html! { (it.last_run.map_or("now".into(), |_| it.due.minute())) },
    ]
}
