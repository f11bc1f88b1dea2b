//! The lessons in force, for assistants that run no hooks of ours.

use evo_core::lessons::file::flow;
use evo_core::model::{Lesson, Time, When};
use evo_core::text::one_line;

fn rule(lesson: &Lesson) -> String {
    let When { skill, paths, domain, site, error, topic } = &lesson.when;
    let occasions = [
        ("With the skill", skill),
        ("In", paths),
        ("For", domain),
        ("On", site),
        ("On the error", error),
        ("About", topic),
    ];
    let given: Vec<String> = occasions
        .iter()
        .filter(|(_, words)| !words.is_empty())
        .map(|(lead, words)| format!("{lead} {}", words.join(", ")))
        .collect();
    let lead = if given.is_empty() { String::new() } else { format!("{}: ", given.join("; ")) };
    format!("- {lead}{}\n", lesson.text.replace('\n', "\n  "))
}

pub fn agents(lessons: &[(Lesson, Time)]) -> String {
    let section = |(heading, is_principle): (&str, bool)| {
        let rules: String =
            lessons.iter().filter(|(it, _)| it.principle == is_principle).map(|(it, _)| rule(it)).collect();
        if rules.is_empty() { rules } else { format!("\n## {heading}\n\n{rules}") }
    };
    format!("# Working rules\n{}", [("Principles", true), ("Lessons", false)].map(section).concat())
}

pub fn cursor(lessons: &[(Lesson, Time)]) -> String {
    format!(
        "---\ndescription: {}\nalwaysApply: true\n---\n\n{}",
        flow(&"Rules learned from corrections"),
        agents(lessons)
    )
}

pub fn prompt(lessons: &[(Lesson, Time)]) -> String {
    format!(
        "{}\n## When I correct you\n\nFix the work first. If the correction will matter again, end your reply with one line in this form, \
         which I will carry to my other tools:\n\nSKILL-EVO CAPTURE: YYYY-MM-DD | what went wrong | the field of work, or general | the rule to follow\n",
        agents(lessons)
    )
}

pub fn corrections(lessons: &[(Lesson, Time)]) -> String {
    let mut newest_first: Vec<_> = lessons.iter().collect();
    newest_first.sort_by_key(|(_, created)| std::cmp::Reverse(*created));
    let entry = |(lesson, created): &(Lesson, Time)| {
        let facts = [
            ("The correction", Some(&lesson.text)),
            ("Domain", lesson.when.domain.first()),
            ("Fixed in", lesson.home.as_ref()),
        ];
        let lines: String = facts
            .into_iter()
            .filter_map(|(label, value)| Some(format!("- **{label}:** {}\n", one_line(value?, 2_000))))
            .collect();
        format!("\n## {} | {}\n\n{lines}", created.date(), lesson.id.name)
    };
    format!("# Corrections\n{}", newest_first.into_iter().map(entry).collect::<String>())
}
