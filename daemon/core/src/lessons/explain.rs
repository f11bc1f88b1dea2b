//! A lesson's check and moment in words, for the user.

use super::file::flow;
use crate::model::{Call, Enforcement, Lesson};

pub fn check(lesson: &Lesson, level: Enforcement) -> Option<String> {
    let breach = lesson.breach.as_ref()?;
    let is_about_finishing = breach.tool.iter().any(|it| it.eq_ignore_ascii_case(Call::FINISHING));
    let effect = match level {
        Enforcement::Watch => "a breach is only counted",
        Enforcement::Ask => "you are asked first",
        _ if is_about_finishing => "Claude is sent back once to put it right",
        Enforcement::Remind => "Claude is told, and the call goes through",
        Enforcement::Deny => "the call is stopped",
    };
    Some(format!("Its check is set to {level}: {effect}. It looks for {}.", flow(breach)))
}

pub fn moment(lesson: &Lesson) -> Option<String> {
    let (exceptions, cues): (Vec<_>, Vec<_>) = lesson.after.iter().partition(|it| it.starts_with('!'));
    let any_of = |calls: &[&String]| {
        calls.iter().map(|it| format!("`{}`", it.trim_start_matches('!'))).collect::<Vec<_>>().join(" or ")
    };
    let except =
        if exceptions.is_empty() { String::new() } else { format!(", but not {}", any_of(&exceptions)) };
    let effect = match lesson.enforce {
        Enforcement::Watch => "That is only counted.".into(),
        Enforcement::Ask => "Claude then offers it to you.".into(),
        _ if lesson.done.is_empty() => {
            "Claude is then told, and is sent back once to hold its changes against it.".into()
        }
        _ => format!(
            "Claude is then told, and is sent back once if it finishes without {}.",
            any_of(&lesson.done.iter().collect::<Vec<_>>())
        ),
    };
    lesson.has_moment().then(|| format!("It falls due after {}{except}. {effect}", any_of(&cues)))
}
