//! Whether each lesson and trial has helped.

use std::fmt::Write;

use anyhow::Result;
use evo_core::lessons::audit::Tally;
use evo_core::measure::verdict::figures;
use evo_core::text::{counted, one_line};
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::measuring::Measurer;
use crate::measuring::results::LessonResult;

#[derive(Serialize, Deserialize)]
pub struct ListResults;

impl Operation for ListResults {
    const NAME: &str = "trials";
    type Output = Vec<LessonResult>;

    fn run(self, scope: &Scope) -> Result<Vec<LessonResult>> {
        Measurer::catch_up(scope)?.results()
    }
}

/// Claude gets it without the statistics, whose p-value it might take for a verdict.
pub fn describe(results: &[LessonResult], with_statistics: bool) -> String {
    let entry = |it: &LessonResult| {
        let Tally { loaded, kept, broken, caught, .. } = it.tally;
        let trial =
            it.change.as_ref().filter(|_| it.trial.is_some()).map_or(String::new(), |id| format!(" ({id})"));
        let mut text =
            format!("{}{trial}: {}\n    {}\n", it.lesson, it.assessment.verdict, one_line(&it.text, 100));
        let _ = writeln!(text, "    {}\n    {}", figures(&it.assessment), it.method());
        text.extend(it.statistics().filter(|_| with_statistics).map(|line| format!("    {line}\n")));
        text.extend(
            it.earlier.iter().map(|it| format!("    An earlier wording: {}. {}\n", it.verdict, figures(it))),
        );
        text.extend(it.score.as_ref().map(|score| format!("    Sessions while in force: loaded {loaded}, kept {kept}, broken {broken}, caught {caught}. Score {} of 100.\n", score.total)));
        let unconfirmed = it.assessment.unconfirmed;
        text.extend((unconfirmed > 0).then(|| {
            format!("    {} still to confirm: run /skill-evo evolve.\n", counted(unconfirmed, "correction"))
        }));
        text + "\n"
    };
    match results.is_empty() {
        true => "Nothing to measure yet. Every rule that you accept is measured from then on.".into(),
        false => results.iter().map(entry).collect(),
    }
}
