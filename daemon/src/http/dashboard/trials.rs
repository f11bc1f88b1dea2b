//! The dashboard's page of trials and verdicts.

use anyhow::Result;
use evo_core::measure::verdict::figures;
use evo_core::model::{ProposalState, Verdict};
use evo_core::text::{counted, one_line};
use maud::{Markup, html};

use super::{View, empty};
use crate::html::{chart, prose};
use crate::measuring::LessonResult;
use crate::ops::trials::ListResults;

pub fn page(view: &View) -> Result<Markup> {
    let mut results = view.ask(ListResults)?;
    results.sort_by_key(|it| (it.trial != Some(ProposalState::Trying), it.assessment.interval.is_none()));
    Ok(html! {
        @if results.is_empty() { (empty("Nothing to measure yet. Every rule that you accept is measured from then on.", "skill-evo inbox", "to accept one, or to try it first.")) }
        div.halves { @for it in &results { (card(view, it)) } }
    })
}

pub fn badge(verdict: Verdict) -> Markup {
    html! { span.badge.good[verdict == Verdict::Helped].bad[verdict == Verdict::Hurt] { (verdict) } }
}

fn card(view: &View, it: &LessonResult) -> Markup {
    let assessment = &it.assessment;
    html! {
        article.card {
            div.heading { h2 { (prose(&one_line(&it.text, 140))) } (badge(assessment.verdict)) }
            @if let Some((estimate, interval)) = assessment.difference.zip(assessment.interval) { (chart::interval(estimate, interval)) }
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
