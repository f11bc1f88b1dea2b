//! The part of a draft that is about its lesson: a new one, or a change to one that exists.

use anyhow::{Context, Result, ensure};
use evo_core::instructions::skill_of;
use evo_core::lessons::file;
use evo_core::model::{Edit, Enforcement, Lesson, Matcher, When, Words};
use evo_core::model::{Examples, LessonId, Rule};
use evo_core::text::splice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::checkout::Checkout;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LessonDraft {
    /// A rule that is written already, by its id, its name or FILE:LINE, to give it a moment or a check.
    pub lesson: Option<String>,
    /// The rule's words, where no edit adds them.
    pub text: Option<String>,
    /// When hooks deliver `text`. Default: at each session's start.
    #[serde(deserialize_with = "given_when")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub when: Option<When>,
    /// With `text`: it holds in all of the user's projects.
    pub global: bool,
    /// The file that has the words of `text` already.
    #[schemars(skip)]
    pub home: Option<String>,
    /// The check, as in `try`.
    #[serde(deserialize_with = "evo_core::model::one_or_several")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub breach: Option<Matcher>,
    pub remove_check: bool,
    /// The call that keeps the rule.
    #[serde(deserialize_with = "evo_core::model::one_or_several")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub instead: Option<Matcher>,
    #[schemars(with = "Option<Map<String, Value>>")]
    pub examples: Option<Examples>,
    /// The moment, as in `try`.
    pub after: Option<Words>,
    pub done: Option<Words>,
    pub enforce: Option<Enforcement>,
    /// One line for each session's start, for a rule in a file that seldom loads.
    pub reminder: Option<String>,
    #[schemars(skip)]
    pub pinned: Option<bool>,
    pub principle: Option<bool>,
    /// For a principle: the two or more fields of work in which it held.
    pub domains: Vec<String>,
    /// The names of the lessons that it replaces.
    pub supersedes: Vec<String>,
    /// A check that Claude proposes reminds by default. That of a script only counts, as in a lesson's file.
    #[schemars(skip)]
    pub is_from_claude: bool,
}

impl LessonDraft {
    pub fn over(&self, base: Lesson) -> Lesson {
        let draft = self.clone();
        let base = if draft.remove_check { base.without_check() } else { base };
        let had_none = base.breach.is_none() && !base.has_moment();
        let gets_one = (draft.breach.is_some() && draft.is_from_claude)
            || draft.after.as_ref().is_some_and(|it| !it.is_empty());
        let level = if had_none && gets_one { Enforcement::Remind } else { base.enforce };
        Lesson {
            text: draft.text.map_or(base.text, |text| text.trim().into()),
            when: draft.when.unwrap_or(base.when),
            home: draft.home.or(base.home),
            breach: draft.breach.or(base.breach),
            instead: draft.instead.or(base.instead),
            examples: draft.examples.unwrap_or(base.examples),
            enforce: draft.enforce.unwrap_or(level),
            after: draft.after.unwrap_or(base.after),
            done: draft.done.unwrap_or(base.done),
            reminder: draft.reminder.or(base.reminder),
            pinned: draft.pinned.unwrap_or(base.pinned),
            principle: draft.principle.unwrap_or(base.principle),
            supersedes: Words([base.supersedes.0, draft.supersedes].concat()),
            id: base.id,
            private: base.private,
        }
    }
}

/// A lesson for a rule that stays where it is.
pub fn tracking(rule: &Rule, checkout: &Checkout) -> Lesson {
    let private = checkout.is_private(&rule.file);
    let name = rule
        .lesson
        .as_deref()
        .and_then(|id| id.split_once('/'))
        .map_or_else(|| file::name_for(&rule.text), |it| it.1.into());
    let when = When { skill: skill_of(&rule.file).map(Into::into).unwrap_or_default(), ..When::default() };
    let id = LessonId { is_global: private || rule.is_personal(), name };
    Lesson { id, text: rule.text.clone(), when, home: Some(rule.file.clone()), private, ..Lesson::default() }
}

/// The edit that makes `old` into `new`, if they differ.
pub fn revise(old: &Lesson, new: &Lesson, checkout: &Checkout) -> Result<Option<Edit>> {
    let path = file::path(&old.id);
    let mut text = checkout
        .open(&path)?
        .before
        .with_context(|| format!("{path} is not in this checkout; change it where it was accepted"))?;
    let change = file::revision(&text, old, new);
    ensure!(
        file::parse(old.id.clone(), &change.text).is_ok_and(|read| read == *new),
        "{path} cannot take that; `enforce` needs a `breach` or an `after`, `done` an `after`, and a matcher something to match"
    );
    Ok((old != new).then(|| splice::as_edit(&path, &mut text, &change)))
}

/// `old`, with whatever `new` sets beyond its words. For a rule that got its lesson while `new` was waiting.
pub fn combined(old: &Lesson, new: &Lesson) -> Lesson {
    let checked = if new.breach.is_some() { new } else { old };
    let timed = if new.has_moment() { new } else { old };
    Lesson {
        after: timed.after.clone(),
        done: timed.done.clone(),
        breach: checked.breach.clone(),
        instead: checked.instead.clone(),
        examples: checked.examples.clone(),
        enforce: if checked.breach.is_some() { checked.enforce } else { timed.enforce },
        reminder: new.reminder.clone().or(old.reminder.clone()),
        pinned: old.pinned || new.pinned,
        ..old.clone()
    }
}

/// As in a lesson's file, `always` will do.
fn given_when<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<When>, D::Error> {
    #[derive(Deserialize)]
    struct Given(#[serde(deserialize_with = "evo_core::model::always_or_map")] When);
    Ok(Option::<Given>::deserialize(deserializer)?.map(|given| given.0))
}
