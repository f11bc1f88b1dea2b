//! The commands and skills after which the user objects more, or less, than chance explains.

use anyhow::Result;
use evo_core::model::Step;
use evo_core::patterns::standouts::{self, Standout};
use evo_core::text::{counted, printable};
use maud::{Markup, html};

use super::Page;
use super::parts::empty;
use super::view::View;
use crate::analysis::Analyze;

/// An imported history may have ended months ago.
pub const WHOLE_HISTORY: Analyze = Analyze { dry_run: true, window_days: 3_650, ..Analyze::DAILY };

pub fn page(view: &View) -> Result<Markup> {
    let insights = view.ask(WHOLE_HISTORY)?.insights;
    if insights.runs == 0 {
        return Ok(empty(
            "This page will show the commands and skills after which you correct Claude unusually often.",
            "skill-evo import claude-code",
            "to start from the sessions that you already have.",
        ));
    }
    Ok(html! {
        section.card {
            @if insights.standouts.is_empty() && insights.runs < standouts::TELLING_RUNS {
                h2 { "Too little to say" }
                p { "It takes about " (standouts::TELLING_RUNS) " tasks before a command or a skill could stand out." }
            } @else if insights.standouts.is_empty() {
                h2 { "Nothing stands out" }
                p { "No command or skill draws more or fewer objections than chance explains." }
            }
            ul.entries { @for it in &insights.standouts { (standout(view, it)) } }
            p.quiet {
                "This compares " (counted(insights.runs, "task")) " from " (counted(insights.sessions, "session"))
                ", each with others of about its length. To object is to correct, stop or rewrite Claude's work."
            }
        }
    })
}

fn standout(view: &View, it: &Standout) -> Markup {
    let is_worse = it.objections as f64 > it.expected;
    html! {
        li {
            "Of " (counted(it.runs, "task")) " with " code { (printable(it.step.name())) } ", you objected to " (it.objections)
            (format!(", where about {:.0} would be usual. ", it.expected))
            @match (&it.step, is_worse) {
                (Step::Skill(_), true) => { "Look at " a href=(view.link(Page::Skills)) { "the skill's findings" } ", or run " code { "/skill-evo review" } "." },
                (_, true) => { "Run " code { "/skill-evo evolve" } " to turn those objections into a rule." },
                (_, false) => "That need not be the cause, but a rule that asks for it may be worth a trial.",
            }
        }
    }
}
