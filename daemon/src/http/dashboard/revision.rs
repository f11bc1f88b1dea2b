//! The forms on a rule's page, each of which makes a proposal.

use std::collections::HashMap;

use anyhow::Result;
use axum::Form;
use axum::extract::Path;
use axum::response::Response;
use evo_core::lessons::file::flow;
use evo_core::model::{Enforcement, Lesson, Words};
use evo_workspace::edit::revision::{Revision, Subject};
use maud::{Markup, html};

use super::view::{Parameters, Refused, View};
use super::{Outcome, Page, respond, rule};
use crate::http::{Place, Refusal};
use crate::inbox::propose;

const LEVELS: [(Enforcement, &str); 4] = [
    (Enforcement::Watch, "only count it"),
    (Enforcement::Remind, "remind Claude"),
    (Enforcement::Ask, "ask me first"),
    (Enforcement::Deny, "stop it"),
];

pub fn forms(view: &View, subject: &Subject, lesson: Option<&Lesson>, refused: Option<&Refused>) -> Markup {
    let wording = match subject.wording() {
        Ok(wording) => wording,
        Err(error) => return html! { p.card { (view.explain(&error)) "." } },
    };
    let address = view.address(&format!("revise/{}", subject.rule.id)) + "#forms";
    let typed_or =
        |name: &str, saved: String| refused.and_then(|it| it.fields.get(name).cloned()).unwrap_or(saved);
    let alert_beside = |name: &str| {
        refused.filter(|it| it.fields.contains_key(name)).map(|it| view.alert(&it.error)).unwrap_or_default()
    };
    let calls = |words: Option<&Words>| words.filter(|it| !it.is_empty()).map(flow).unwrap_or_default();
    let breach = lesson.and_then(|it| it.breach.as_ref());
    let watched = lesson.filter(|it| it.breach.is_some() || it.has_moment());
    let level = typed_or("enforce", watched.map_or(Enforcement::Remind, |it| it.enforce).to_string());
    html! {
        p #forms .quiet { "Each of these makes a proposal. You see the edit, and what it would have done in your sessions, before any file changes." }
        div.halves {
            form.card method="post" action=(address) {
                h2 { "Reword or retire it" }
                (alert_beside("text"))
                textarea name="text" rows="4" aria-label="Wording" required { (typed_or("text", wording)) }
                div.actions {
                    button name="action" value="reword" { "Propose this wording" }
                    button name="action" value="retire" formnovalidate { "Retire the rule" }
                }
            }
            form.card method="post" action=(address) {
                h2 { @if watched.is_some() { "Change its check or its moment" } @else { "Give it a check or a moment" } }
                (alert_beside("breach"))
                label {
                    "What breaks it: a command, or keys such as " code { "{tool: Edit, paths: src/generated/**}" }
                    input name="breach" placeholder="npm install" value=(typed_or("breach", breach.map(flow).unwrap_or_default()));
                }
                label {
                    "After which calls it falls due"
                    input name="after" placeholder="[Edit(api/**), git push]" value=(typed_or("after", calls(lesson.map(|it| &it.after))));
                }
                label {
                    "Which calls show that it is done"
                    input name="done" placeholder="make client" value=(typed_or("done", calls(lesson.map(|it| &it.done))));
                }
                label {
                    "When Claude breaks it or leaves it undone"
                    select name="enforce" {
                        @for (choice, words) in LEVELS { option value=(choice) selected[choice.to_string() == level] { (words) } }
                    }
                }
                div.actions {
                    button name="action" value="check" { "Propose this check or moment" }
                    @if breach.is_some() { button name="action" value="uncheck" { "Remove the check" } }
                }
            }
        }
    }
}

pub async fn revise(
    at: Place,
    Path(id): Path<String>,
    Form(fields): Form<HashMap<String, String>>,
) -> Result<Response, Refusal> {
    let given = Parameters { id: id.clone(), rule: id.clone(), ..Parameters::default() };
    respond(at, Page::Rule, given, move |view| {
        let revision: Revision = serde_json::from_value(serde_json::to_value(&fields)?)?;
        match propose::file_revision(&view.scope, &id, &revision) {
            Ok(proposal) => Ok(Outcome::GoTo(format!("{}&id={proposal}", view.action("proposal")))),
            Err(error) => rule::page(view, Some(&Refused { fields, error })).map(Outcome::Refused),
        }
    })
    .await
}
