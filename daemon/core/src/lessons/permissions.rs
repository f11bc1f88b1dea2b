//! Checks as the client's own permission rules, which need no plugin.

use super::matcher::spelled_out;
use crate::model::{Enforcement, Lesson, Matcher};

/// Nothing, unless the lesson asks or denies and the client's rules can say all of its check.
pub fn rules_for(lesson: &Lesson) -> Option<Vec<String>> {
    let breach = lesson.breach.as_ref().filter(|_| lesson.enforce >= Enforcement::Ask)?;
    let rules = breach.alternatives().into_iter().map(of_alternative).collect::<Option<Vec<_>>>()?.concat();
    // The client's `Read` blocks writing too.
    let is_wider =
        |rule: &String| rule.strip_prefix("Read").is_some_and(|path| !rules.contains(&format!("Edit{path}")));
    (!rules.iter().any(is_wider)).then_some(rules)
}

/// No command has a rule: `Bash(git push *)` also blocks `--dry-run` and `--help`.
fn of_alternative(keys: &Matcher) -> Option<Vec<String>> {
    let Matcher { tool, paths, or, .. } = keys.clone();
    let plain = Matcher { tool, paths, or, ..Matcher::default() };
    let Matcher { tool, paths, .. } = Some(&plain).filter(|plain| *plain == keys)?;
    let rules: Vec<Option<String>> = match paths.is_empty() {
        true => tool.iter().map(|it| of_tool(it)).collect(),
        false => tool.iter().flat_map(|tool| paths.iter().flat_map(|it| of_path(tool, it))).collect(),
    };
    rules.into_iter().collect::<Option<Vec<_>>>().filter(|rules| !rules.is_empty())
}

fn of_tool(tool: &str) -> Option<String> {
    ((tool.starts_with("mcp__") && !tool.contains('*')) || ["WebFetch", "WebSearch"].contains(&tool))
        .then(|| tool.into())
}

fn of_path(tool: &str, pattern: &str) -> Vec<Option<String>> {
    let is_sayable = ["Read", "Edit"].contains(&tool)
        && !pattern.starts_with(['~', '/'])
        && !pattern.contains(['{', '(', ')']);
    // In a project's settings, one slash is the project's root.
    spelled_out(pattern).iter().map(|glob| is_sayable.then(|| format!("{tool}(/{glob})"))).collect()
}
