//! The material for `/skill-evo distill`: what the user has asked for, in which one theme may hide.

use anyhow::Result;
use evo_core::pass::topics::Topic;
use evo_core::text::one_line;
use serde::{Deserialize, Serialize};

use super::Operation;
use super::rules::ListRules;
use crate::engine::Scope;
use crate::rules::{self, topics};

const SHOWN_TOPICS: usize = 60;
const SHOWN_LESSONS: usize = 40;

#[derive(Serialize, Deserialize)]
pub struct Distill;

impl Operation for Distill {
    const NAME: &str = "distill";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let topics = topics::all(scope, &rules::read(scope)?)?;
        let line =
            |topic: &Topic| format!("- {} {} ({})\n", topic.id, one_line(&topic.text, 200), topic.counts());
        let asked_for: String =
            topics.iter().filter(|it| !it.support().is_empty()).take(SHOWN_TOPICS).map(line).collect();
        let lessons = ListRules.run(scope)?.describe_lessons(SHOWN_LESSONS);
        Ok(format!("## Rules and candidates that the user has asked for\n{asked_for}\n## Lessons\n{lessons}"))
    }
}
