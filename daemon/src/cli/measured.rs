//! `trials`, `analyze` and `rate`.

use std::fmt::Write;

use anyhow::Result;
use evo_core::patterns::{Pattern, Patterns, names};
use evo_core::text::{counted, one_line};

use super::arguments::Format;
use super::terminal::{report, say};
use crate::jobs::analysis::{Analysed, Analyze};
use crate::ops::client::Client;
use crate::ops::rate::Rate;
use crate::ops::trials::{self, ListResults};

const SHOWN: usize = 3;

pub fn trials(client: &Client, format: Format) -> Result<()> {
    report(format, &client.call(ListResults)?, |it| trials::describe(it, true))
}

pub fn rate(client: &Client, skill: String, stars: u8) -> Result<()> {
    let at = client.call(Rate { skill: skill.clone(), stars })?;
    say(format!("The run of {skill} at {} has {stars} of 5.", at.minute()))
}

pub fn analyze(client: &Client, window_days: u32, min_quality: f64, format: Format) -> Result<()> {
    report(format, &client.call(Analyze { window_days, min_quality, dry_run: false })?, describe)
}

fn describe(Analysed { insights, scores, proposals }: &Analysed) -> String {
    let mut text = format!(
        "{} in {} over the last {}; {} scored.\n",
        counted(insights.runs, "run"),
        counted(insights.sessions, "session"),
        counted(insights.window_days, "day"),
        counted(scores.len(), "lesson")
    );
    if !insights.skills.is_empty() {
        let _ = writeln!(text, "\n{:<32} Runs  Quality  Corrected  Stopped  Praised  Weight", "Skill");
    }
    for (name, it) in &insights.skills {
        let (quality, said) = (it.quality.map_or("-".into(), |it| format!("{it:.2}")), &it.feedback);
        let _ = writeln!(
            text,
            "{:<32}{:>5}{quality:>9}{:>11}{:>9}{:>9}{:>8.2}",
            one_line(name, 30),
            it.runs,
            said.corrected,
            said.interrupted,
            said.praised,
            insights.weights.skills.of(name)
        );
    }
    if !insights.skills.is_empty() {
        text += "Quality is against the skill's own usual run, and leaves your feedback out.\n";
    }
    text += &(patterns("good", &insights.good) + &patterns("poor", &insights.poor));
    for template in &insights.templates {
        let paths: Vec<&str> = template.files.iter().map(|file| file.path.as_str()).collect();
        let _ =
            writeln!(text, "\nMade alike in {}: {}", counted(template.sessions, "session"), paths.join(", "));
    }
    if !proposals.is_empty() {
        text += "\nNew in `skill-evo inbox`:\n";
    }
    text.extend(proposals.iter().map(|(id, title)| format!("  {id}  {title}\n")));
    text
}

fn patterns(side: &str, patterns: &Patterns) -> String {
    let line = |it: &Pattern, between| {
        format!(
            "  {} ({}, {})\n",
            names(&it.steps, between),
            counted(it.runs, "run"),
            counted(it.sessions, "session")
        )
    };
    let is_told = |steps: &[evo_core::model::Step]| {
        patterns.sequences.iter().take(SHOWN).any(|it| steps.iter().all(|step| it.steps.contains(step)))
    };
    let rules = patterns
        .rules
        .iter()
        .filter(|rule| !is_told(&[&rule.given[..], std::slice::from_ref(&rule.then)].concat()))
        .take(SHOWN)
        .map(|it| {
            format!(
                "  with {}, also {} ({:.0}%, {})\n",
                names(&it.given, " + "),
                it.then.name(),
                it.confidence * 100.0,
                counted(it.runs, "run")
            )
        });
    let lines: String = (patterns.sequences.iter().take(SHOWN).map(|it| line(it, " → ")))
        .chain(
            patterns.itemsets.iter().filter(|set| !is_told(&set.steps)).take(SHOWN).map(|it| line(it, " + ")),
        )
        .chain(rules)
        .collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\nIn the {}:\n{lines}", counted(patterns.runs, &format!("{side} run")))
    }
}
