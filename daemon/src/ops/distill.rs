//! The material for `/skill-evo distill`: what every session loads, and what the user has asked for.

use anyhow::Result;
use evo_core::pass::topics::Topic;
use evo_core::text::one_line;
use evo_workspace::instructions::always_loaded::AlwaysLoaded;
use serde::{Deserialize, Serialize};

use super::Operation;
use super::rules::ListRules;
use crate::engine::Scope;
use crate::rules::{self, topics};

#[derive(Serialize, Deserialize)]
pub struct Distill;

impl Operation for Distill {
    const NAME: &str = "distill";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let rules = rules::read(scope)?;
        let topics = topics::all(scope, &rules)?;
        let line = |topic: &Topic| {
            let counts = if topic.reversal().is_some() { "taken back".into() } else { topic.counts() };
            let place =
                topic.rule.as_ref().map_or("candidate".into(), |it| format!("{}:{}", it.file, it.line));
            format!("- {} {} ({place}; {counts})\n", topic.id, one_line(&topic.text, 200))
        };
        let asked_for: String = topics.iter().filter(|it| it.here().next().is_some()).map(line).collect();
        let loaded = AlwaysLoaded::of(&scope.project.checkout);
        let lessons = ListRules.run(scope)?.describe_lessons();
        Ok(format!(
            "## Always loaded\n{}\n{}\n## What the user has asked for\n{asked_for}\n## Learned rules\n{lessons}",
            loaded.summary(),
            loaded.outline()
        ))
    }
}
