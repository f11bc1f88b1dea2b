//! Listing the lessons.

use std::collections::HashMap;

use anyhow::Result;
use evo_core::lessons::audit::Tally;
use evo_core::lessons::set::LoadedLesson;
use evo_core::lessons::tier::Tier;
use evo_core::measure::record::RuleRecord;
use evo_core::model::{Enforcement, Lesson, Time};
use evo_core::text::one_line;
use evo_workspace::clock;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::measuring::LessonResult;
use crate::measuring::records::Records;
use crate::measuring::{self};

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct LessonRow {
    pub id: String,
    pub text: String,
    pub tier: Tier,
    /// The rung in force.
    pub enforce: Enforcement,
    pub principle: bool,
    pub home: Option<String>,
    pub yields_to: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
    /// Absent once another lesson has taken its place.
    pub record: Option<RuleRecord>,
}

#[derive(Serialize, Deserialize)]
pub struct Learned {
    pub lessons: Vec<LessonRow>,
    pub concerns: Vec<String>,
}

impl Learned {
    pub fn describe(&self, limit: usize) -> String {
        let row = |it: &LessonRow| {
            let standing = match (&it.yields_to, it.enforce) {
                (Some(winner), _) => format!(" (replaced by {winner})"),
                _ if it.principle => " (principle)".into(),
                (_, Enforcement::Watch) => String::new(),
                (_, level) => format!(" ({level})"),
            };
            let record = it.record.as_ref().map(|record| format!("    {}\n", record.in_full(clock::now())));
            format!("{}{standing}: {}\n{}", it.id, one_line(&it.text, 120), record.unwrap_or_default())
        };
        let mut text: String = self.lessons.iter().take(limit).map(row).collect();
        match self.lessons.len() {
            0 => text += "Nothing learned yet. The rules that you accept will be listed here.\n",
            count if count > limit => text += &format!("and {} more\n", count - limit),
            _ => {}
        }
        text += "\n";
        text.extend(self.concerns.iter().take(limit).map(|concern| format!("! {concern}.\n")));
        text
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListLessons;

impl Operation for ListLessons {
    const NAME: &str = "lessons";
    type Output = Learned;

    fn run(self, scope: &Scope) -> Result<Learned> {
        let (records, lesson_set, now) = (Records::of(scope)?, scope.lessons()?, clock::now());
        let all: HashMap<&String, &LessonResult> =
            records.results.iter().filter(|it| it.is_in_force()).map(|it| (&it.lesson, it)).collect();

        let row = |loaded: &LoadedLesson| LessonRow {
            id: loaded.id.clone(),
            text: loaded.lesson.text.clone(),
            tier: loaded.tier(now),
            enforce: loaded.enforcement(),
            principle: loaded.lesson.principle,
            home: loaded.lesson.home.clone(),
            yields_to: loaded.yields_to.clone(),
            tally: all.get(&loaded.id).map(|it| it.tally).unwrap_or_default(),
            record: all.get(&loaded.id).and_then(|it| it.record.clone()),
        };
        Ok(Learned {
            lessons: lesson_set.all.iter().map(row).collect(),
            concerns: measuring::concerns(scope)?,
        })
    }
}

/// The lessons in force, for export.
#[derive(Serialize, Deserialize)]
pub struct GetLessons;

impl Operation for GetLessons {
    const NAME: &str = "lessons-in-force";
    type Output = Vec<(Lesson, Time)>;

    fn run(self, scope: &Scope) -> Result<Self::Output> {
        Ok(scope
            .lessons()?
            .all
            .iter()
            .filter(|loaded| loaded.tier(clock::now()) != Tier::Cold)
            .map(|loaded| (loaded.lesson.clone(), loaded.created))
            .collect())
    }
}
