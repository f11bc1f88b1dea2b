//! The dashboard's page of trials and verdicts.

use anyhow::Result;
use evo_core::measure::verdict::figures;
use evo_core::model::ProposalState;
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use maud::{Markup, html};

use super::Page;
use super::parts::{badge, empty};
use super::view::View;
use crate::html::{chart, prose};
use crate::measuring::LessonResult;
use crate::ops::trials::ListResults;

const RESULTS_AT_ONCE: usize = 20;

pub fn page(view: &View) -> Result<Markup> {
    let mut results = view.ask(ListResults)?;
    if results.is_empty() {
        return Ok(empty(
            "A trial gives a new rule to some sessions and not to others, to see whether it helps. Trials will be shown here, with a verdict for each rule that you accept.",
            "/skill-evo evolve",
            "in Claude Code to get proposals. The inbox offers a trial where one could give an answer.",
        ));
    }
    results.sort_by_key(|it| (it.trial != Some(ProposalState::Trying), it.assessment.interval.is_none()));
    let (shown, other_parts) = view.part_of(Page::Trials, &results, RESULTS_AT_ONCE);
    Ok(html! {
        p.quiet { "A trial gives a rule to some sessions and not to others. Without one, a verdict only compares before and after." }
        div.halves { @for it in shown { (card(view, it)) } }
        (other_parts)
    })
}

fn card(view: &View, it: &LessonResult) -> Markup {
    let assessment = &it.assessment;
    html! {
        article.card {
            div.heading { h2 { (prose(&one_line(&it.text, 140))) } (badge(assessment.verdict)) }
            @if let Some((estimate, interval)) = assessment.difference.zip(assessment.interval) { (chart::interval(estimate, interval)) }
            @if let Some(record) = &it.record { p { (record.summary(clock::now())) " " a href=(view.link_to(Page::Rule, &it.lesson)) { "Open the rule" } } }
            p { (figures(assessment)) }
            p.quiet {
                (prose(&it.method()))
                @if let Some(id) = it.change.as_ref().filter(|_| it.trial == Some(ProposalState::Trying)) { " " (view.undo_link(id, &one_line(&it.text, 60))) }
            }
            @for earlier in &it.earlier { p.quiet { "An earlier wording: " (earlier.verdict) ". " (figures(earlier)) } }
            @for line in &it.explanation { p { (prose(line)) } }
            details { summary { "Statistics" } @for line in it.details() { p.quiet { (line) } } }
            @if assessment.unconfirmed > 0 { p.quiet { (counted(assessment.unconfirmed, "correction")) " still to confirm: run " code { "/skill-evo evolve" } "." } }
        }
    }
}
