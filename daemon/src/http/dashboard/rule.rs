//! One rule: its record, the words that it came from, and what the user can do with it.

use anyhow::{Context, Result};
use axum::Form;
use axum::extract::Path;
use axum::response::Response;
use evo_core::lessons::{explain, file};
use evo_core::measure::past::Past;
use evo_core::model::{Fate, Lesson, ProposalState, Rule, StoredRemark};
use evo_core::text::{one_line, without_bold};
use evo_workspace::clock;
use evo_workspace::edit::revision::Subject;
use maud::{Markup, html};
use serde::Deserialize;

use super::parts::badge;
use super::revision::forms;
use super::view::{Parameters, Refused, View};
use super::{Outcome, Page, respond};
use crate::html::prose;
use crate::html::timeline::{self, Track};
use crate::http::{Place, Refusal};
use crate::ops::ledger::{ListLedger, ProposalRow};
use crate::ops::link::{Group, LinkRemarks};
use crate::rehearsal;
use crate::rules::rows::{Records, RuleRow};
use crate::store::links;

const SHOWN_SAYINGS: usize = 20;

pub fn page(view: &View, refused: Option<&Refused>) -> Result<Markup> {
    let records = Records::of(&view.scope)?;
    let named = records.rules.find(&view.given.id);
    let is_it = |row: &RuleRow| {
        named.map_or(row.is_in_force() && row.rule.id.0 == view.given.id, |it| row.rule == *it)
    };
    let row = records.rows(&view.scope)?.into_iter().find(is_it);
    let row = row.context("that rule is no longer in any file")?;
    let RuleRow { rule, record, evaluation, .. } = &row;
    let lesson = rule.lesson.as_ref().and_then(|id| records.lessons.find(id)).map(|it| &it.lesson);
    let past = records.past(&rule.id);
    let (sayings, failures): (Vec<&StoredRemark>, Vec<_>) =
        past.support.iter().partition(|it| it.remark.is_users_words());
    let latest_first: Vec<&StoredRemark> = sayings.iter().rev().copied().collect();
    let (shown, other_parts) = view.part_of(Page::Rule, &latest_first, SHOWN_SAYINGS);
    let subject =
        Subject { rule, rules: &records.rules, lessons: &records.lessons, checkout: &view.scope.checkout() };
    Ok(html! {
        section.card {
            h2 { (prose(&without_bold(&rule.text))) }
            p.quiet { (super::rules::whereabouts(&row)) }
            p { (record.in_full(clock::now())) }
            @if let Some(check) = lesson.and_then(|it| explain::check(it, row.enforce.unwrap_or(it.enforce))) { p { (prose(&check)) } }
            @if let Some(moment) = lesson.and_then(explain::moment) { p { (prose(&moment)) } }
            @if let Some(evaluation) = evaluation.as_ref().filter(|it| it.assessment.interval.is_some()) {
                p { (badge(evaluation.assessment.verdict)) " " (prose(&evaluation.in_words().join(" "))) }
            }
            @if let Some(change) = last_change(view, &row, lesson)? {
                p.quiet {
                    "Its last change was “" (prose(&change.title)) "”. "
                    a href={ (view.link_to(Page::Undo, &change.id)) "&rule=" (rule.id) } { "Undo" }
                }
            }
            @if record.has_news() { (timeline::draw(&tracks(rule, &sayings, &past), clock::now())) }
        }
        @if !sayings.is_empty() {
            section.card {
                h2 { "What you said" }
                @for it in shown {
                    blockquote {
                        time.quiet { (it.remark.at.date()) } " " (prose(&one_line(&it.remark.text, 400))) " "
                        form method="post" action=(view.address(&format!("unlink/{}", rule.id))) {
                            button name="prompt" value=(it.id) { "Not about this rule" }
                        }
                    }
                }
                (other_parts)
            }
        }
        @if !failures.is_empty() {
            section.card {
                h2 { "What was seen" }
                @for it in failures.iter().take(SHOWN_SAYINGS) { blockquote { (prose(&it.remark.text)) } }
            }
        }
        (forms(view, &subject, lesson, refused))
        @if rehearsal::plan::make(&view.scope, &rule.id.0).is_ok_and(|plan| rehearsal::stage::scenes(&plan, 1).is_ok()) {
            section.card {
                h2 { "Rehearse it" }
                p.quiet { "A rehearsal replays a moment at which the rule was broken, with the rule and without it." }
                a.button href=(view.link_to(Page::Rehearsal, &rule.id)) { "See what it would cost" }
            }
        }
    })
}

/// Of its words, its check or its moment.
fn last_change(view: &View, row: &RuleRow, lesson: Option<&Lesson>) -> Result<Option<ProposalRow>> {
    let filings = view.scope.store().read(|db| links::filings(db, view.scope.id))?;
    let own_file = lesson.map(|it| file::path(&it.id));
    let is_about_it = |it: &ProposalRow| {
        row.change() == Some(&it.id)
            || own_file.as_ref().is_some_and(|path| it.paths.contains(path))
            || filings.iter().any(|filing| filing.rule == row.rule.id && filing.proposal.id == it.id)
    };
    let accepted = view.ask(ListLedger)?.into_iter().filter(|it| it.state == ProposalState::Accepted);
    Ok(accepted.filter(is_about_it).max_by_key(|it| it.at))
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

#[derive(Deserialize)]
pub struct Unlinking {
    prompt: String,
}

pub async fn unlink(
    at: Place,
    Path(rule): Path<String>,
    Form(form): Form<Unlinking>,
) -> Result<Response, Refusal> {
    respond(
        at,
        Page::Rule,
        Parameters { id: rule.clone(), rule: rule.clone(), ..Parameters::default() },
        move |view| {
            let way_back = format!(
                "That prompt no longer counts for this rule. `skill-evo link {rule} {}` counts it again.",
                form.prompt
            );
            let group = Group { ids: vec![form.prompt], unlink: Some(rule), ..Group::default() };
            let notice = match view.ask(LinkRemarks { groups: vec![group], ..LinkRemarks::default() }) {
                Ok(_) => html! { p.card.good role="status" { (prose(&way_back)) } },
                Err(error) => view.alert(&error),
            };
            Ok(Outcome::GoTo(view.link_with_notice(Page::Rule, notice)?))
        },
    )
    .await
}
