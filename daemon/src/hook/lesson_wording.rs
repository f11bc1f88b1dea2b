//! The words with which a lesson reminds, asks or denies, and those of the skill hint.

use evo_core::measure::chores::SAID_CHARS;
use evo_core::model::{Enforcement, Lesson};
use evo_core::text::one_line;

use super::items::Item;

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
    let text = one_line(&lesson.text, SAID_CHARS);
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

pub fn question_to_put(lesson: &Lesson) -> String {
    format!(
        "Stopped for the user's rule {}: {} Keep to it, or ask the user whether they want this very call, and end your turn. If they say yes, make the same call again.",
        lesson.id.name,
        rule(lesson)
    )
}

pub fn denial(lesson: &Lesson) -> String {
    let name = shlex::try_quote(&lesson.id.name).unwrap_or_default();
    format!(
        "Stopped by the user's rule {name}: {} Retry in a way that keeps to it, and do not work around it. Only if \
         the user has said that they want this very call, run `skill-evo waive {name}`, which asks them. In a sandbox, they run it in a terminal.",
        rule(lesson)
    )
}

/// How to go about a rule whose moment has come.
fn chore(item: &Item) -> String {
    let lesson = &Lesson { text: item.words.clone(), ..item.loaded.lesson.clone() };
    let manner = match (lesson.enforce, lesson.done.is_empty() && lesson.has_moment()) {
        (Enforcement::Ask, _) => " Do not do this unasked: offer it to the user as a one-line question.",
        (_, true) => " Hold your own changes against this.",
        (_, false) => "",
    };
    format!("\n- {}: {}{manner}", one_line(&lesson.id.name, 60), rule(lesson))
}

/// Empty if there is none.
pub fn now_due(items: &[Item], is_after_users_push: bool) -> String {
    if items.is_empty() {
        return String::new();
    }
    let cause = if is_after_users_push { "this branch has been pushed, so " } else { "" };
    format!(
        "skill-evo: {cause}these rules of the user's are now due. See to them before you finish, unless the user has said otherwise.{}\n\
         Wait for what takes time, such as CI, with your background tools. Only offer what acts outside the checkout or cannot be \
         taken back, unless the rule says to do it unasked.",
        items.iter().map(chore).collect::<String>()
    )
}

/// The list with which Claude is sent back. The user sees it too.
pub fn unfinished(items: &[Item]) -> String {
    let line = |item @ Item { loaded, cue, .. }: &Item| {
        let demand = match loaded.enforcement() {
            _ if cue.is_some() => return chore(item),
            Enforcement::Watch | Enforcement::Remind => "",
            Enforcement::Ask => " Ask the user whether to put that right now.",
            Enforcement::Deny => {
                " Put that right before you finish. If you cannot, or the user said otherwise, say so plainly."
            }
        };
        format!("\n- {}: {}{demand}", one_line(&loaded.lesson.id.name, 60), rule(&loaded.lesson))
    };
    let lines: String = items.iter().map(line).collect();
    format!(
        "skill-evo: before you finish, do each of these rules, or say in one line why it is not needed.{lines}"
    )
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
