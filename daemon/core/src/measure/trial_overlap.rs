//! Telling when a rule that is on trial gets into the files, so that both sides have it.

use crate::model::{Lesson, Matcher, Rule, Trial};
use crate::rules::RuleSet;
use crate::text::stance::Stance;
use crate::text::terms::terms;

/// Whether the words ask for what the lesson does: in much the same terms, or by naming what it wants done instead.
pub fn says_the_same(lesson: &Lesson, words: &str) -> bool {
    let (own, theirs) = (terms(&lesson.text), terms(words));
    let shares_its_terms = !own.is_empty() && 3 * own.intersection(&theirs).count() >= 2 * own.len();
    let wanted = lesson.instead.iter().flat_map(Matcher::alternatives).flat_map(|it| it.command.iter());
    let names_its_command = wanted.into_iter().any(|command| words.contains(command));
    (shares_its_terms || names_its_command) && !Stance::of(&lesson.text).conflicts_with(&Stance::of(words))
}

/// Whether an edit gives the lesson to every session, or takes away an instruction to break it.
pub fn is_written_by(lesson: &Lesson, removed: &str, added: &str) -> bool {
    let mut forbidden = lesson.breach.iter().flat_map(Matcher::alternatives).flat_map(|it| it.command.iter());
    let names = |text: &str, command: &str| {
        format!(" {} ", crate::text::words_of(text).join(" "))
            .contains(&format!(" {} ", crate::text::words_of(command).join(" ")))
    };
    added.lines().any(|line| says_the_same(lesson, line))
        || forbidden.any(|command| names(removed, command) && !names(added, command))
}

/// The rule that has come to say the same since the trial began.
pub fn duplicate<'r>(trial: &Trial, rules: &'r RuleSet) -> Option<&'r Rule> {
    rules.all.iter().find(|rule| rule.revised > trial.started && says_the_same(&trial.lesson, &rule.text))
}
