//! Listing the rules. `rules`, `lessons` and `trials` are three views of the one list.

use anyhow::Result;
use evo_core::model::{Enforcement, Loading};
use evo_core::text::without_bold;
use evo_core::text::{counted, one_line};
use evo_workspace::clock;
use evo_workspace::instructions::rules::unreadable;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::rules;
use crate::rules::rows::{Records, RuleRow, Standing};

#[derive(Serialize, Deserialize)]
pub struct ListRules;

#[derive(Serialize, Deserialize)]
pub struct RuleList {
    rows: Vec<RuleRow>,
    pub concerns: Vec<String>,
    unreadable: Vec<String>,
}

impl Operation for ListRules {
    const NAME: &str = "list-rules";
    type Output = RuleList;

    fn run(self, scope: &Scope) -> Result<RuleList> {
        let records = Records::of(scope)?;
        Ok(RuleList {
            rows: records.rows(scope)?,
            concerns: rules::concerns(scope, &records.rules)?,
            unreadable: unreadable(&scope.project.checkout),
        })
    }
}

impl RuleList {
    pub fn in_force(&self) -> Vec<&RuleRow> {
        self.rows.iter().filter(|row| row.is_in_force()).collect()
    }

    /// Those that were learned, or have a lesson file.
    pub fn with_lessons(&self) -> Vec<&RuleRow> {
        self.rows.iter().filter(|row| row.rule.lesson.is_some() && row.standing != Standing::Tried).collect()
    }

    pub fn with_verdicts(&self) -> Vec<&RuleRow> {
        self.rows.iter().filter(|row| row.evaluation.is_some()).collect()
    }

    pub fn describe_rules(&self) -> String {
        let rows = self.in_force();
        let mut text: String =
            self.unreadable.iter().map(|problem| format!("{}.\n", one_line(problem, 300))).collect();
        if rows.is_empty() && text.is_empty() {
            return "No rules yet. They are read from CLAUDE.md, AGENTS.md, .claude/rules/ and skills."
                .into();
        }
        for of_file in rows.chunk_by(|a, b| a.rule.file == b.rule.file) {
            text += &format!("{} ({})\n", of_file[0].rule.file, of_file[0].rule.loads);
            text.extend(of_file.iter().map(|row| rule_entry(row)));
            text += "\n";
        }
        let always = rows.iter().filter(|it| it.rule.loads == Loading::Always).count();
        text + &format!("{}, of which {always} are in every session.", counted(rows.len(), "rule"))
    }

    pub fn describe_lessons(&self) -> String {
        let mut text: String = self.with_lessons().into_iter().map(lesson_entry).collect();
        if text.is_empty() {
            text += "Nothing learned yet. The rules that you accept will be listed here.\n";
        }
        text += "\n";
        text.extend(self.concerns.iter().map(|concern| format!("! {concern}.\n")));
        text
    }

    /// Claude gets it without the details, whose p-value it might take for a verdict.
    pub fn describe_verdicts(&self, with_details: bool) -> String {
        let entries: String = self.rows.iter().filter_map(|row| verdict_entry(row, with_details)).collect();
        if entries.is_empty() {
            return "Nothing to measure yet. Every rule that you accept is measured from then on.".into();
        }
        entries
    }
}

fn rule_entry(RuleRow { rule, record, unseen_by, .. }: &RuleRow) -> String {
    let unseen: String = unseen_by.iter().map(|agent| format!(" [{agent} never sees it]")).collect();
    let line =
        format!("  {} {:>4}  {}{unseen}\n", rule.id, rule.line, one_line(&without_bold(&rule.text), 100));
    if record.has_news() { format!("{line}{:21}{}\n", "", record.summary(clock::now())) } else { line }
}

fn lesson_entry(RuleRow { rule, record, enforce, principle, .. }: &RuleRow) -> String {
    let name = rule.lesson.as_deref().unwrap_or_default();
    let text = one_line(&rule.text, 120);
    if let Some(winner) = &rule.yields_to {
        return format!("{name} (replaced by {winner}): {text}\n");
    }
    let level = match enforce {
        _ if *principle => " (principle)".into(),
        None | Some(Enforcement::Watch) => String::new(),
        Some(level) => format!(" ({level})"),
    };
    format!("{name}{level}: {text}\n    {}\n", record.in_full(clock::now()))
}

fn verdict_entry(RuleRow { rule, record, evaluation, .. }: &RuleRow, with_details: bool) -> Option<String> {
    let evaluation = evaluation.as_ref()?;
    let tried = evaluation.change.as_ref().filter(|_| evaluation.trial.is_some());
    let trial = tried.map_or(String::new(), |id| format!(" ({id})"));
    let mut lines = vec![one_line(&rule.text, 100), record.summary(clock::now())];
    lines.extend(evaluation.in_words());
    lines.extend(with_details.then(|| evaluation.details()).into_iter().flatten());
    let lines: String =
        lines.iter().filter(|line| !line.is_empty()).map(|line| format!("    {line}\n")).collect();
    Some(format!("{}{trial}: {}\n{lines}\n", rule.lesson.as_ref()?, evaluation.assessment.verdict))
}
