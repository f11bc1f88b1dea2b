//! One rule: its record, the words that it came from, and what the user can do with it.

use anyhow::{Context, Result};
use axum::Form;
use axum::extract::Path;
use axum::response::Response;
use evo_core::model::{Enforcement, Lesson};
use evo_core::text::{counted, one_line, printable};
use evo_workspace::clock;
use evo_workspace::edit::revision::{self, Revision};
use maud::{Markup, html};

use super::parts::badge;
use super::view::{Parameters, View};
use super::{Outcome, Page, respond};
use crate::html::prose;
use crate::html::timeline::{self, Track};
use crate::http::{Place, Refusal};
use crate::inbox::propose;
use crate::measuring::records::{Records, RuleHistory};

const SHOWN_SAYINGS: usize = 20;
const LEVELS: [(Enforcement, &str); 4] = [
    (Enforcement::Watch, "only count it"),
    (Enforcement::Remind, "remind Claude"),
    (Enforcement::Ask, "ask me first"),
    (Enforcement::Deny, "stop it"),
];

pub fn page(view: &View) -> Result<Markup> {
    let (records, lessons) = (Records::of(&view.scope)?, view.scope.lessons()?);
    let history = records.find(&view.given.id).context("that rule is no longer in any file")?;
    let RuleHistory { rule, record, sayings, .. } = history;
    let lesson = rule.lesson.as_ref().and_then(|id| lessons.find(id)).map(|it| &it.lesson);
    let result =
        records.results.iter().find(|it| it.is_in_force() && Some(&it.lesson) == rule.lesson.as_ref());
    let links = records.topics.iter().filter(|it| it.has_id(&rule.id.0)).flat_map(|it| it.here());
    let failures: Vec<&str> = links
        .map(|it| &it.remark.remark)
        .filter(|it| !it.is_users_words())
        .map(|it| it.text.as_str())
        .collect();
    Ok(html! {
        section.card {
            h2 { (prose(&rule.text.replace("**", ""))) }
            p.quiet { (printable(&rule.file)) ":" (rule.line) " · " (printable(&rule.loads.to_string())) }
            p { (record.in_full(clock::now())) }
            @if let Some((breach, level)) = lesson.and_then(|it| Some((it.breach.as_ref()?, LEVELS[it.enforce as usize].1))) {
                p { "Its check looks for " code { (printable(&evo_core::lessons::file::flow(breach))) } ", and is set to “" (level) "”." }
            }
            @if let Some(result) = result {
                @if result.assessment.interval.is_some() { p { (badge(result.assessment.verdict)) " " (prose(&result.verdict_in_words().join(" "))) } }
                @if let Some(change) = &result.change { p.quiet { "skill-evo made its last change. " (view.undo_link(change, &rule.text)) } }
            }
            @if record.has_news() { (timeline::draw(&tracks(history), clock::now())) }
        }
        @if !sayings.is_empty() {
            section.card {
                h2 { "What you said" }
                @for it in sayings.iter().rev().take(SHOWN_SAYINGS) {
                    blockquote { time.quiet { (it.at.date()) } " " (prose(&one_line(&it.text, 400))) }
                }
                @if sayings.len() > SHOWN_SAYINGS { p.quiet { "And " (counted(sayings.len() - SHOWN_SAYINGS, "earlier time")) "." } }
            }
        }
        @if !failures.is_empty() {
            section.card {
                h2 { "What was seen" }
                @for it in failures.iter().take(SHOWN_SAYINGS) { blockquote { (prose(it)) } }
            }
        }
        (actions(view, history, lesson))
    })
}

fn tracks(RuleHistory { record, sayings, occasions, .. }: &RuleHistory) -> [Track; 4] {
    [
        Track { name: "Said", times: sayings.iter().map(|it| it.at).collect() },
        Track { name: "Written", times: vec![*record.written] },
        Track { name: "Broken", times: occasions.iter().filter_map(|it| Some(*it.last_broken?)).collect() },
        Track { name: "Stopped", times: occasions.iter().filter_map(|it| Some(*it.last_stopped?)).collect() },
    ]
}

fn actions(view: &View, RuleHistory { rule, .. }: &RuleHistory, lesson: Option<&Lesson>) -> Markup {
    let address = view.address(&format!("revise/{}", rule.id));
    let wording = revision::wording(rule, lesson, &view.scope.checkout());
    let checked = lesson.filter(|it| it.breach.is_some());
    html! {
        @if let Err(error) = &wording { p.card { (prose(&format!("{error:#}"))) "." } }
        @if let Ok(wording) = &wording {
            p.quiet { "Each of these makes a proposal. You see the edit before any file changes." }
            div.halves {
                form.card method="post" action=(address) {
                    h2 { "Reword or retire it" }
                    textarea name="text" rows="4" aria-label="Wording" required { (wording) }
                    div.actions {
                        button name="action" value="reword" { "Propose this wording" }
                        button name="action" value="retire" formnovalidate { "Retire the rule" }
                    }
                }
                form.card method="post" action=(address) {
                    h2 { @if checked.is_some() { "Change its check" } @else { "Give it a check" } }
                    p.quiet {
                        "A check watches what Claude does for a breach of the rule. "
                        @if checked.is_some() { "Leave both fields empty to keep what it looks for." }
                        @else { "For anything but a command or files, ask Claude with " code { "/skill-evo rules" } "." }
                    }
                    label { "A command that breaks it" input name="command" placeholder="npm install"; }
                    label { "Or files that must not be edited" input name="paths" placeholder="src/generated/**"; }
                    label {
                        "When Claude does that"
                        select name="enforce" {
                            @for (level, words) in LEVELS {
                                option value=(level) selected[level == checked.map_or(Enforcement::Remind, |it| it.enforce)] { (words) }
                            }
                        }
                    }
                    div.actions { button name="action" value="check" { "Propose this check" } }
                }
            }
        }
        section.card {
            h2 { "Rehearse it" }
            p.quiet { "A rehearsal replays a moment at which the rule was broken, with the rule and without it." }
            a.button href=(view.link_to(Page::Rehearsal, &rule.id)) { "See what it would cost" }
        }
    }
}

pub async fn revise(
    at: Place,
    Path(rule): Path<String>,
    Form(revision): Form<Revision>,
) -> Result<Response, Refusal> {
    respond(at, Page::Rule, Parameters { id: rule.clone(), ..Parameters::default() }, move |view| {
        let proposal = propose::file_revision(&view.scope, &rule, &revision)?;
        Ok(Outcome::GoTo(view.link_to(Page::Proposal, proposal)))
    })
    .await
}
