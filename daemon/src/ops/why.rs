//! Why a lesson or a line is there: who said what, and what has happened since.

use std::fmt::Write;

use anyhow::{Context, Result, bail};
use evo_clients::claude_code;
use evo_core::lessons::set::LoadedLesson;
use evo_core::lessons::{explain, file};
use evo_core::model::{FileChange, Link, ProposalId, ProposalState, Relation, Rule, StoredRemark};
use evo_core::pass::topics::Topic;
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::preview::citation;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::rules::rows::{Records, RuleRow, Standing};
use crate::store::{Db, links, proposals, sessions};

/// A rule's id or name, a change's id, or FILE:LINE.
#[derive(Serialize, Deserialize)]
pub struct Why(pub String);

impl Operation for Why {
    const NAME: &str = "why";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let records = Records::of(scope)?;
        crate::rules::ensure_readable(&records.lessons, &self.0)?;
        let rows = records.rows(scope)?;
        let asked = scope.checkout().relative(&self.0).unwrap_or(self.0);
        let in_force = records.rules.find(&asked).and_then(|rule| rows.iter().find(|row| row.rule == *rule));
        let row = in_force.or_else(|| rows.iter().find(|row| row.rule.answers_to(&asked)));
        let about = |db: &Db, row: &RuleRow| {
            let loaded = row.rule.lesson.as_ref().and_then(|id| records.lessons.find(id));
            let said = records.topic(&row.rule.id).map(|it| linked_remarks(db, it)).unwrap_or_default();
            standing(row, loaded) + &said
        };
        scope.store().read(|db| {
            if let Some(row) = row {
                return Ok(format!(
                    "{}\n\n{}{}",
                    row.rule.text,
                    story(db, &origin_of_rule(db, scope, row)?)?,
                    about(db, row)
                ));
            }
            if let Some(candidate) = records.topic(&asked.clone().into()) {
                return Ok(format!(
                    "{}\n\nIt is a candidate, and stands in no file.\n{}",
                    candidate.text,
                    linked_remarks(db, candidate)
                ));
            }
            let (heading, changes) = match proposals::find(db, scope.id, &ProposalId(asked.clone()))? {
                Some(entry) => (entry.proposal.title, vec![entry.proposal.id]),
                None => origin_of_place(db, scope, &asked)?,
            };
            let filed =
                changes.last().map(|change| links::filed_under(db, change)).transpose()?.unwrap_or_default();
            let made = rows.iter().find(|row| row.is_in_force() && filed.contains(&row.rule.id));
            Ok(format!(
                "{}\n\n{}{}",
                heading.trim(),
                story(db, &changes)?,
                made.map(|row| about(db, row)).unwrap_or_default()
            ))
        })
    }
}

fn linked_remarks(db: &Db, topic: &Topic) -> String {
    let line = |link: &Link| {
        let StoredRemark { id, remark, session, .. } = &link.remark;
        let agent = sessions::agent_of(db, session).ok().flatten().filter(|it| **it != claude_code::AGENT);
        let agent = agent.map_or(String::new(), |it| format!(" in {}", it.title));
        let note = if link.relation == Relation::Reverses { " (takes it back)" } else { "" };
        format!("  {id} {}{agent}{note}: {}\n", remark.at.date(), one_line(&remark.text, 160))
    };
    let lines: String = topic.here().map(line).collect();
    format!("\nLinked to it, where `skill-evo unlink {} ID` removes a wrong one:\n{lines}", topic.id)
}

/// The changes that wrote its lesson or its line.
pub fn origin_of_rule(db: &Db, scope: &Scope, row: &RuleRow) -> Result<Vec<ProposalId>> {
    let Rule { file, line, lesson, .. } = &row.rule;
    if row.standing == Standing::Tried {
        return Ok(Vec::from_iter(row.change().cloned()));
    }
    let lessons = scope.lessons()?;
    match lesson.as_ref().and_then(|id| lessons.find(id)) {
        Some(loaded) => changes_of(db, scope, &file::path(&loaded.lesson.id), None),
        // A file that proposals cannot edit has no changes.
        None => Ok(origin_of_place(db, scope, &format!("{file}:{line}"))
            .map(|(_, changes)| changes)
            .unwrap_or_default()),
    }
}

/// `place` is FILE or FILE:LINE.
fn origin_of_place(db: &Db, scope: &Scope, place: &str) -> Result<(String, Vec<ProposalId>)> {
    let numbered = place.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<usize>().ok()?)));
    let (path, checkout) = (numbered.map_or(place, |(path, _)| path), scope.checkout());
    let Ok(FileChange { path: real, before: Some(text), .. }) = checkout.open(&checkout.relative(path)?)
    else {
        bail!(
            "`{}` is no rule, change or instruction file; give a rule's id from `skill-evo rules`, or FILE:LINE",
            one_line(path, 100)
        );
    };
    let line_at = |(_, number): (&str, usize)| {
        text.lines().nth(number.wrapping_sub(1)).with_context(|| format!("{path} has no line {number}"))
    };
    let line = numbered.map(line_at).transpose()?;
    Ok((line.unwrap_or(path).into(), changes_of(db, scope, &real, line)?))
}

/// The changes that wrote to a file, or that added this line to it.
pub fn changes_of(db: &Db, scope: &Scope, path: &str, line: Option<&str>) -> Result<Vec<ProposalId>> {
    let holds = |text: &Option<String>| {
        text.as_ref().is_some_and(|text| text.lines().any(|it| Some(it.trim()) == line.map(str::trim)))
    };
    let touching = proposals::touching(db, scope.id, path)?.into_iter();
    Ok(touching
        .filter(|(_, file)| line.is_none() || (holds(&file.after) && !holds(&file.before)))
        .map(|(id, _)| id)
        .collect())
}

pub fn story(db: &Db, changes: &[ProposalId]) -> Result<String> {
    let mut text = String::new();
    for entry in changes.iter().filter_map(|id| proposals::find_anywhere(db, id).transpose()) {
        let proposals::Entry { proposal, state, decided_at } = entry?;
        text.extend(proposal.evidence.iter().take(5).map(citation));
        let when = decided_at
            .filter(|_| state != ProposalState::Waiting)
            .map_or(String::new(), |at| format!(" on {}", at.date()));
        let state = if state == ProposalState::Trying { "put on trial".into() } else { state.to_string() };
        writeln!(text, "{} ({}, {}) was {state}{when}.", proposal.title, proposal.id, proposal.reflection)?;
    }
    if text.is_empty() {
        text += "No change of skill-evo's wrote this. It was written by hand or came through git, whose log has more.\n";
    }
    Ok(text)
}

/// Where the rule stands, and how it has fared.
pub fn standing(RuleRow { rule, record, standing, .. }: &RuleRow, loaded: Option<&LoadedLesson>) -> String {
    if *standing == Standing::Tried {
        return String::new();
    }
    let mut lines = vec![format!("It stands at {}:{}.", rule.file, rule.line), record.in_full(clock::now())];
    lines.extend(loaded.and_then(|it| explain::check(&it.lesson, it.enforcement())));
    lines.extend(loaded.and_then(|it| explain::moment(&it.lesson)));
    lines.extend(
        loaded.iter().flat_map(|it| it.lesson.supersedes.iter()).map(|old| format!("It supersedes {old}.")),
    );
    lines.extend(rule.yields_to.iter().map(|new| format!("It gives way to {new}.")));
    lines.join("\n") + "\n"
}
