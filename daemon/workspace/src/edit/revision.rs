//! A change to one rule that the user spells out themselves, as a proposal.

use anyhow::{Context, Result, ensure};
use evo_core::instructions::role_of;
use evo_core::lessons::file;
use evo_core::lessons::set::LessonSet;
use evo_core::model::{
    Edit, Encode, Enforcement, Evidence, Lesson, Matcher, Proposal, Proposer, Reflection, Rule, SignalKind,
    Splice,
};
use evo_core::rules::statements::{self, Statement};
use evo_core::rules::{self, RuleSet};
use evo_core::text::blocks::{Blocks, Kind, without_bullet};
use evo_core::text::{hex_digest, one_line, sections, splice, unquoted, unwrapped, without_bold};
use serde::Deserialize;

use super::checkout::Checkout;
use super::lesson_draft::{self, tracking};
use crate::clock;

#[derive(Debug, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Revision {
    Reword {
        text: String,
    },
    Retire,
    /// Its check and its moment, as a lesson's file has them. A bare `breach` is a command, and what is empty goes.
    Check {
        #[serde(default)]
        breach: String,
        #[serde(default)]
        after: String,
        #[serde(default)]
        done: String,
        enforce: Enforcement,
    },
    Uncheck,
}

/// A rule, with all that a change to it may touch.
pub struct Subject<'a> {
    pub rule: &'a Rule,
    pub rules: &'a RuleSet,
    pub lessons: &'a LessonSet,
    pub checkout: &'a Checkout,
}

impl Subject<'_> {
    fn lesson_of(&self, rule: &Rule) -> Option<&Lesson> {
        Some(&self.lessons.find(rule.lesson.as_ref()?)?.lesson)
    }

    /// The lesson of a rule that is no one statement of a file: hooks deliver it, or it has several steps.
    fn only_lesson(&self) -> Option<&Lesson> {
        self.lesson_of(self.rule).filter(|_| file::id_at(&self.rule.file).is_some())
    }

    fn read(&self, path: &str) -> Result<String> {
        ensure!(role_of(path).is_some(), "skill-evo does not edit {path}; change this rule there by hand");
        Ok(self.checkout.open(path)?.before.unwrap_or_default())
    }

    fn statement<'b>(&self, blocks: &'b Blocks) -> Result<Statement<'b>> {
        let found =
            statements::on_line(blocks, self.rule.line).filter(|it| rules::own_words(it) == self.rule.words);
        found.with_context(|| format!("{} has changed; open the rule again", self.rule.file))
    }

    /// The lessons of the file's rules, each with its statement's block.
    fn lessons_in(&self, blocks: &Blocks) -> impl Iterator<Item = (usize, &Lesson)> {
        let neighbours = self.rules.all.iter().filter(|it| it.file == self.rule.file);
        neighbours.filter_map(|it| {
            let lesson = self.lesson_of(it)?;
            Some((statements::on_line(blocks, it.line)?.block, lesson))
        })
    }

    /// Its own words as they are written, marks and all.
    pub fn wording(&self) -> Result<String> {
        match self.only_lesson() {
            Some(lesson) => Ok(lesson.text.clone()),
            None => Ok(unwrapped(self.statement(&Blocks::of(&self.read(&self.rule.file)?))?.words())),
        }
    }

    /// With the text that the rule then has.
    fn reworded(&self, typed: &str) -> Result<(Vec<Edit>, String)> {
        ensure!(
            !without_bullet(typed).trim().is_empty(),
            "the wording is empty; retire the rule to remove it"
        );
        let revise =
            |old: &Lesson, text| lesson_draft::revise(old, &Lesson { text, ..old.clone() }, self.checkout);
        if let Some(lesson) = self.only_lesson() {
            ensure!(
                self.home().is_none(),
                "this rule is several lines of {}; reword them there",
                self.home().unwrap_or_default()
            );
            let text = typed.trim().replace("\r\n", "\n");
            return Ok((Vec::from_iter(revise(lesson, text.clone())?), text));
        }
        let old_file = self.read(&self.rule.file)?;
        let (old, mut new_file) = (Blocks::of(&old_file), old_file.clone());
        let statement = self.statement(&old)?;
        let text = unwrapped(without_bullet(typed));
        let text = text.strip_prefix(&statement.context()).unwrap_or(&text).to_owned();
        let cells = |row: &str| row.replace(r"\|", "").matches('|').count();
        ensure!(
            old.all[statement.block].kind != Kind::Row || cells(&text) == cells(statement.words()),
            r"this rule is a row of a table, so keep its `|` marks, and write any other as `\|`"
        );
        let change = Splice { place: statement.place(), text };
        let mut edits = vec![splice::as_edit(&self.rule.file, &mut new_file, &change)];
        let new = Blocks::of(&new_file);
        ensure!(
            old.all.iter().map(|it| it.kind).eq(new.all.iter().map(|it| it.kind)),
            "Markdown would read that wording as a heading, as code or as part of another line; begin it with a word, and end it as the old one"
        );
        if let Some((words, _)) = statements::displaced(&old, &new).first() {
            anyhow::bail!(
                "\"{}\" belongs to this rule, or would come to; keep or leave out the colon at its end",
                one_line(words, 80)
            );
        }
        // A lead-in's words are also part of the rules under it, and theirs of it.
        for (block, lesson) in self.lessons_in(&old) {
            let [was, is] = [&old, &new].map(|blocks| Statement { blocks, block }.text());
            edits.extend(if was == is { None } else { revise(lesson, is)? });
        }
        Ok((edits, Statement { blocks: &new, ..statement }.text()))
    }

    /// The file in which the lines of a rule stand that is no one statement.
    fn home(&self) -> Option<&str> {
        self.only_lesson()?.home.as_deref().filter(|_| self.rule.missing_from.is_none())
    }

    fn retired(&self) -> Result<Vec<Edit>> {
        let Some(lesson) = self.only_lesson() else {
            let text = self.read(&self.rule.file)?;
            let blocks = Blocks::of(&text);
            // A lead-in that is left with nothing would bear on whatever follows it.
            let only_for = |block: &usize| {
                let parent = blocks.all[*block].parent.filter(|it| !blocks.all[*it].kind.is_heading())?;
                (blocks.introduces(parent)
                    && blocks.owned(parent).count() == 1 + blocks.owned(*block).count())
                .then_some(parent)
            };
            let own = self.statement(&blocks)?.block;
            let own = std::iter::successors(Some(own), only_for).last().unwrap_or(own);
            let goes = |block: usize| block == own || blocks.ancestors(block).any(|it| it == own);
            let lessons = self.lessons_in(&blocks).filter(|(block, _)| goes(*block));
            let deletions = lessons.map(|(_, lesson)| deletion(lesson, self.checkout));
            return [removal(&self.rule.file, &mut text.clone(), own)].into_iter().chain(deletions).collect();
        };
        let mut edits = Vec::new();
        if let Some(home) = self.home() {
            let mut text = self.read(home)?;
            for block in blocks_of(&lesson.text, &text).into_iter().rev() {
                edits.push(removal(home, &mut text, block)?);
            }
            ensure!(
                !edits.is_empty(),
                "{home} has this rule in other words; delete them there, and then retire it"
            );
        }
        edits.push(deletion(lesson, self.checkout)?);
        Ok(edits)
    }
}

/// The run of whole blocks in `file` that has most of these lines, and no others.
fn blocks_of(lines: &str, file: &str) -> Vec<usize> {
    let blocks = Blocks::of(file);
    let is_wanted = |line: &str| line.trim().is_empty() || lines.lines().any(|it| it.trim() == line.trim());
    let is_part = |block: &usize| file[blocks.all[*block].whole.clone()].lines().all(is_wanted);
    let parts =
        (0..blocks.all.len()).filter(is_part).filter(|it| !blocks.ancestors(*it).any(|it| is_part(&it)));
    let parts: Vec<usize> = parts.collect();
    let runs = parts.chunk_by(|a, b| a + 1 + blocks.owned(*a).count() == *b);
    runs.max_by_key(|run| run.len()).unwrap_or_default().into()
}

fn removal(path: &str, text: &mut String, block: usize) -> Result<Edit> {
    let removal = sections::removal(&Blocks::of(text), block).with_context(|| {
        format!("without this rule, what follows it in {path} would mean something else; edit that by hand")
    })?;
    Ok(splice::as_edit(path, text, &removal))
}

impl Revision {
    pub fn proposal(&self, subject: &Subject) -> Result<Proposal> {
        let Subject { rule, checkout, .. } = subject;
        let (lesson, mut new_lesson) = (subject.lesson_of(rule), None);
        let (verb, edits) = match self {
            Self::Reword { text } => {
                let (edits, text) = subject.reworded(text)?;
                new_lesson = lesson.is_none().then(|| Lesson { text, ..tracking(rule, checkout) });
                ("Reword", edits)
            }
            Self::Retire => ("Retire", subject.retired()?),
            Self::Check { breach, after, done, enforce } => {
                let Lesson { breach, after, done, .. } = typed_keys(breach, after, done, *enforce)?;
                let old = lesson.cloned().unwrap_or_else(|| tracking(rule, checkout));
                // The examples were written for the old check.
                let examples = if breach == old.breach { old.examples.clone() } else { Default::default() };
                let instead = old.instead.clone().filter(|_| breach.is_some());
                let verb =
                    if breach == old.breach && old.after != after { "Set the moment of" } else { "Check" };
                let new = Lesson { breach, instead, examples, after, done, enforce: *enforce, ..old };
                let edit = lesson.map(|old| lesson_draft::revise(old, &new, checkout)).transpose()?;
                new_lesson = Some(new).filter(|_| lesson.is_none());
                (verb, Vec::from_iter(edit.flatten()))
            }
            Self::Uncheck => {
                let old = lesson.context("this rule has no check")?;
                (
                    "Remove the check of",
                    Vec::from_iter(lesson_draft::revise(old, &old.without_check(), checkout)?),
                )
            }
        };
        ensure!(!edits.is_empty() || new_lesson.is_some(), "that changes nothing");
        let title = format!("{verb} \"{}\"", one_line(&without_bold(&rule.text), 80));
        let evidence = Evidence::observed(
            &rule.id.0,
            SignalKind::Scan,
            "You asked for this in the dashboard.".into(),
            clock::now(),
        );
        let name = [title.clone(), edits.encoded(), new_lesson.encoded()].concat();
        let proposal = Proposal::new(&name, Proposer::Caller, title, vec![evidence], edits, clock::now());
        Ok(Proposal { lesson: new_lesson, reflection: Reflection::Optimization, ..proposal })
    }
}

fn deletion(lesson: &Lesson, checkout: &Checkout) -> Result<Edit> {
    let path = file::path(&lesson.id);
    let version = hex_digest(&[&checkout.open(&path)?.before.unwrap_or_default()]);
    Ok(Edit::Delete { path, version })
}

fn typed_keys(breach: &str, after: &str, done: &str, enforce: Enforcement) -> Result<Lesson> {
    let breach = match breach.trim() {
        keys if keys.is_empty() || keys.starts_with(['{', '[']) => keys.into(),
        command => file::flow(&Matcher { command: unquoted(command).into(), ..Matcher::default() }),
    };
    ensure!(
        !breach.is_empty() || !after.trim().is_empty(),
        "say what breaks the rule, or after which calls it falls due"
    );
    let calls = |typed: &str| match typed.trim() {
        yaml if yaml.is_empty() || yaml.starts_with(['[', '"']) => yaml.into(),
        call => file::flow(&unquoted(call)),
    };
    let typed = [("breach", breach), ("after", calls(after)), ("done", calls(done))];
    let keys: String = typed
        .iter()
        .filter(|(_, it)| !it.is_empty())
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect();
    let text = format!("---\n{keys}enforce: {enforce}\n---\nA rule.");
    file::parse_strictly(Default::default(), &text).map_err(|malformed| anyhow::anyhow!(malformed.reason))
}
