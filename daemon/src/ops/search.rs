//! Finding lessons and notes by their words.

use anyhow::Result;
use evo_core::instructions::Role;
use evo_core::lessons::set::LoadedLesson;
use evo_core::lessons::tier::Tier;
use evo_core::lessons::{file, search};
use evo_core::model::Rule;
use evo_core::text::path::name_of;
use evo_core::text::{one_line, tokens};
use evo_workspace::clock;
use evo_workspace::instructions::{self, knowledge};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use super::why::{changes_of, origin_of_rule, standing, story};
use crate::engine::Scope;
use crate::rules::rows::{Records, RuleRow};

#[derive(
    Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub enum Depth {
    #[default]
    Index,
    Timeline,
    Full,
}

#[derive(Serialize, Deserialize)]
pub struct Search {
    pub query: String,
    pub depth: Depth,
}

#[derive(Serialize, Deserialize)]
pub struct Match {
    /// A lesson's id, or a note's path.
    pub id: String,
    pub summary: String,
    pub tier: Option<Tier>,
    /// What the full text would cost.
    pub tokens: usize,
    pub timeline: Option<String>,
    pub text: Option<String>,
}

pub fn describe_matches(matches: &[Match]) -> String {
    let entry = |it: &Match| {
        let details: String = it
            .timeline
            .iter()
            .chain(&it.text)
            .flat_map(|text| text.lines())
            .map(|line| format!("    {line}\n"))
            .collect();
        format!("{} ({} tokens): {}\n{details}", it.id, it.tokens, it.summary)
    };
    if matches.is_empty() {
        "No learned rule or note has those words.".into()
    } else {
        matches.iter().map(entry).collect()
    }
}

impl Operation for Search {
    const NAME: &str = "search";
    type Output = Vec<Match>;

    fn run(self, scope: &Scope) -> Result<Vec<Match>> {
        let records = Records::of(scope)?;
        let learned = records.rules.all.iter().chain(&records.rules.replaced).filter_map(|rule| {
            let id = rule.lesson.clone()?;
            let loaded = records.lessons.find(&id);
            let text = loaded.map_or(&rule.text, |it| &it.lesson.text).clone();
            Some(Entry { id, text, rule: Some(rule), loaded })
        });
        let files = instructions::read_all(&scope.project.checkout).into_iter();
        let notes = files
            .filter(|it| it.role == Role::Knowledge && knowledge::is_note(&it.path))
            .map(|it| Entry { id: it.path, text: it.text, rule: None, loaded: None });
        let scored = learned.chain(notes).map(|it| (search::relevance(&self.query, &it.words()), it));
        let mut found: Vec<_> = scored.filter(|(score, _)| *score > 0.3).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.truncate(if self.depth == Depth::Index { 20 } else { 5 });

        let rows = (self.depth >= Depth::Timeline).then(|| records.rows(scope)).transpose()?;
        let describe = |(_, entry): (f64, Entry)| {
            Ok(Match {
                timeline: rows.as_ref().map(|rows| entry.timeline(scope, rows)).transpose()?,
                id: entry.id,
                summary: one_line(entry.text.trim_start_matches(['#', ' ']), 100),
                tier: entry.loaded.map(|loaded| loaded.tier(clock::now())),
                tokens: tokens(&entry.text),
                text: (self.depth == Depth::Full).then_some(entry.text),
            })
        };
        found.into_iter().map(describe).collect()
    }
}

/// A learned rule, or a note.
struct Entry<'r> {
    id: String,
    text: String,
    rule: Option<&'r Rule>,
    loaded: Option<&'r LoadedLesson>,
}

impl Entry<'_> {
    fn words(&self) -> String {
        let cues = self.loaded.map(|it| file::flow(&it.lesson.when)).unwrap_or_default();
        format!("{} {} {cues}", name_of(&self.id), self.text)
    }

    fn timeline(&self, scope: &Scope, rows: &[RuleRow]) -> Result<String> {
        scope.store().read(|db| match rows.iter().find(|row| Some(&row.rule) == self.rule) {
            Some(row) => Ok(story(db, &origin_of_rule(db, scope, row)?)? + &standing(row, self.loaded)),
            None => story(db, &changes_of(db, scope, &self.id, None)?),
        })
    }
}
