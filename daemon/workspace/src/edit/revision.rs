//! A change to one rule that the user spells out themselves, as a proposal.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use evo_core::instructions::role_of;
use evo_core::lessons::file;
use evo_core::lessons::matcher::globs;
use evo_core::model::{
    Edit, Enforcement, Evidence, Lesson, LessonId, Matcher, Proposal, Proposer, Reflection, Rule, SignalKind,
    Splice, Words,
};
use evo_core::rules::{self, statements};
use evo_core::text::{hex_digest, one_line, splice, unwrapped};
use serde::Deserialize;

use super::checkout::Checkout;
use super::lesson_draft;
use crate::clock;

#[derive(Debug, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Revision {
    Reword {
        text: String,
    },
    Retire,
    /// With neither a command nor paths, the check that the rule has is kept.
    Check {
        command: String,
        paths: String,
        enforce: Enforcement,
    },
}

/// A rule's statement in its file.
struct Statement {
    file: String,
    place: Range<usize>,
}

impl Statement {
    /// `None` for a rule that stands only in its lesson.
    fn of(rule: &Rule, checkout: &Checkout) -> Result<Option<Self>> {
        if file::id_at(&rule.file).is_some() {
            return Ok(None);
        }
        ensure!(
            role_of(&rule.file).is_some(),
            "skill-evo does not edit {}; change this rule there by hand",
            rule.file
        );
        let text = checkout.open(&rule.file)?.before.unwrap_or_default();
        let is_it = |place: &Range<usize>| {
            text[..place.start].matches('\n').count() + 1 == rule.line
                && rules::is_worded_as(rule, &text[place.clone()])
        };
        let place = statements::find(&text).into_iter().map(|it| it.place).find(is_it);
        Ok(Some(Self {
            place: place.with_context(|| format!("{} has changed; open the rule again", rule.file))?,
            file: text,
        }))
    }

    fn replaced_by(mut self, path: &str, text: &str) -> Edit {
        splice::as_edit(path, &mut self.file, &Splice { place: self.place, text: text.into() })
    }

    /// With its bullet and its line's end.
    fn removed(self, path: &str) -> Edit {
        let start = self.file[..self.place.start].rfind('\n').map_or(0, |end| end + 1);
        let end = self.file[self.place.end..]
            .find('\n')
            .map_or(self.file.len(), |length| self.place.end + length + 1);
        Self { place: start..end, ..self }.replaced_by(path, "")
    }
}

/// The rule as it is written, marks and all.
pub fn wording(rule: &Rule, lesson: Option<&Lesson>, checkout: &Checkout) -> Result<String> {
    let in_file = Statement::of(rule, checkout)?.map(|it| unwrapped(&it.file[it.place]));
    in_file.or(lesson.map(|it| it.text.clone())).context("that rule is no longer in any file")
}

impl Revision {
    /// `lesson` is the one that tracks the rule, if any does.
    pub fn proposal(&self, rule: &Rule, lesson: Option<&Lesson>, checkout: &Checkout) -> Result<Proposal> {
        let statement = Statement::of(rule, checkout)?;
        let (mut edits, mut new_lesson) = (Vec::new(), None);
        let verb = match self {
            Self::Reword { text } => {
                let text =
                    if statement.is_some() { unwrapped(text) } else { text.trim().replace("\r\n", "\n") };
                ensure!(!text.is_empty(), "the wording is empty; retire the rule to remove it");
                edits.extend(statement.map(|it| it.replaced_by(&rule.file, &text)));
                if let Some(old) = lesson {
                    edits.extend(lesson_draft::revise(old, &Lesson { text, ..old.clone() }, checkout)?);
                }
                "Reword"
            }
            Self::Retire => {
                edits.extend(statement.map(|it| it.removed(&rule.file)));
                edits.extend(lesson.map(|it| deletion(it, checkout)).transpose()?);
                "Retire"
            }
            Self::Check { command, paths, enforce } => {
                let breach =
                    matcher(command.trim(), paths.trim())?.or(lesson.and_then(|it| it.breach.clone()));
                ensure!(breach.is_some(), "give the command, or the files, that would break the rule");
                let old = lesson.cloned().unwrap_or_else(|| tracking(rule, checkout));
                // The examples were written for the old check.
                let examples = if breach == old.breach { old.examples.clone() } else { Default::default() };
                let new = Lesson { breach, examples, enforce: *enforce, ..old.clone() };
                match lesson {
                    Some(_) => edits.extend(lesson_draft::revise(&old, &new, checkout)?),
                    None => new_lesson = Some(new),
                }
                "Check"
            }
        };
        ensure!(!edits.is_empty() || new_lesson.is_some(), "that changes nothing");
        let title = format!("{verb} \"{}\"", one_line(&rule.text.replace("**", ""), 80));
        let evidence = Evidence::observed(
            &rule.id.0,
            SignalKind::Scan,
            "You asked for this in the dashboard.".into(),
            clock::now(),
        );
        let name = format!("{} {title} {}", checkout.root().display(), clock::now().0);
        let proposal = Proposal::new(&name, Proposer::Caller, title, vec![evidence], edits, clock::now());
        Ok(Proposal { lesson: new_lesson, reflection: Reflection::Optimization, ..proposal })
    }
}

fn deletion(lesson: &Lesson, checkout: &Checkout) -> Result<Edit> {
    let path = file::path(&lesson.id);
    let version = hex_digest(&[&checkout.open(&path)?.before.unwrap_or_default()]);
    Ok(Edit::Delete { path, version })
}

fn matcher(command: &str, paths: &str) -> Result<Option<Matcher>> {
    let breach = match (command, paths) {
        ("", "") => return Ok(None),
        (command, "") => Matcher { command: command.into(), ..Matcher::default() },
        ("", paths) => Matcher {
            tool: "Edit".into(),
            paths: Words(paths.split_whitespace().map(|it| it.trim_end_matches(',').into()).collect()),
            ..Matcher::default()
        },
        _ => anyhow::bail!("give a command or files, not both"),
    };
    globs(&breach.paths)?;
    match breach.flaw() {
        Some(flaw) => anyhow::bail!("{flaw}"),
        None => Ok(Some(breach)),
    }
}

/// A lesson for a rule that stays where it is.
fn tracking(rule: &Rule, checkout: &Checkout) -> Lesson {
    let private = checkout.is_private(&rule.file);
    let id = LessonId { is_global: private || rule.is_personal(), name: file::name_for(&rule.text) };
    Lesson { id, text: rule.text.clone(), home: Some(rule.file.clone()), private, ..Lesson::default() }
}
