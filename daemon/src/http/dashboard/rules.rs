//! Every rule of the project, whoever wrote it, with its record.

use std::cmp::Reverse;

use anyhow::Result;
use evo_core::lessons::explain;
use evo_core::measure::record::Record;
use evo_core::model::Rule;
use evo_core::text::without_bold;
use evo_core::text::{counted, one_line, printable};
use evo_workspace::clock;
use maud::{Markup, html};
use serde::Deserialize;
use strum::VariantArray;

use super::Page;
use super::parts::empty;
use super::view::View;
use crate::html::prose;
use crate::rules;
use crate::rules::rows::{Records, RuleRow};

const RULES_AT_ONCE: usize = 50;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Filter {
    #[default]
    All,
    Broken,
    NeverLoaded,
    NeverCameUp,
}

impl Filter {
    fn label(self) -> &'static str {
        match self {
            Self::All => "All",
            Self::Broken => "Broken or repeated",
            Self::NeverLoaded => "Never loaded",
            Self::NeverCameUp => "Never came up",
        }
    }

    fn admits(self, record: &Record) -> bool {
        let calls =
            record.occasions.map(|it| it.kept + it.broken + it.stopped + it.approved + it.waived + it.asked);
        let chores = record.chores.as_ref();
        let lapses = record.occasions.map_or(0, |it| it.broken + it.stopped)
            + chores.map_or(0, |it| it.missed + it.declined);
        match self {
            Self::All => true,
            Self::Broken => lapses > 0 || record.said_since.times > 0,
            Self::NeverLoaded => !record.can_load || record.loaded_sessions == Some(0),
            // Without a check or a moment, there is no telling.
            Self::NeverCameUp => calls.into_iter().chain(chores.map(|it| it.due)).max() == Some(0),
        }
    }
}

pub fn page(view: &View) -> Result<Markup> {
    let records = Records::of(&view.scope)?;
    let all = records.rules.all.len();
    if all == 0 {
        return Ok(empty(
            "No rules yet. A rule is a line of CLAUDE.md, of a skill or of a rule file that asks something of Claude.",
            "/skill-evo evolve",
            "in Claude Code to make some from your corrections.",
        ));
    }
    let rows = records.rows(&view.scope)?;
    let mut found = by_interest(&rows);
    found.retain(|row| is_found_by(&view.given.search, &row.rule, &records));
    let filters: Vec<(Filter, usize)> = Filter::VARIANTS
        .iter()
        .map(|it| (*it, found.iter().filter(|row| it.admits(&row.record)).count()))
        .collect();
    found.retain(|row| view.given.show.admits(&row.record));
    let (shown, other_parts) = view.part_of(Page::Rules, &found, RULES_AT_ONCE);
    let concerns = rules::concerns(&view.scope, &records.rules)?;
    Ok(html! {
        form.search action="/dashboard/rules" role="search" {
            (view.hidden_query())
            input type="search" name="search" value=(view.given.search) aria-label="Search the rules" placeholder="A word of the rule, its file, or what you said";
            button { "Search" }
        }
        div.actions.filters {
            @for (filter, count) in filters {
                a.button href={ (view.link(Page::Rules)) "&show=" (filter) } aria-current=[(filter == view.given.show).then_some("true")] { (filter.label()) " (" (count) ")" }
            }
        }
        @if !concerns.is_empty() {
            details.card { summary { (counted(concerns.len(), "thing")) " to look at" } @for concern in &concerns { p { (prose(concern)) "." } } }
        }
        section.card {
            p.quiet {
                @if found.len() < all { (found.len()) " of " }
                (counted(all, "rule")) ". Those with a record come first. Open one to reword, retire, check or rehearse it."
            }
            ul.entries { @for it in shown { (entry(view, &records, it)) } }
            (other_parts)
        }
    })
}

/// What the user has had to repeat comes first, then what checks have caught, then what they said most.
pub fn by_interest(rows: &[RuleRow]) -> Vec<&RuleRow> {
    let mut rules: Vec<&RuleRow> = rows.iter().filter(|row| row.is_in_force()).collect();
    rules.sort_by_key(|RuleRow { record, .. }| {
        let caught = record.occasions.map(|it| it.stopped + it.broken);
        Reverse((record.said_since.times, caught, record.said_before.times, record.has_news()))
    });
    rules
}

fn is_found_by(search: &str, rule: &Rule, records: &Records) -> bool {
    let said =
        records.topic(&rule.id).into_iter().flat_map(|topic| topic.sayings()).map(|it| &it.remark.text);
    let texts = [&rule.text, &rule.file].into_iter().chain(&rule.under).chain(said);
    let text = texts.map(|it| it.to_lowercase() + "\n").collect::<String>();
    search.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

pub fn entry(view: &View, records: &Records, row: &RuleRow) -> Markup {
    let RuleRow { rule, record, .. } = row;
    let lesson = rule.lesson.as_ref().and_then(|id| records.lessons.find(id));
    html! {
        li {
            a href=(view.link_to(Page::Rule, &rule.id)) { (prose(&one_line(&without_bold(&rule.text), 200))) }
            @if record.has_news() { div { (record.summary(clock::now())) } }
            @if let Some(moment) = lesson.and_then(|it| explain::moment(&it.lesson)) { div.quiet { (prose(&moment)) } }
            div.quiet {
                (whereabouts(row))
                @if let Some(under) = &rule.under { " · under “" (prose(&one_line(under, 60))) "”" }
            }
        }
    }
}

pub fn whereabouts(RuleRow { rule, unseen_by, .. }: &RuleRow) -> Markup {
    html! {
        (printable(&rule.file)) ":" (rule.line) " · " (printable(&rule.loads.to_string()))
        @if !unseen_by.is_empty() { " · " span.bad { "never seen by " (unseen_by.join(" or ")) } }
    }
}
