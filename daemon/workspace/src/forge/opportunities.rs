//! The text that opens `/skill-evo`: the scan, the skills' health, and what could be done.

use std::collections::HashSet;
use std::fmt::Write;

use evo_core::model::Conversation;
use evo_core::text::terms::{Terms, likeness, terms};
use evo_core::text::{counted, one_line};

use crate::scan::Scan;

pub struct Health {
    pub name: String,
    pub version: Option<String>,
    pub uses: u32,
    pub findings: usize,
}

pub struct Overview<'a> {
    pub scan: &'a Scan,
    pub skills: &'a [Health],
    pub findings: usize,
    pub pending_signals: u32,
    pub sessions: u32,
    /// The id and the words of each procedure that the user has spelled out, and that is written nowhere.
    pub procedures: &'a [(String, String)],
    /// The user's prompts.
    pub prompts: &'a [(String, Conversation)],
}

pub fn describe(scan: &Scan) -> String {
    let list = |items: &[String]| Some(items.join(", ")).filter(|text| !text.is_empty());
    let [test, build, lint] = scan.commands.labelled().map(|(label, command)| (label, command.clone()));
    let rows = [
        ("State", Some(scan.state.to_string())),
        ("Prefix", Some(scan.prefix.clone())),
        ("Purpose", scan.purpose.clone()),
        ("Languages", list(&scan.languages)),
        ("Frameworks", list(&scan.frameworks)),
        ("Databases", list(&scan.databases)),
        ("Packages", scan.package_manager.clone()),
        test,
        build,
        lint,
        ("Test runner", scan.test_runner.clone()),
        ("Docker", scan.docker.then(|| "yes".into())),
        ("CI", list(&scan.ci)),
        ("Layout", list(&scan.layout)),
        ("Commits", scan.commit_style.map(|style| style.to_string())),
        ("Most changed", list(&scan.most_changed)),
    ];
    let notes = scan.notes.iter().map(|note| ("Note", Some(note.clone())));
    rows.into_iter()
        .chain(notes)
        .filter_map(|(label, value)| Some(format!("{label:<14}{}\n", value?)))
        .collect()
}

pub fn compose(overview: &Overview) -> String {
    let scan = overview.scan;
    let mut text = format!("# Scan\n{}", describe(scan));
    if !overview.skills.is_empty() {
        let _ = writeln!(
            text,
            "\n# Health, with uses in the {} on record\n| Skill | Version | Uses | Findings |\n|---|---|---|---|",
            counted(overview.sessions, "session")
        );
        for Health { name, version, uses, findings } in overview.skills.iter().take(60) {
            let _ =
                writeln!(text, "| {name} | {} | {uses} | {findings} |", version.as_deref().unwrap_or("none"));
        }
    }
    let upkeep = [
        (overview.findings > 0)
            .then(|| format!("Review: `check` has {}.", counted(overview.findings, "finding"))),
        (overview.pending_signals > 0)
            .then(|| format!("Evolve: {} to learn from.", counted(overview.pending_signals, "signal"))),
    ];
    let typed = retyped(overview.prompts).into_iter().map(|(prompt, sessions)| {
        format!(
            "A custom skill: in {sessions} sessions the user typed something like \"{}\".",
            one_line(prompt, 200)
        )
    });
    let procedures = overview
        .procedures
        .iter()
        .map(|(id, text)| format!("A custom skill, with {id} as its evidence: {}", one_line(text, 300)));
    let numbered: String = upkeep
        .into_iter()
        .flatten()
        .chain(procedures)
        .chain(typed)
        .enumerate()
        .map(|(index, line)| format!("{}. {line}\n", index + 1))
        .collect();
    if numbered.is_empty() { text } else { format!("{text}\n# Opportunities\n{numbered}") }
}

/// Requests made in three or more independent sessions, the commonest first.
fn retyped(prompts: &[(String, Conversation)]) -> Vec<(&str, usize)> {
    let mut groups: Vec<(&str, Terms, HashSet<Conversation>)> = Vec::new();
    for (prompt, conversation) in prompts.iter().filter(|(prompt, _)| !prompt.starts_with('/')) {
        let terms = terms(prompt);
        match groups.iter_mut().find(|(_, known, _)| likeness(known, &terms) >= 0.7) {
            Some((.., conversations)) => drop(conversations.insert(*conversation)),
            // A go-ahead is no workflow.
            None if terms.len() >= 3 => groups.push((prompt, terms, [*conversation].into())),
            None => {}
        }
    }
    groups.sort_by_key(|(.., conversations)| std::cmp::Reverse(conversations.len()));
    groups
        .into_iter()
        .map(|(prompt, _, conversations)| (prompt, conversations.len()))
        .filter(|(_, sessions)| *sessions >= 3)
        .take(3)
        .collect()
}
