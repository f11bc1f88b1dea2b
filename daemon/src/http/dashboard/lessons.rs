//! The dashboard's page of lessons.

use anyhow::Result;
use evo_core::model::ProposalState;
use evo_core::text::{counted, one_line, printable};
use maud::{Markup, html};

use super::trials::badge;
use super::{View, empty, table};
use crate::html::{chart, prose};
use crate::measuring::LessonResult;
use crate::ops::ledger::{ListLedger, ProposalRow};
use crate::ops::lessons::{LessonRow, ListLessons};
use crate::ops::trials::ListResults;

const SHOWN_CHANGES: usize = 100;

pub fn page(view: &View) -> Result<Markup> {
    let (learned, results, changes) = (view.ask(ListLessons)?, view.ask(ListResults)?, view.ask(ListLedger)?);
    let with_result = |row: &LessonRow| {
        Some(lesson(view, row, results.iter().find(|it| it.score.is_some() && it.lesson == row.id)?))
    };
    Ok(html! {
        @if learned.lessons.is_empty() {
            (empty("No lessons yet. Each rule that you accept becomes one.", "/skill-evo evolve", "in Claude Code once you have corrected it a few times."))
        } @else {
            section.card { (table(["Lesson", "Tier", "Level", "Score", "Verdict", "Change"], learned.lessons.iter().filter_map(with_result))) }
        }
        @if !learned.concerns.is_empty() {
            section.card { h2 { "Needs a look" } ul.entries { @for concern in &learned.concerns { li { (prose(concern)) "." } } } }
        }
        @if !changes.is_empty() {
            section.card {
                h2 { "History" }
                (table(["Change", "When", "Kind", "State"], changes.iter().take(SHOWN_CHANGES).map(|it| change(view, it))))
                @if changes.len() > SHOWN_CHANGES { p.quiet { code { "skill-evo log" } " has all " (changes.len()) "." } }
            }
        }
    })
}

fn lesson(view: &View, row: &LessonRow, result: &LessonResult) -> [Markup; 6] {
    let (tally, history) =
        (result.tally, Vec::from_iter(result.history.iter().map(|(_, score)| f64::from(*score) / 100.0)));
    [
        html! { (prose(&one_line(&row.text, 200))) br; span.quiet { "Loaded in " (counted(tally.loaded, "session")) ", kept " (tally.kept) ", broken " (tally.broken) ", caught " (tally.caught) } },
        html! { @if row.principle { "principle" } @else { (row.tier) } },
        html! { (row.enforce) },
        html! { @if let Some(score) = &result.score { (score.total) " " } (chart::spark(&history, &format!("Its score on {}", counted(history.len(), "day")))) },
        badge(result.assessment.verdict),
        html! { @if let Some(id) = &result.change { (view.undo_link(id, &one_line(&row.text, 60))) } @else { span.quiet { "by hand" } } },
    ]
}

fn change(view: &View, it: &ProposalRow) -> [Markup; 4] {
    [
        html! { (printable(&it.title)) br; span.quiet { (printable(&it.paths.join(", "))) } },
        html! { (it.at.minute()) },
        html! { (it.reflection) },
        html! { (it.state) @if it.state == ProposalState::Accepted { " · " (view.undo_link(&it.id, &it.title)) } },
    ]
}
