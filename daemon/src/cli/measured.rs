//! `trials`, `analyze` and `rate`.

use std::fmt::Write;

use anyhow::Result;
use evo_core::patterns::Insights;
use evo_core::patterns::quality::SkillQuality;
use evo_core::patterns::{Pattern, Patterns, names};
use evo_core::text::{counted, one_line};

use super::arguments::Format;
use super::terminal::{report, say};
use crate::analysis::{Analysed, Analyze};
use crate::ops::client::Client;
use crate::ops::rate::Rate;
use crate::ops::rules::ListRules;

const SHOWN: usize = 3;

pub fn trials(client: &Client, details: bool, format: Format) -> Result<()> {
    let list = client.call(ListRules)?;
    report(format, &list.with_verdicts(), |_| list.describe_verdicts(details))
}

pub fn rate(client: &Client, skill: String, stars: u8) -> Result<()> {
    let at = client.call(Rate { skill: skill.clone(), stars })?;
    say(format!("The run of {skill} at {} has {stars} of 5.", at.minute()))
}

pub fn analyze(client: &Client, window_days: u32, min_quality: f64, format: Format) -> Result<()> {
    report(format, &client.call(Analyze { window_days, min_quality, dry_run: false })?, describe)
}

fn describe(Analysed { insights, proposals, .. }: &Analysed) -> String {
    let mut text = format!(
        "{} in {} over the last {}.\n",
        counted(insights.runs, "run"),
        counted(insights.sessions, "session"),
        counted(insights.window_days, "day")
    );
    text += &skill_table(insights);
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

fn skill_table(insights: &Insights) -> String {
    if insights.skills.is_empty() {
        return String::new();
    }
    let row = |(name, it): (&str, &SkillQuality)| {
        let (quality, said) = (it.quality.map_or("-".into(), |it| format!("{it:.2}")), &it.feedback);
        let (name, well) = (one_line(name, 30), it.runs - it.went_badly);
        format!(
            "{name:<32}{:>5}{well:>11}{:>11}{:>9}{quality:>9}\n",
            it.runs, said.corrected, said.interrupted
        )
    };
    let skills = insights.skills.iter().map(|(name, it)| (name.as_str(), it));
    let rows: String =
        skills.chain(insights.without_skill.iter().map(|it| ("(no skill)", it))).map(row).collect();
    format!(
        "\n{:<32} Runs  Went well  Corrected  Stopped  Quality\n{rows}\
        A run went well unless you corrected, stopped or rewrote it, or its last command failed.\n",
        "Skill"
    )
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
