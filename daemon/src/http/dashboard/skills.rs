//! The dashboard's page of skills and their use.

use anyhow::Result;
use evo_core::instructions::skill_of;
use evo_core::lessons::delivery::same_skill;
use evo_core::text::{counted, printable};
use maud::{Markup, html};

use super::{View, empty, table};
use crate::html::{chart, prose};
use crate::jobs::analysis::Analyze;
use crate::ops::check::ListFindings;
use crate::ops::skills::{ListSkills, SkillRow};

pub fn page(view: &View) -> Result<Markup> {
    let (skills, findings) = (view.ask(ListSkills)?, view.ask(ListFindings)?);
    let Some(first) = skills.first() else {
        return Ok(empty(
            "No skills are installed.",
            "/skill-evo",
            "in Claude Code to make some for this project.",
        ));
    };
    let insights = view.ask(Analyze { dry_run: true, ..Analyze::DAILY })?.insights;
    let row = |it: &SkillRow| {
        let runs = insights.skills.iter().find(|(name, _)| same_skill(name, &it.name)).map(|(_, runs)| runs);
        let own: Vec<_> =
            findings.iter().filter(|finding| skill_of(&finding.file) == Some(&it.name)).collect();
        [
            html! { (printable(&it.name)) br; span.quiet { (it.owner) ", " (it.listing_tokens) " tokens listed" } },
            html! {
                @if it.uses == 0 { span.badge { "never fired" } } @else { (it.uses) }
                @if it.missed_triggers > 0 { br; span.quiet { (it.missed_triggers) " missed" } }
            },
            html! {
                @if let Some((runs, quality)) = runs.and_then(|it| Some((it, it.quality?))) {
                    (format!("{quality:.2} ")) (chart::spark(&runs.trend, &format!("The quality of its last {}", counted(runs.trend.len(), "run"))))
                    br; span.quiet { (counted(runs.runs, "run")) ", " (runs.feedback.corrected) " corrected" }
                } @else { "–" }
            },
            html! { (format!("{:.2}", it.weight)) },
            html! {
                @if own.is_empty() { "–" }
                @for finding in own { div { span.quiet { "Line " (finding.line) ": " } (prose(&finding.message)) } }
            },
        ]
    };
    Ok(html! {
        section.card {
            (table(["Skill", "Uses", "Quality", "Weight", "Findings"], skills.iter().map(row)))
            p.quiet {
                "Uses are from the " (counted(first.sessions, "session")) " on record. Quality is from 0 to 1, against the skill's usual run, over the last "
                (insights.window_days) " days. A weight above 1 moves a skill up when several fit."
            }
        }
    })
}
