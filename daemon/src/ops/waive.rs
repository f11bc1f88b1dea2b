//! Letting one breach of a lesson through.

use anyhow::Result;
use evo_core::model::Time;
use evo_workspace::clock;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::store::{lessons, sessions};

#[derive(Serialize, Deserialize)]
pub struct Waive {
    pub lesson: String,
}

impl Operation for Waive {
    const NAME: &str = "waive";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let lesson = crate::rules::lesson_named(scope, &self.lesson)?.id.to_string();
        let until = Time(clock::now().0 + 3_600_000);
        scope.store().write(|db| {
            lessons::waive(db, sessions::ensure_project(db, &scope.project.identity)?, &lesson, until)
        })?;
        Ok(lesson)
    }
}
