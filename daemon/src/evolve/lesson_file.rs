use std::fmt::Write;

use crate::model::Lesson;
use crate::project::instructions::skill_of;
use crate::text::pattern;

pub fn render(lesson: &Lesson) -> String {
    let when =
        skill_of(&lesson.home).map_or("always".into(), |skill| format!("{{skill: {}}}", scalar(skill)));
    let mut text = format!("---\nwhen: {when}\nhome: {}\n", scalar(&lesson.home));
    for (key, matcher) in [("breach", &lesson.breach), ("instead", &lesson.instead)] {
        if let Some(matcher) = matcher {
            let _ = writeln!(text, "{key}: {{command: {}}}", scalar(&matcher.command));
        }
    }
    text + "---\n" + &lesson.rule + "\n"
}

/// Bare where YAML reads that as the same string. Otherwise as JSON, which is YAML too.
fn scalar(value: &str) -> String {
    let is_bare = pattern!(r"\A[A-Za-z0-9_./][A-Za-z0-9_./ -]*\z").is_match(value)
        && yaml_serde::from_str::<yaml_serde::Value>(value).is_ok_and(|read| read.as_str() == Some(value));
    if is_bare { value.into() } else { serde_json::Value::from(value).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_strings() {
        assert_eq!(
            ["npm install", "true", "1.5", "a}, x: {b"].map(scalar),
            ["npm install", "\"true\"", "\"1.5\"", "\"a}, x: {b\""]
        );
    }
}
