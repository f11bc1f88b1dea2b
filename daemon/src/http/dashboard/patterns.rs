//! The dashboard's page of what recurs in runs.

use anyhow::Result;
use evo_core::patterns::{Pattern, Patterns, names};
use evo_core::text::{counted, printable};
use maud::{Markup, html};

use super::{View, empty};
use crate::jobs::analysis::Analyze;

const SHOWN: usize = 5;

pub fn page(view: &View) -> Result<Markup> {
    let insights = view.ask(Analyze { dry_run: true, ..Analyze::DAILY })?.insights;
    if insights.runs == 0 {
        return Ok(empty(
            "No work is on record for the last 30 days.",
            "skill-evo import claude-code",
            "to start from the sessions that you already have.",
        ));
    }
    Ok(html! {
        p.quiet { (counted(insights.runs, "run")) " in " (counted(insights.sessions, "session")) " over the last " (insights.window_days) " days. A pattern needs three sessions." }
        div.halves { (side("good", &insights.good)) (side("poor", &insights.poor)) }
        @for template in &insights.templates {
            section.card {
                h2 { "Files made alike in " (counted(template.sessions, "session")) }
                pre.diff { @for file in &template.files { b { (printable(&file.path)) } @for line in file.text.lines() { span { (printable(line)) } } } }
            }
        }
    })
}

fn side(name: &str, patterns: &Patterns) -> Markup {
    let list = |heading: &str, found: &[Pattern], between: &str| {
        html! {
            @if !found.is_empty() {
                h3 { (heading) }
                ul.entries {
                    @for it in found.iter().take(SHOWN) {
                        li { code { (printable(&names(&it.steps, between))) } br; span.quiet { (counted(it.runs, "run")) " in " (counted(it.sessions, "session")) (format!("; {:.0}% of its uses were {name}", it.confidence * 100.0)) } }
                    }
                }
            }
        }
    };
    html! {
        section.card {
            h2 { "In " (counted(patterns.runs, &format!("{name} run"))) }
            @if patterns.sequences.is_empty() && patterns.itemsets.is_empty() { p.quiet { "Nothing recurs yet." } }
            (list("One after another", &patterns.sequences, " → "))
            (list("Together", &patterns.itemsets, " + "))
            @if !patterns.rules.is_empty() {
                h3 { "Rules" }
                ul.entries {
                    @for it in patterns.rules.iter().take(SHOWN) {
                        li { code { (printable(&names(&it.given, " + "))) } " comes with " code { (printable(it.then.name())) } br; span.quiet { (format!("{:.0}% of the time; ", it.confidence * 100.0)) (counted(it.runs, "run")) } }
                    }
                }
            }
        }
    }
}
