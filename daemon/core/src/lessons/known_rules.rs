//! What is written down already, so that saying it again is a lapse and no new lesson.

use super::set::LoadedLesson;
use crate::instructions::{InstructionFile, Role, skill_of};
use crate::model::Time;
use crate::text::pattern;
use crate::text::stance::Stance;
use crate::text::terms::{Terms, likeness, terms};

pub struct KnownRule {
    pub text: String,
    /// The file that the client loads it from, or the lesson's.
    pub file: String,
    pub lesson: Option<String>,
    /// Claude sees it only with this skill.
    pub skill: Option<String>,
    pub since: Time,
    terms: Terms,
}

/// `files` come with the time when each was written.
pub fn collect(lessons: &[LoadedLesson], files: &[(InstructionFile, Time)]) -> Vec<KnownRule> {
    let of_lesson = |held: &LoadedLesson| KnownRule {
        text: crate::text::head(&held.lesson.text, 400).into(),
        file: held.lesson.home.clone().unwrap_or_else(|| super::file::path(&held.lesson.id)),
        lesson: Some(held.id.clone()),
        skill: held.lesson.when.skill.first().cloned(),
        since: held.born,
        terms: held.terms.clone(),
    };
    let mut rules: Vec<KnownRule> =
        lessons.iter().filter(|held| held.yields_to.is_none()).map(of_lesson).collect();
    let directive = pattern!(
        r"(?i)(?-u:\b)(?:always|never|must|do not|don't|use|prefer|avoid|only|not|before)(?-u:\b)|不要|必须|必須|禁止|使用|用"
    );
    for (file, since) in
        files.iter().filter(|(file, _)| matches!(file.role, Role::Memory | Role::Rule | Role::Skill))
    {
        let lines =
            file.text.lines().map(|line| line.trim_start_matches(['-', '*', ' ', '\u{feff}']).trim_end());
        let lines = lines.filter(|line| {
            line.len() < 300
                && !line.starts_with(['#', '|'])
                && !line.starts_with("description:")
                && directive.is_match(line)
        });
        let skill = skill_of(&file.path).map(str::to_owned);
        rules.extend(lines.take(100).map(|line| KnownRule {
            text: line.into(),
            file: file.path.clone(),
            lesson: None,
            skill: skill.clone(),
            since: *since,
            terms: terms(line),
        }));
    }
    rules
}

impl KnownRule {
    fn is_opposed_by(&self, words: &str) -> bool {
        Stance::of(words).conflicts_with(&Stance::of(&self.text))
    }
}

/// The rule that a correction only says again.
pub fn repeated<'r>(rules: &'r [KnownRule], words: &str, at: Time) -> Option<&'r KnownRule> {
    let said = terms(words);
    let says_it = |rule: &&KnownRule| {
        let shared = said.intersection(&rule.terms).count();
        rule.since < at
            && shared > 0
            && 3 * shared >= 2 * said.len()
            && (shared > 1 || rule.terms.len() <= 5)
            && !rule.is_opposed_by(words)
    };
    rules.iter().find(says_it)
}

/// The rule that a new one would only paraphrase.
pub fn paraphrased<'r>(rules: &'r [KnownRule], new: &str) -> Option<&'r KnownRule> {
    let said = terms(new);
    let agrees = |rule: &KnownRule| {
        let (ours, theirs) = (Stance::of(new), Stance::of(&rule.text));
        !ours.conflicts_with(&theirs)
            && (said.is_subset(&rule.terms)
                || (ours.opposed == theirs.opposed && likeness(&said, &rule.terms) >= 0.8))
    };
    rules.iter().find(|rule| said.len() >= 2 && likeness(&said, &rule.terms) >= 0.7 && agrees(rule))
}

/// The rules that some words ask for the opposite of.
pub fn contradicted<'r>(rules: &'r [KnownRule], words: &'r str) -> impl Iterator<Item = &'r KnownRule> {
    let said = terms(words);
    rules.iter().filter(move |rule| likeness(&said, &rule.terms) >= 0.4 && rule.is_opposed_by(words))
}
