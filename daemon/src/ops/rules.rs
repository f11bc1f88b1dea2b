//! Listing the rules, wherever they stand and whoever wrote them.

use anyhow::Result;
use evo_core::model::{Loading, Rule};
use evo_core::text::{counted, one_line};
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;

#[derive(Serialize, Deserialize)]
pub struct ListRules;

impl Operation for ListRules {
    const NAME: &str = "rules";
    type Output = Vec<Rule>;

    fn run(self, scope: &Scope) -> Result<Vec<Rule>> {
        Ok(scope.rules()?.all)
    }
}

pub fn describe(rules: &[Rule]) -> String {
    if rules.is_empty() {
        return "No rules yet. They are read from CLAUDE.md, AGENTS.md, .claude/rules/, skills and lessons."
            .into();
    }
    let mut text = String::new();
    for of_file in rules.chunk_by(|a, b| a.file == b.file) {
        text += &format!("{} ({})\n", of_file[0].file, of_file[0].loads);
        text.extend(of_file.iter().map(|rule| {
            format!("  {} {:>4}  {}\n", rule.id, rule.line, one_line(&rule.text.replace("**", ""), 100))
        }));
        text += "\n";
    }
    let always = rules.iter().filter(|rule| rule.loads == Loading::Always).count();
    text + &format!("{}, of which {always} are in every session.", counted(rules.len(), "rule"))
}
