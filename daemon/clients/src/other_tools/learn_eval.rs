//! learn-eval's notes in `skills/learned/`, where the client never loads them.

use evo_core::model::{When, Words};
use evo_core::text::frontmatter::Frontmatter;

use super::{ToolData, lesson, section, stem};

pub fn reader(path: &str) -> Option<fn(&str, &str) -> ToolData> {
    (path.ends_with(".md") && stem(path) != "README").then_some(note)
}

fn note(path: &str, text: &str) -> ToolData {
    let Some(frontmatter) = Frontmatter::of(text).filter(|it| it.get("description").is_some()) else {
        return ToolData { broken: 1, ..ToolData::default() };
    };
    let name = frontmatter.get("name").unwrap_or(stem(path).into());
    let parts = ["Problem", "Solution", "When to Use"]
        .into_iter()
        .map(|heading| (heading, section(text, heading).trim()))
        .filter(|(_, body)| !body.is_empty());
    let details: Vec<String> = parts.map(|(heading, body)| format!("{heading}: {body}")).collect();
    let body = if details.is_empty() { frontmatter.body().trim().into() } else { details.join("\n") };
    // Any two neighbouring words of its name call it up.
    let words: Vec<&str> = name.split(['-', '_', ' ']).collect();
    let topic = Words(words.windows(words.len().min(2)).map(|pair| pair.join(" ")).collect());
    let mut lesson = lesson(
        &format!("{}\n{body}", frontmatter.get("description").unwrap_or_default()),
        When { topic, ..When::default() },
    );
    lesson.id.name = evo_core::lessons::file::name_for(&name);
    ToolData { lessons: vec![lesson], ..ToolData::default() }
}
