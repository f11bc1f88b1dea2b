//! Every rule of the project, whoever wrote it, with its record.

use std::cmp::Reverse;

use anyhow::Result;
use evo_core::text::{counted, one_line, printable};
use evo_workspace::clock;
use maud::{Markup, html};

use super::Page;
use super::parts::empty;
use super::view::View;
use crate::html::prose;
use crate::measuring;
use crate::measuring::records::{Records, RuleHistory};

const RULES_AT_ONCE: usize = 50;

pub fn page(view: &View) -> Result<Markup> {
    let records = Records::of(&view.scope)?;
    if records.rules.is_empty() {
        return Ok(empty(
            "No rules yet. A rule is a line of CLAUDE.md, of a skill or of a rule file that asks something of Claude.",
            "/skill-evo evolve",
            "in Claude Code to make some from your corrections.",
        ));
    }
    let mut found = by_interest(&records);
    found.retain(|it| is_found_by(&view.given.search, it));
    let (shown, other_parts) = view.part_of(Page::Rules, &found, RULES_AT_ONCE);
    let concerns = measuring::concerns(&view.scope)?;
    Ok(html! {
        form.search action="/dashboard/rules" role="search" {
            (view.hidden_query())
            input type="search" name="search" value=(view.given.search) aria-label="Search the rules" placeholder="A word of the rule, its file, or what you said";
            button { "Search" }
        }
        @if !concerns.is_empty() {
            details.card { summary { (counted(concerns.len(), "thing")) " to look at" } @for concern in &concerns { p { (prose(concern)) "." } } }
        }
        section.card {
            p.quiet {
                @if found.len() < records.rules.len() { (found.len()) " of " }
                (counted(records.rules.len(), "rule")) ". Those with a record come first. Open one to reword, retire, check or rehearse it."
            }
            ul.entries { @for it in shown { (entry(view, it)) } }
            (other_parts)
        }
    })
}

/// What the user has had to repeat comes first, then what checks have caught, then what they said most.
pub fn by_interest(records: &Records) -> Vec<&RuleHistory> {
    let mut rules: Vec<&RuleHistory> = records.rules.iter().collect();
    rules.sort_by_key(|RuleHistory { record, .. }| {
        let caught = record.occasions.map(|it| it.stopped + it.broken);
        Reverse((record.said_since.times, caught, record.said_before.times, record.has_news()))
    });
    rules
}

fn is_found_by(search: &str, RuleHistory { rule, sayings, .. }: &RuleHistory) -> bool {
    let texts =
        [&rule.text, &rule.file].into_iter().chain(&rule.under).chain(sayings.iter().map(|it| &it.text));
    let text = texts.map(|it| it.to_lowercase() + "\n").collect::<String>();
    search.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

pub fn entry(view: &View, RuleHistory { rule, record, .. }: &RuleHistory) -> Markup {
    html! {
        li {
            a href=(view.link_to(Page::Rule, &rule.id)) { (prose(&one_line(&rule.text.replace("**", ""), 200))) }
            @if record.has_news() { div { (record.summary(clock::now())) } }
            div.quiet {
                (printable(&rule.file)) ":" (rule.line) " · " (printable(&rule.loads.to_string()))
                @if let Some(under) = &rule.under { " · under “" (prose(&one_line(under, 60))) "”" }
            }
        }
    }
}
