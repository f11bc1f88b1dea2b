//! The words with which a lesson reminds, asks or denies, and those of the skill hint.

use evo_core::model::Enforcement;
use evo_core::model::Lesson;
use evo_core::text::one_line;

fn rule(lesson: &Lesson) -> String {
    let instead = lesson
        .instead
        .as_ref()
        .and_then(|it| it.command.first())
        .map_or(String::new(), |command| format!(" Use `{}` instead.", one_line(command, 100)));
    let only_check = lesson.breach.as_ref().filter(|it| it.or.is_empty());
    let first = only_check.and_then(|it| it.requires.first()).map_or(String::new(), |needed| {
        match needed.ends_with(')') {
            true => format!(" {} must come first.", one_line(needed, 100)),
            false => format!(" `{}` must pass first, after the last edit.", one_line(needed, 100)),
        }
    });
    let text = one_line(&lesson.text, 600);
    let stop = if text.ends_with(['.', '!', '?', '。', '！', '…']) { "" } else { "." };
    format!("{text}{stop}{instead}{first}")
}

pub fn reminder(lesson: &Lesson) -> String {
    format!(
        "skill-evo: this call goes against the rule {}: {} Put that right, and keep to it from here on.",
        lesson.id.name,
        rule(lesson)
    )
}

pub fn question(lesson: &Lesson) -> String {
    format!("This goes against your rule {}: {}", lesson.id.name, rule(lesson))
}

pub fn denial(lesson: &Lesson) -> String {
    let name = shlex::try_quote(&lesson.id.name).unwrap_or_default();
    format!(
        "Stopped by the user's rule {name}: {} Retry in a way that keeps to it, and do not work around it. Only if \
         the user has said that they want this very call, run `skill-evo waive {name}`, which asks them.",
        rule(lesson)
    )
}

/// For Claude when it finishes against the lesson.
pub fn unfinished(lesson: &Lesson, level: Enforcement) -> Option<String> {
    let demand = match level {
        Enforcement::Watch => return None,
        Enforcement::Remind => "Put that right if it applies here.",
        Enforcement::Ask => "Ask the user whether to put that right now.",
        Enforcement::Deny => {
            "Put that right before you finish. If you cannot, or the user said otherwise, say so plainly."
        }
    };
    Some(format!(
        "skill-evo: finishing now goes against the user's rule {}: {} {demand}",
        lesson.id.name,
        rule(lesson)
    ))
}

pub fn skill_check(hint: Option<&str>) -> String {
    match hint {
        Some(skill) => format!("skill-evo: the skill {} may fit this. Open with one line that names the task and the skill that you apply, or that none does.", one_line(skill, 100)),
        None => "skill-evo: open with one line that names the task and the skill that you apply, or that none does.".into(),
    }
}

pub fn skill_check_offer(skill: &str) -> String {
    format!(
        "skill-evo pointed Claude to the skill {}. It does that only when one fits; `skill-evo skills --check always` (or off) changes that.",
        one_line(skill, 100)
    )
}
