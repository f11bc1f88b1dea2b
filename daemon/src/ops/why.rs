//! Why a lesson or a line is there: who said what, and what has happened since.

use std::fmt::Write;

use anyhow::{Context, Result, bail};
use evo_core::instructions::role_of;
use evo_core::lessons::file;
use evo_core::lessons::set::{LessonSet, LoadedLesson};
use evo_core::model::{FileChange, Link, ProposalId, ProposalState, Relation, StoredRemark};
use evo_core::pass::topics::Topic;
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::edit::preview::citation;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::engine::Scope;
use crate::measuring::records::Records;
use crate::store::{Db, lessons, proposals};

/// A lesson's name, a change's id, or FILE:LINE.
#[derive(Serialize, Deserialize)]
pub struct Why(pub String);

impl Operation for Why {
    const NAME: &str = "why";
    type Output = String;

    fn run(self, scope: &Scope) -> Result<String> {
        let (records, lesson_set) = (Records::of(scope)?, &*scope.lessons()?);
        let named = lesson_set.find(&self.0).map_or(&self.0, |loaded| &loaded.id);
        let history = records.find(&scope.checkout().relative(named).unwrap_or_else(|_| named.clone()));
        let rule = history.map(|it| &it.rule);
        let record = history.map_or(String::new(), |it| it.record.in_full(clock::now()) + "\n");
        let topic = records.topics.iter().find(|topic| topic.has_id(rule.map_or(&self.0, |rule| &rule.id.0)));
        let said = topic.map(linked_remarks).unwrap_or_default();
        let subject = match (rule, topic) {
            (Some(rule), _)
                if rule.lesson.is_none() && role_of(&rule.file).is_none_or(|_| rule.is_personal()) =>
            {
                return Ok(format!(
                    "{}\n\nIt stands at {}:{}.\n{record}{said}",
                    rule.text, rule.file, rule.line
                ));
            }
            (Some(rule), _) if rule.id.0 == self.0 => {
                rule.lesson.clone().unwrap_or_else(|| format!("{}:{}", rule.file, rule.line))
            }
            (None, Some(candidate)) => {
                return Ok(format!(
                    "{}\n\nIt is a candidate, and is written nowhere yet.\n{said}",
                    candidate.text
                ));
            }
            _ => self.0,
        };
        scope.store().read(|db| {
            let (heading, changes) = origin(db, scope, lesson_set, &subject)?;
            let accepted = lessons::accepted_files(db, scope.id)?;
            let mut written_by_them = accepted.iter().filter(|it| changes.contains(&it.change));
            let lesson = lesson_set.find(&subject).or_else(|| {
                written_by_them.find_map(|it| lesson_set.find(&file::id_at(&it.path)?.to_string()))
            });
            // The story of a lesson has its record.
            let record = if lesson.is_some() { "" } else { &record };
            Ok(format!("{}\n\n{}{record}{said}", heading.trim(), story(db, &changes, lesson, &records)?))
        })
    }
}

fn linked_remarks(topic: &Topic) -> String {
    let line = |link: &Link| {
        let StoredRemark { id, remark, .. } = &link.remark;
        let note = if link.relation == Relation::Reverses { " (takes it back)" } else { "" };
        format!("  {id} {}{note}: {}\n", remark.at.date(), one_line(&remark.text, 160))
    };
    let lines: String = topic.here().map(line).collect();
    format!("\nLinked to it, where `skill-evo unlink {} ID` removes a wrong one:\n{lines}", topic.id)
}

/// What the subject says, and the changes that it came from.
fn origin(
    db: &Db,
    scope: &Scope,
    lesson_set: &LessonSet,
    subject: &str,
) -> Result<(String, Vec<ProposalId>)> {
    if let Some(loaded) = lesson_set.find(subject) {
        return Ok((
            loaded.lesson.text.clone(),
            changes_of(db, scope, &file::path(&loaded.lesson.id), None)?,
        ));
    }
    let trial = lesson_set.trials.iter().find(|it| it.lesson.id.answers_to(subject));
    let change = trial.map_or_else(|| ProposalId(subject.into()), |it| it.proposal.clone());
    match proposals::find(db, scope.id, &change)? {
        Some(entry) => Ok((entry.proposal.title, vec![entry.proposal.id])),
        None => origin_of_place(db, scope, subject),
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

pub fn story(
    db: &Db,
    changes: &[ProposalId],
    loaded: Option<&LoadedLesson>,
    records: &Records,
) -> Result<String> {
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
    if let Some(loaded) = loaded {
        text.extend(records.find(&loaded.id).map(|it| it.record.in_full(clock::now()) + "\n"));
        if loaded.breach.is_some() {
            writeln!(text, "Its check is set to {}.", loaded.enforcement())?;
        }
        text.extend(
            loaded
                .lesson
                .supersedes
                .iter()
                .map(|old| format!("It supersedes {old}.\n"))
                .chain(loaded.yields_to.iter().map(|new| format!("It gives way to {new}.\n"))),
        );
    }
    Ok(text)
}
