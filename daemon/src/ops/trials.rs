//! Whether each lesson and trial has helped.

use anyhow::Result;
use evo_core::text::one_line;
use evo_workspace::clock;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::measuring::LessonResult;
use crate::measuring::records::Records;

#[derive(Serialize, Deserialize)]
pub struct ListResults;

impl Operation for ListResults {
    const NAME: &str = "trials";
    type Output = Vec<LessonResult>;

    fn run(self, scope: &Scope) -> Result<Vec<LessonResult>> {
        Ok(Records::of(scope)?.results)
    }
}

/// Claude gets it without the details, whose p-value it might take for a verdict.
pub fn describe(results: &[LessonResult], with_details: bool) -> String {
    if results.is_empty() {
        return "Nothing to measure yet. Every rule that you accept is measured from then on.".into();
    }
    let entry = |it: &LessonResult| {
        let trial =
            it.change.as_ref().filter(|_| it.trial.is_some()).map_or(String::new(), |id| format!(" ({id})"));
        let mut lines = vec![one_line(&it.text, 100)];
        lines.extend(
            it.record.as_ref().map(|record| record.summary(clock::now())).filter(|it| !it.is_empty()),
        );
        lines.extend(it.verdict_in_words());
        lines.extend(with_details.then(|| it.details()).into_iter().flatten());
        let lines: String = lines.iter().map(|line| format!("    {line}\n")).collect();
        format!("{}{trial}: {}\n{lines}\n", it.lesson, it.assessment.verdict)
    };
    results.iter().map(entry).collect()
}
