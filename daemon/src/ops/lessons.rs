//! Listing the lessons.

use anyhow::Result;
use evo_core::lessons::audit::Tally;
use evo_core::lessons::set::LoadedLesson;
use evo_core::lessons::tier::Tier;
use evo_core::model::{Enforcement, Lesson, Time};
use evo_core::text::one_line;
use evo_workspace::clock;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::measuring::{self, Measurer};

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
}

#[derive(Serialize, Deserialize)]
pub struct Learned {
    pub lessons: Vec<LessonRow>,
    pub concerns: Vec<String>,
}

impl Learned {
    pub fn describe(&self, limit: usize) -> String {
        let row = |it: &LessonRow| {
            let Tally { loaded, kept, broken, caught, .. } = it.tally;
            let standing = it.yields_to.as_ref().map_or_else(
                || {
                    format!(
                        "{}, {}",
                        if it.principle { "principle".into() } else { it.tier.to_string() },
                        it.enforce
                    )
                },
                |winner| format!("replaced by {winner}"),
            );
            format!(
                "{} ({standing}): {}\n    sessions: loaded {loaded}, kept {kept}, broken {broken}, caught {caught}\n",
                it.id,
                one_line(&it.text, 120)
            )
        };
        let rows: String = self.lessons.iter().take(limit).map(row).collect();
        let more = if self.lessons.len() > limit {
            format!("and {} more\n", self.lessons.len() - limit)
        } else {
            String::new()
        };
        let legend = if rows.is_empty() {
            ""
        } else {
            "\nHot opens each session, warm comes on its occasion. Watch only counts; caught means stopped.\n"
        };
        let concerns: String =
            self.concerns.iter().take(limit).map(|concern| format!("! {concern}.\n")).collect();
        format!(
            "{}{more}{legend}\n{concerns}",
            if rows.is_empty() {
                "No lessons yet. They come from the rules that you accept.\n"
            } else {
                &rows
            }
        )
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListLessons;

impl Operation for ListLessons {
    const NAME: &str = "lessons";
    type Output = Learned;

    fn run(self, scope: &Scope) -> Result<Learned> {
        let (measurer, now) = (Measurer::catch_up(scope)?, clock::now());
        let (lesson_set, all) = (&measurer.lesson_set, measurer.tallies()?);

        let row = |loaded: &LoadedLesson| LessonRow {
            id: loaded.id.clone(),
            text: loaded.lesson.text.clone(),
            tier: loaded.tier(now),
            enforce: loaded.enforcement(),
            principle: loaded.lesson.principle,
            home: loaded.lesson.home.clone(),
            yields_to: loaded.yields_to.clone(),
            tally: all.get(&loaded.id).copied().unwrap_or_default(),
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
