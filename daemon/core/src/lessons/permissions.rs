//! Checks as the client's own permission rules, which need no plugin.

use super::matcher::{kind_of_tool, spelled_out};
use crate::model::{Enforcement, Lesson, Matcher};

/// Nothing, unless the lesson asks or denies and the client's rules can say all of its check.
pub fn rules_for(lesson: &Lesson) -> Option<Vec<String>> {
    let breach = lesson.breach.as_ref().filter(|_| lesson.enforce >= Enforcement::Ask)?;
    Some(breach.alternatives().into_iter().map(of_alternative).collect::<Option<Vec<_>>>()?.concat())
}

fn of_alternative(keys: &Matcher) -> Option<Vec<String>> {
    let Matcher { command, tool, paths, or, .. } = keys.clone();
    let plain = Matcher { command, tool, paths, or, ..Matcher::default() };
    let Matcher { command, tool, paths, .. } = Some(&plain).filter(|plain| *plain == keys)?;
    let rules: Vec<Option<String>> = match (command.is_empty(), paths.is_empty()) {
        (false, true) if tool.iter().all(|it| it == "Bash") => {
            command.iter().map(|it| of_command(it)).collect()
        }
        (true, true) => tool.iter().map(|it| of_tool(it)).collect(),
        (true, false) => tool.iter().flat_map(|tool| paths.iter().flat_map(|it| of_path(tool, it))).collect(),
        _ => return None,
    };
    rules.into_iter().collect::<Option<Vec<_>>>().filter(|rules| !rules.is_empty())
}

/// The client matches a command's first words, so it cannot say "with this option anywhere".
fn of_command(command: &str) -> Option<String> {
    let is_plain = |word: &str| {
        !word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || "-_:./".contains(c))
    };
    command.split_whitespace().all(is_plain).then(|| format!("Bash({command} *)"))
}

fn of_tool(tool: &str) -> Option<String> {
    ((tool.starts_with("mcp__") && !tool.contains('*')) || ["WebFetch", "WebSearch"].contains(&tool))
        .then(|| tool.into())
}

fn of_path(tool: &str, pattern: &str) -> Vec<Option<String>> {
    let kind = kind_of_tool(tool);
    let is_sayable = ["Read", "Edit"].contains(&kind)
        && !pattern.starts_with(['~', '/'])
        && !pattern.contains(['{', '(', ')']);
    // In a project's settings, one slash is the project's root.
    spelled_out(pattern).iter().map(|glob| is_sayable.then(|| format!("{kind}(/{glob})"))).collect()
}
