//! self-evolver's `~/self-evolver/`: free Markdown in tiers, reminders, scored preferences and site patterns.

use evo_core::model::When;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::path::{folder_of, name_of};
use evo_core::text::pattern;

use super::{ToolData, bullets, in_domain, lesson, stem};

pub fn reader(path: &str) -> Option<fn(&str, &str) -> ToolData> {
    path.ends_with(".md").then_some(())?;
    Some(match (name_of(folder_of(path)), stem(path)) {
        (_, "README") => return None,
        ("site-patterns", _) => site,
        ("domains" | "projects" | "archive", _) => |path, text| of(bullets(text), &in_domain(stem(path))),
        (_, "memory" | "corrections") => |_, text| of(bullets(text), &When::default()),
        (_, "memory-appendix" | "preference-scores" | "reflection-log") => labelled,
        _ => return None,
    })
}

fn of<'t>(rules: impl Iterator<Item = &'t str>, when: &When) -> ToolData {
    ToolData { lessons: rules.map(|rule| lesson(rule, when.clone())).collect(), ..ToolData::default() }
}

/// A value in square brackets is the template's.
fn labelled(_: &str, text: &str) -> ToolData {
    let rule_pattern = pattern!(r"(?m)^[^A-Za-z\n]*(?:REMINDER|PREFERENCE|CORRECTION)\**:\** *([^\[\s].*)");
    let rules = rule_pattern.captures_iter(text);
    of(rules.filter_map(|found| Some(found.get(1)?.as_str())), &When::default())
}

fn site(path: &str, text: &str) -> ToolData {
    let frontmatter = Frontmatter::of(text);
    let host = frontmatter.as_ref().and_then(|it| it.get("domain")).unwrap_or(stem(path).into());
    let lines: Vec<&str> = frontmatter
        .map_or(text, |it| it.body())
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.trim_start_matches(['#', ' ']))
        .collect();
    let mut lesson = lesson(&lines.join("\n"), When { site: host.as_str().into(), ..When::default() });
    lesson.id.name = evo_core::lessons::file::name_for(&host);
    ToolData {
        lessons: Vec::from_iter((!lines.is_empty() && host != "example.com").then_some(lesson)),
        ..ToolData::default()
    }
}
