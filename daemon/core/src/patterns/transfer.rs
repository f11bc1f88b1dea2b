//! Which lessons of other projects would suit this one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{Assessment, Enforcement, Lesson, LessonId, Matcher, When, Words};
use crate::text::stance::Stance;
use crate::text::terms::{Terms, likeness, terms};

const SIMILAR: f64 = 0.6;
const SAME_LESSON: f64 = 0.7;

/// What a project is like, and what has helped in it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub identity: String,
    pub name: String,
    /// Languages, frameworks and databases.
    pub stack: Terms,
    /// How often each command and skill was used.
    pub work: BTreeMap<String, u32>,
    /// The test, build and lint commands, and the package manager.
    pub commands: [Option<String>; 4],
    pub helped: Vec<(Lesson, Assessment)>,
}

pub struct Offer<'a> {
    pub lesson: Lesson,
    pub sources: Vec<(&'a Profile, &'a Assessment)>,
}

/// The cosine of the stacks, and of the work where both have done some.
pub fn similarity(a: &Profile, b: &Profile) -> f64 {
    let dot = |a: &Profile, b: &Profile| {
        a.work
            .iter()
            .filter_map(|(name, count)| Some(f64::from(*count) * f64::from(*b.work.get(name)?)))
            .sum::<f64>()
    };
    let (stack, lengths) = (likeness(&a.stack, &b.stack), (dot(a, a) * dot(b, b)).sqrt());
    if lengths > 0.0 { 0.7 * stack + 0.3 * dot(a, b) / lengths } else { stack }
}

pub fn offers<'a>(here: &'a Profile, others: &'a [Profile]) -> Vec<Offer<'a>> {
    let everyone = || others.iter().chain([here]);
    let mut offers = Vec::<Offer>::new();
    for (source, (lesson, assessment)) in
        everyone().flat_map(|it| it.helped.iter().map(move |helped| (it, helped)))
    {
        let holds_in = |project: &'a Profile| {
            Some((project, &project.helped.iter().find(|(other, _)| is_same(lesson, other))?.1))
        };
        let sources: Vec<_> = everyone().filter_map(holds_in).collect();
        let offer = match sources.len() {
            1 if std::ptr::eq(source, here) || similarity(source, here) < SIMILAR => None,
            1 => adapted(portable(lesson, false), source, here)
                .map(|lesson| Offer { lesson, sources: vec![(source, assessment)] }),
            _ => Some(Offer { lesson: portable(lesson, true), sources }),
        };
        offers.extend(offer.filter(|new| !offers.iter().any(|it| is_same(&it.lesson, &new.lesson))));
    }
    offers
}

pub fn is_same(a: &Lesson, b: &Lesson) -> bool {
    likeness(&terms(&a.text), &terms(&b.text)) >= SAME_LESSON
        && !Stance::of(&a.text).conflicts_with(&Stance::of(&b.text))
}

/// Without its ties to the files of its project, and back on the lowest rung.
fn portable(lesson: &Lesson, is_global: bool) -> Lesson {
    Lesson {
        id: LessonId { is_global, name: lesson.id.name.clone() },
        text: lesson.text.clone(),
        when: When { skill: Words::default(), ..lesson.when.clone() },
        breach: lesson.breach.clone(),
        instead: lesson.instead.clone(),
        enforce: Enforcement::Watch,
        ..Lesson::default()
    }
}

/// With this project's commands for the source's. Nothing, if the lesson is about a command that
/// has no counterpart here, or sets the two against each other.
fn adapted(mut lesson: Lesson, source: &Profile, here: &Profile) -> Option<Lesson> {
    let whole_words = |command: &str| {
        regex::Regex::new(&format!(r"(^|[^A-Za-z0-9_-]){}($|[^A-Za-z0-9_:-])", regex::escape(command))).ok()
    };
    let original = lesson.text.clone();
    for (theirs, ours) in source.commands.iter().zip(&here.commands).filter(|(theirs, ours)| theirs != ours) {
        let Some(theirs) = theirs.as_deref().and_then(whole_words).filter(|it| it.is_match(&lesson.text))
        else {
            continue;
        };
        let ours =
            ours.as_deref().filter(|ours| whole_words(ours).is_some_and(|it| !it.is_match(&original)))?;
        let matchers = lesson.breach.iter_mut().chain(&mut lesson.instead);
        let commands = matchers
            .flat_map(|Matcher { command, requires, .. }| command.0.iter_mut().chain(&mut requires.0));
        for text in commands.chain([&mut lesson.text]) {
            *text = theirs
                .replace_all(text, |found: &regex::Captures| format!("{}{ours}{}", &found[1], &found[2]))
                .into();
        }
    }
    Some(lesson)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lesson_takes_this_projects_commands_or_stays_behind() {
        let project = |test: &str, manager: &str| Profile {
            commands: [Some(test.into()), None, None, Some(manager.into())],
            ..Profile::default()
        };
        let carried = |text: &str| {
            let lesson = Lesson { text: text.into(), ..Lesson::default() };
            adapted(lesson, &project("pnpm test", "pnpm"), &project("npm run check", "npm")).map(|it| it.text)
        };
        assert_eq!(
            carried("Run `pnpm test` before pushing.").unwrap(),
            "Run `npm run check` before pushing."
        );
        assert_eq!(carried("Never edit pnpm-lock.yaml.").unwrap(), "Never edit pnpm-lock.yaml.");
        assert_eq!(carried("Use pnpm, not npm."), None);
    }
}
