//! A checkout's rules, and what is on record of them. Only `noting` writes.

pub mod noting;
pub mod rows;
pub mod topics;

use anyhow::{Context, Result, bail};
use evo_core::lessons::set::LessonSet;
use evo_core::lessons::{audit, file};
use evo_core::model::Lesson;
use evo_core::rules::{Collected, RuleSet};
use evo_core::text::one_line;
use evo_workspace::clock;
use evo_workspace::instructions::rules::{date_by_git, files};

use crate::engine::Scope;
use crate::store::{self, occasions};

/// The rules as the files have them now, each with its stored id.
pub fn read(scope: &Scope) -> Result<RuleSet> {
    build(scope, |_| {})
}

/// `amend` adds what only its caller knows, before the rules are held against their past.
fn build(scope: &Scope, amend: impl FnOnce(&mut Collected)) -> Result<RuleSet> {
    let checkout = &scope.project.checkout;
    let lessons = scope.lessons()?;
    let files = files(checkout, &lessons);
    let known = scope.store().read(|db| store::rules::known(db, scope.id))?;
    let mut collected = Collected::new(&files, &lessons, &known);
    if collected.has_new_words() {
        date_by_git(checkout, &files, collected.rules_mut());
    }
    amend(&mut collected);
    Ok(collected.settle(known, &files, &checkout.to_string_lossy(), clock::now()))
}

/// What in the project's lessons needs a look.
pub fn concerns(scope: &Scope, rules: &RuleSet) -> Result<Vec<String>> {
    let breaches = scope.store().read(|db| occasions::breaches(db, scope.id))?;
    Ok([audit::misplaced(rules), audit::concerns(&*scope.lessons()?, &breaches, clock::now())].concat())
}

/// The lesson of the rule that a person names, by the lesson's name or in any other way.
pub fn lesson_named(scope: &Scope, written: &str) -> Result<Lesson> {
    let lessons = scope.lessons()?;
    ensure_readable(&lessons, written)?;
    let loaded = match lessons.find(written) {
        None => read(scope)?.find(written).and_then(|rule| lessons.find(rule.lesson.as_ref()?)),
        named => named,
    };
    let unknown = || {
        format!(
            "no rule with a lesson file is named `{}`; `skill-evo lessons` lists them",
            one_line(written, 60)
        )
    };
    Ok(loaded.with_context(unknown)?.lesson.clone())
}

/// A lesson whose file has a mistake is not an unknown one.
pub fn ensure_readable(lessons: &LessonSet, name: &str) -> Result<()> {
    let is_its_file = |path: &str| file::id_at(path).is_some_and(|id| id.answers_to(name));
    match lessons.malformed.iter().find(|(path, _)| is_its_file(path)) {
        Some((path, malformed)) => bail!("{path}:{}: {}", malformed.line, malformed.reason),
        None => Ok(()),
    }
}
