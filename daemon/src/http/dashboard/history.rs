//! Every decision, and taking one back.

use anyhow::Result;
use evo_core::model::ProposalState;
use evo_core::text::printable;
use maud::{Markup, html};

use super::Page;
use super::answers::button;
use super::parts::{diff, empty, table};
use super::view::View;
use crate::html::prose;
use crate::inbox;
use crate::inbox::question::Decision;
use crate::ops::decide::Preview;
use crate::ops::ledger::{ListLedger, ProposalRow};

const CHANGES_AT_ONCE: usize = 50;

pub fn page(view: &View) -> Result<Markup> {
    let changes = view.ask(ListLedger)?;
    if changes.is_empty() {
        return Ok(empty(
            "Each proposal that you accept or reject will be listed here, and you can take that back.",
            "/skill-evo evolve",
            "in Claude Code to get some.",
        ));
    }
    let (shown, other_parts) = view.part_of(Page::History, &changes, CHANGES_AT_ONCE);
    Ok(
        html! { section.card { (table(["Change", "When", "State"], shown.iter().map(|it| row(view, it)))) (other_parts) } },
    )
}

fn row(view: &View, it: &ProposalRow) -> [Markup; 3] {
    [
        html! { (prose(&it.title)) br; span.quiet { (printable(&it.paths.join(", "))) } },
        html! { time { (it.at.minute()) } },
        html! { (it.state) " · " (view.way_back(&it.id, &it.title, it.state)) },
    ]
}

pub fn undo_page(view: &View) -> Result<Markup> {
    let question = view.ask(Preview { id: view.proposal_id(), decision: Decision::Undo })?;
    let state = view.scope.store().read(|db| inbox::entry(db, view.scope.id, &view.proposal_id()))?.state;
    let label = match state {
        ProposalState::Rejected => "Return it to the inbox",
        ProposalState::Trying => "Stop the trial",
        _ => "Undo it",
    };
    Ok(html! {
        article.card {
            h2 { (prose(&question.title)) }
            @for note in &question.notes { p { (prose(note)) } }
            (diff(&question.diff))
            div.actions {
                (button(view, &view.proposal_id(), "undo", &question.fingerprint, label, ""))
                a.button href=(view.link(Page::History)) { "Leave it as it is" }
            }
        }
    })
}
