//! What is wrong in the instruction files, and how the skills are used.

use anyhow::Result;
use axum::response::Response;
use evo_core::lessons::delivery::same_skill;
use evo_core::model::{Finding, Severity};
use evo_core::patterns::quality::SkillQuality;
use evo_core::text::{counted, one_line, printable};
use maud::{Markup, html};

use super::parts::{empty, table};
use super::view::{Parameters, View};
use super::{Outcome, Page, patterns, respond};
use crate::findings::{Report, in_child_process};
use crate::html::prose;
use crate::http::{Place, Refusal};
use crate::inbox::fixes::FileFixes;
use crate::ops::review;
use crate::ops::skills::{ListSkills, SkillRow};

const FINDINGS_AT_ONCE: usize = 30;

pub fn page(view: &View) -> Result<Markup> {
    Ok(html! { (findings(view)?) (skills(view)?) })
}

fn findings(view: &View) -> Result<Markup> {
    if !view.folder.is_dir() {
        return Ok(
            html! { p.card { "The project's folder is gone, so its instructions cannot be checked." } },
        );
    }
    let Report { mut findings, fixes, .. } =
        in_child_process(&view.scope.engine.home, &view.scope.project, false)?;
    findings.sort_by_key(|it| it.severity);
    let statements = review::tally(&view.scope)?;
    let (shown, other_parts) = view.part_of(Page::Skills, &findings, FINDINGS_AT_ONCE);
    Ok(html! {
        section.card {
            h2 { "Findings in the skills and the other instruction files" }
            p {
                @if let Some(tally) = statements { (tally) ". " } @else { "Claude has not held their statements against the code yet. " }
                @if statements.is_none_or(|it| it.due > 0) { code { "/skill-evo review" } " reads those that are due." }
            }
            @if findings.is_empty() { p.quiet { "Nothing is stale, unsafe or kept from loading." } }
            ul.entries { @for it in shown { (finding(it)) } }
            (other_parts)
            @if !fixes.is_empty() {
                form.actions method="post" action=(view.address("fix")) { button.primary { "Put the fixes in the inbox" } }
            }
        }
    })
}

fn finding(it: &Finding) -> Markup {
    html! {
        li {
            span.badge.bad[it.severity == Severity::Error] { (it.severity) } " " (prose(&it.message))
            div.quiet { (printable(&it.file)) ":" (it.line) @if !it.snippet.trim().is_empty() { " · " code { (printable(&one_line(&it.snippet, 160))) } } }
            div { (prose(&it.proof)) "." @if let Some(fix) = &it.fix { " Fix: " code { (printable(fix)) } } }
        }
    }
}

fn skills(view: &View) -> Result<Markup> {
    let skills = view.ask(ListSkills)?;
    let Some(first) = skills.first() else {
        return Ok(empty(
            "No skills are installed.",
            "/skill-evo",
            "in Claude Code to see whether this project needs any.",
        ));
    };
    let insights = view.ask(patterns::WHOLE_HISTORY)?.insights;
    let share = |it: &SkillQuality| format!("{} of {}", it.went_badly, counted(it.runs, "task"));
    let row = |it: &SkillRow| {
        let runs = insights.skills.iter().find(|(name, _)| same_skill(name, &it.name)).map(|(_, runs)| runs);
        [
            html! { (printable(&it.name)) br; span.quiet { (it.owner) } },
            html! {
                @if it.uses == 0 { span.badge { "never used" } } @else { (it.uses) }
                @if it.missed_triggers > 0 { br; span.quiet { "missed " (counted(it.missed_triggers, "time")) } }
            },
            html! { (runs.map_or("–".into(), share)) },
            html! { (it.listing_tokens) },
        ]
    };
    Ok(html! {
        section.card {
            h2 { "Use in " (counted(first.sessions, "session")) }
            (table(["Skill", "Uses", "Went badly", "Tokens in every session"], skills.iter().map(row)))
            p.quiet {
                "A task went badly if you corrected or stopped it, or it ended on a failure."
                @if let Some(others) = &insights.without_skill { " Without a skill, " (share(others)) " did." }
            }
        }
    })
}

pub async fn propose_fixes(at: Place) -> Result<Response, Refusal> {
    respond(at, Page::Skills, Parameters::default(), |view| {
        let filed =
            view.ask(FileFixes { within: String::new(), is_asked_for: true, reopens_rejected: true })?;
        anyhow::ensure!(!filed.fixes.is_empty(), "these fixes have to be made by hand");
        Ok(Outcome::GoTo(view.link(Page::Inbox)))
    })
    .await
}
