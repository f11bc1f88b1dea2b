//! Listing the rules, wherever they stand and whoever wrote them.

use anyhow::Result;
use evo_core::measure::record::RuleRecord;
use evo_core::model::{Loading, Rule};
use evo_core::pass::topics::Said;
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::measuring::records::{Records, RuleHistory};

#[derive(Serialize, Deserialize)]
pub struct ListRules;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RuleRow {
    #[serde(flatten)]
    pub rule: Rule,
    /// How often the user has asked for it, as far as passes have read.
    pub said: Said,
    pub record: RuleRecord,
}

impl Operation for ListRules {
    const NAME: &str = "rules";
    type Output = Vec<RuleRow>;

    fn run(self, scope: &Scope) -> Result<Vec<RuleRow>> {
        let row = |RuleHistory { rule, record, sayings, .. }| RuleRow {
            rule,
            said: Said::of(sayings.into_iter()),
            record,
        };
        Ok(Records::of(scope)?.rules.into_iter().map(row).collect())
    }
}

fn entry(RuleRow { rule, record, .. }: &RuleRow) -> String {
    let line = format!("  {} {:>4}  {}\n", rule.id, rule.line, one_line(&rule.text.replace("**", ""), 100));
    if record.has_news() { format!("{line}{:21}{}\n", "", record.summary(clock::now())) } else { line }
}

pub fn describe(rules: &[RuleRow]) -> String {
    if rules.is_empty() {
        return "No rules yet. They are read from CLAUDE.md, AGENTS.md, .claude/rules/ and skills.".into();
    }
    let mut text = String::new();
    for of_file in rules.chunk_by(|a, b| a.rule.file == b.rule.file) {
        text += &format!("{} ({})\n", of_file[0].rule.file, of_file[0].rule.loads);
        text.extend(of_file.iter().map(entry));
        text += "\n";
    }
    let always = rules.iter().filter(|it| it.rule.loads == Loading::Always).count();
    text + &format!("{}, of which {always} are in every session.", counted(rules.len(), "rule"))
}
