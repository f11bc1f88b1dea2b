//! One rule: its record, the words that it came from, and what the user can do with it.

use anyhow::{Context, Result};
use axum::Form;
use axum::extract::Path;
use axum::response::Response;
use evo_core::measure::past::Past;
use evo_core::model::{Enforcement, Fate, Lesson, Rule, StoredRemark};
use evo_core::text::without_bold;
use evo_core::text::{counted, one_line, printable};
use evo_workspace::clock;
use evo_workspace::edit::revision::{Revision, Subject};
use maud::{Markup, html};

use super::parts::badge;
use super::view::{Parameters, View};
use super::{Outcome, Page, respond};
use crate::html::prose;
use crate::html::timeline::{self, Track};
use crate::http::{Place, Refusal};
use crate::inbox::propose;
use crate::rules::rows::{Records, RuleRow};

const SHOWN_SAYINGS: usize = 20;
const LEVELS: [(Enforcement, &str); 4] = [
    (Enforcement::Watch, "only count it"),
    (Enforcement::Remind, "remind Claude"),
    (Enforcement::Ask, "ask me first"),
    (Enforcement::Deny, "stop it"),
];

pub fn page(view: &View) -> Result<Markup> {
    let records = Records::of(&view.scope)?;
    let named = records.rules.find(&view.given.id);
    let is_it = |row: &RuleRow| {
        named.map_or(row.is_in_force() && row.rule.id.0 == view.given.id, |it| row.rule == *it)
    };
    let row = records.rows(&view.scope)?.into_iter().find(is_it);
    let RuleRow { ref rule, record, evaluation, .. } = row.context("that rule is no longer in any file")?;
    let lesson = rule.lesson.as_ref().and_then(|id| records.lessons.find(id)).map(|it| &it.lesson);
    let past = records.past(&rule.id);
    let (sayings, failures): (Vec<&StoredRemark>, Vec<_>) =
        past.support.iter().partition(|it| it.remark.is_users_words());
    Ok(html! {
        section.card {
            h2 { (prose(&without_bold(&rule.text))) }
            p.quiet { (printable(&rule.file)) ":" (rule.line) " · " (printable(&rule.loads.to_string())) }
            p { (record.in_full(clock::now())) }
            @if let Some((breach, level)) = lesson.and_then(|it| Some((it.breach.as_ref()?, LEVELS[it.enforce as usize].1))) {
                p { "Its check looks for " code { (printable(&evo_core::lessons::file::flow(breach))) } ", and is set to “" (level) "”." }
            }
            @if let Some(moment) = lesson.and_then(evo_core::lessons::explain::moment) { p { (prose(&moment)) } }
            @if let Some(evaluation) = &evaluation {
                @if evaluation.assessment.interval.is_some() { p { (badge(evaluation.assessment.verdict)) " " (prose(&evaluation.in_words().join(" "))) } }
                @if let Some(change) = &evaluation.change { p.quiet { "skill-evo made its last change. " (view.undo_link(change, &rule.text)) } }
            }
            @if record.has_news() { (timeline::draw(&tracks(rule, &sayings, &past), clock::now())) }
        }
        @if !sayings.is_empty() {
            section.card {
                h2 { "What you said" }
                @for it in sayings.iter().rev().take(SHOWN_SAYINGS) {
                    blockquote { time.quiet { (it.remark.at.date()) } " " (prose(&one_line(&it.remark.text, 400))) }
                }
                @if sayings.len() > SHOWN_SAYINGS { p.quiet { "And " (counted(sayings.len() - SHOWN_SAYINGS, "earlier time")) "." } }
            }
        }
        @if !failures.is_empty() {
            section.card {
                h2 { "What was seen" }
                @for it in failures.iter().take(SHOWN_SAYINGS) { blockquote { (prose(&it.remark.text)) } }
            }
        }
        (actions(view, &Subject { rule, rules: &records.rules, lessons: &records.lessons, checkout: &view.scope.checkout() }, lesson))
    })
}

fn tracks(rule: &Rule, sayings: &[&StoredRemark], past: &Past) -> [Track; 4] {
    let occasions = past.checked_occasions();
    let times = |fate: Fate| occasions.iter().filter(|it| it.fate == fate).map(|it| it.at).collect();
    [
        Track { name: "Said", times: sayings.iter().map(|it| it.remark.at).collect() },
        Track { name: "Written", times: vec![rule.written] },
        Track { name: "Broken", times: times(Fate::Broken) },
        Track { name: "Stopped", times: times(Fate::Stopped) },
    ]
}

fn actions(view: &View, subject: &Subject, lesson: Option<&Lesson>) -> Markup {
    let rule = subject.rule;
    let address = view.address(&format!("revise/{}", rule.id));
    let wording = subject.wording();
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
                    label { "Or files that must not be edited, with commas between them" input name="paths" placeholder="src/generated/**"; }
                    label {
                        "When Claude does that"
                        select name="enforce" {
                            @for (level, words) in LEVELS {
                                option value=(level) selected[level == checked.map_or(Enforcement::Remind, |it| it.enforce)] { (words) }
                            }
                        }
                    }
                    div.actions {
                        button name="action" value="check" { "Propose this check" }
                        @if checked.is_some() { button name="action" value="uncheck" { "Remove the check" } }
                    }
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
