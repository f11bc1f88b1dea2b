//! Finding lessons and notes by their words.

use anyhow::Result;
use evo_core::instructions::Role;
use evo_core::lessons::set::LoadedLesson;
use evo_core::lessons::tier::Tier;
use evo_core::lessons::{file, search};
use evo_core::text::{one_line, tokens};
use evo_workspace::{clock, instructions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use super::why::{changes_of, standing, story};
use crate::engine::Scope;
use crate::rules::rows;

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
        let (lesson_set, files) = (scope.lessons()?, instructions::read_all(&scope.project.checkout));
        let lessons = lesson_set
            .all
            .iter()
            .map(|loaded| (Some(loaded), file::path(&loaded.lesson.id), loaded.lesson.text.clone()));
        let notes = files
            .into_iter()
            .filter(|it| {
                it.role == Role::Knowledge && evo_workspace::instructions::knowledge::is_note(&it.path)
            })
            .map(|it| (None, it.path, it.text));
        let words = |loaded: Option<&LoadedLesson>, path: &str, text: &str| {
            format!(
                "{} {text} {}",
                evo_core::text::path::name_of(path),
                loaded.map_or(String::new(), |it| file::flow(&it.lesson.when))
            )
        };
        let mut found: Vec<_> = lessons
            .chain(notes)
            .map(|it| (search::relevance(&self.query, &words(it.0, &it.1, &it.2)), it))
            .filter(|(score, _)| *score > 0.3)
            .collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let rows = (self.depth >= Depth::Timeline).then(|| rows::all(scope)).transpose()?;
        let describe = |(_, (loaded, path, text)): (f64, (Option<&LoadedLesson>, String, String))| {
            let timeline = rows.as_ref().map(|rows| {
                let row = loaded
                    .and_then(|loaded| rows.iter().find(|row| row.rule.lesson.as_ref() == Some(&loaded.id)));
                let story = scope.store().read(|db| story(db, &changes_of(db, scope, &path, None)?));
                story.map(|story| story + &row.map(|row| standing(row, loaded)).unwrap_or_default())
            });
            Ok(Match {
                id: loaded.map_or(path, |loaded| loaded.id.clone()),
                summary: one_line(text.trim_start_matches(['#', ' ']), 100),
                tier: loaded.map(|loaded| loaded.tier(clock::now())),
                tokens: tokens(&text),
                timeline: timeline.transpose()?,
                text: (self.depth == Depth::Full).then_some(text),
            })
        };
        found.into_iter().take(if self.depth == Depth::Index { 20 } else { 5 }).map(describe).collect()
    }
}
