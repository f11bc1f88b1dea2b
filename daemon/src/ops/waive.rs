//! Letting one breach of a lesson through.

use anyhow::{Context, Result};
use evo_core::model::Time;
use evo_core::text::one_line;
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
        let lesson_set = scope.lessons()?;
        let loaded = lesson_set.find(&self.lesson).with_context(|| {
            format!("no rule is named `{}`; `skill-evo lessons` lists them", one_line(&self.lesson, 60))
        })?;
        let until = Time(clock::now().0 + 3_600_000);
        scope.store().write(|db| {
            lessons::waive(db, sessions::ensure_project(db, &scope.project.identity)?, &loaded.id, until)
        })?;
        Ok(loaded.id.clone())
    }
}
