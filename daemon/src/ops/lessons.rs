//! The lessons in force, for export.

use anyhow::Result;
use evo_core::lessons::tier::Tier;
use evo_core::model::{Lesson, Time};
use evo_workspace::clock;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;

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
