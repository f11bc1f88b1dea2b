//! The dashboard's page of trials and verdicts.

use anyhow::Result;
use evo_core::measure::evaluation::Evaluation;
use evo_core::model::{ProposalState, Verdict};
use evo_core::text::one_line;
use evo_workspace::clock;
use maud::{Markup, html};

use super::Page;
use super::parts::{badge, empty};
use super::view::View;
use crate::html::{chart, prose};
use crate::rules::rows::{self, RuleRow};

const RESULTS_AT_ONCE: usize = 20;

pub fn page(view: &View) -> Result<Markup> {
    let rows = rows::all(&view.scope)?;
    let mut results: Vec<(&RuleRow, &Evaluation)> =
        rows.iter().filter_map(|row| Some((row, row.evaluation.as_ref()?))).collect();
    if results.is_empty() {
        return Ok(empty(
            "A trial gives a new rule to some sessions and not to others, to see whether it helps. Trials will be shown here, with a verdict for each rule that you accept.",
            "/skill-evo evolve",
            "in Claude Code to get proposals. The inbox offers a trial where one could give an answer.",
        ));
    }
    results.sort_by_key(|(_, it)| {
        (
            it.assessment.verdict != Verdict::Hurt,
            it.trial != Some(ProposalState::Trying),
            it.assessment.interval.is_none(),
        )
    });
    let (shown, other_parts) = view.part_of(Page::Trials, &results, RESULTS_AT_ONCE);
    Ok(html! {
        p.quiet { "A trial gives a rule to some sessions and not to others. Without one, a verdict only compares before and after." }
        div.halves { @for (row, evaluation) in shown { (card(view, row, evaluation)) } }
        (other_parts)
    })
}

fn card(view: &View, row: &RuleRow, evaluation: &Evaluation) -> Markup {
    let RuleRow { rule, record, .. } = row;
    let assessment = &evaluation.assessment;
    let running = evaluation.change.as_ref().filter(|_| evaluation.trial == Some(ProposalState::Trying));
    html! {
        article.card {
            div.heading { h2 { (prose(&one_line(&rule.text, 140))) } (badge(assessment.verdict)) }
            @if let Some((estimate, interval)) = assessment.difference.zip(assessment.interval) { (chart::interval(estimate, interval)) }
            @if row.is_in_force() { p { (record.summary(clock::now())) " " a href=(view.link_to(Page::Rule, &rule.id)) { "Open the rule" } } }
            @for line in evaluation.in_words() { p { (prose(&line)) } }
            @if let Some(id) = running { p.quiet { a href=(view.link_to(Page::Undo, id)) { "Stop the trial" } } }
            details { summary { "Statistics" } @for line in evaluation.details() { p.quiet { (line) } } }
        }
    }
}
