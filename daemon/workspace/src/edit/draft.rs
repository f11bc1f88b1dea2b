//! What Claude or a script hands to `propose`, and how that becomes a proposal.

use anyhow::{Context, Result, ensure};
use evo_core::instructions::{Role, role_of, skill_of};
use evo_core::lessons::file;
use evo_core::lessons::set::LessonSet;
use evo_core::model::{
    Edit, Encode, Enforcement, Evidence, FileChange, Lesson, LessonId, Proposal, Proposer, Reflection,
    SignalKind, When,
};
use evo_core::privacy::redact::redact;
use evo_core::rules::RuleSet;
use evo_core::text::blocks::without_bullet;
use evo_core::text::terms::{Terms, likeness, terms};
use evo_core::text::{hex_digest, one_line, pattern, splice, unwrapped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::lesson_draft::{self, LessonDraft};
use super::{changed, hazards, plan, vetting};
use crate::clock;

const TITLE_CHARS: usize = 120;
const EDIT_LIMIT: usize = 20;
const TEXT_LIMIT: usize = 64 << 10;
/// Anything longer is a document, and its lesson takes the title as the rule.
const RULE_CHARS: usize = 400;

/// Where a rule goes that holds in all of the user's projects.
const PERSONAL_RULES: &str = "~/.claude/rules/personal.md";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    /// The rule in a few words of your own.
    pub title: String,
    /// Ids of candidates, rules, prompts, signals, events, notes or findings; "last-prompt" if the user has just asked for it; "scan" for lines with sources.
    pub evidence: Vec<String>,
    #[serde(default)]
    pub edits: Vec<DraftEdit>,
    #[schemars(skip)]
    pub reflection: Option<Reflection>,
    /// For an edit that mends or tidies, and adds no rule: what is wrong, in a line.
    pub problem: Option<String>,
    #[serde(flatten)]
    pub lesson: LessonDraft,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftEdit {
    /// From the project's root, or in ~/.claude.
    pub path: String,
    /// To add `new`: the heading that it goes under. A missing heading or file is made.
    pub under: Option<String>,
    /// To change lines: a passage that stands exactly once. With neither, the file is created.
    pub old: Option<String>,
    /// null deletes the file.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub new: Option<Option<String>>,
    /// To move a section out, word for word: its heading, with `to`.
    pub section: Option<String>,
    /// A new file: .claude/knowledge/reference/NAME.md, or .claude/rules/NAME.md with `paths`.
    pub to: Option<String>,
    #[serde(default)]
    pub paths: Vec<String>,
}

/// Tells a null from a key that is left out.
fn given<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// The evidence that a draft cites, as the record has it.
pub struct Grounds {
    pub evidence: Vec<Evidence>,
    pub conversations: usize,
}

/// The evidence of lines that Claude has written from the project itself.
pub const SCAN: &str = "scan";

impl Draft {
    pub fn is_from_scan(&self) -> bool {
        self.evidence.iter().any(|id| id == SCAN)
    }

    /// A personal rule goes to a plain file, so that it works without us and travels with the user's dotfiles.
    fn write_personal_rule(&mut self) {
        let wanted = &mut self.lesson;
        let is_always = wanted.when.as_ref().is_none_or(|it| *it == When::default());
        if wanted.global
            && is_always
            && self.edits.is_empty()
            && wanted.home.is_none()
            && wanted.lesson.is_none()
            && let Some(text) = wanted.text.take_if(|text| !text.trim().contains('\n'))
        {
            let (under, new) =
                (Some("# Personal rules".into()), Some(Some(format!("- {}", without_bullet(&text)))));
            self.edits.push(DraftEdit { path: PERSONAL_RULES.into(), under, new, ..DraftEdit::default() });
        }
    }

    pub fn into_proposal(
        mut self,
        grounds: Grounds,
        checkout: &Checkout,
        lesson_set: &LessonSet,
        rules: &RuleSet,
    ) -> Result<Proposal> {
        self.write_personal_rule();
        let sets_up = self.is_from_scan() && self.lesson.after.is_none() && self.lesson.breach.is_none();
        let adds_no_rule = self.problem.is_some() || sets_up;
        let by = if self.is_from_scan() { Proposer::Forge } else { Proposer::Caller };
        let (title, wanted) = (self.title.split_whitespace().collect::<Vec<_>>().join(" "), &self.lesson);
        ensure!(
            (1..=TITLE_CHARS).contains(&title.chars().count()),
            "give a title of 1 to {TITLE_CHARS} characters"
        );
        ensure!(self.edits.len() <= EDIT_LIMIT, "give at most {EDIT_LIMIT} edits");
        let texts =
            self.edits.iter().flat_map(|edit| edit.new.iter().chain([&edit.old])).chain([&wanted.text]);
        ensure!(
            texts.flatten().map(String::len).sum::<usize>() <= TEXT_LIMIT,
            "the edits hold more than 64 KiB of text; propose something smaller"
        );
        ensure!(
            self.reflection != Some(Reflection::Lapse) || self.edits.is_empty(),
            "a lapse leaves the rule alone; give a `reminder` or a `breach`, and no edits"
        );
        hazards::check("", "", &title).context("the title")?;
        let mut edits: Vec<Edit> =
            self.edits.into_iter().map(|edit| edit.resolve(checkout)).collect::<Result<_>>()?;
        let files = plan::edited_files(&edits, checkout)?;
        let removes_words = files.iter().any(|file| !changed::removed_prose(file).is_empty());
        let mut lesson = None;
        if let Some(name) = &wanted.lesson {
            let rule = rules.find(name);
            let in_file = lesson_set.find(name).or_else(|| lesson_set.find(rule?.lesson.as_ref()?));
            let old =
                in_file.map(|it| it.lesson.clone()).or(rule.map(|it| lesson_draft::tracking(it, checkout)));
            let old = old.with_context(|| {
                format!("there is no lesson `{}`; leave `lesson` out to make one", one_line(name, 60))
            })?;
            vetting::strength(wanted, old.enforce, &grounds.evidence, grounds.conversations)?;
            vetting::reminder(wanted, rule)?;
            let new = wanted.over(old.clone());
            match in_file {
                Some(_) => edits.extend(lesson_draft::revise(&old, &new, checkout)?),
                None => lesson = Some(new).filter(|new| *new != old),
            }
        } else if let Some(mut new) =
            new_lesson(wanted, &title, &edits, &files, checkout, &grounds.evidence).filter(|_| !adds_no_rule)
        {
            let is_replacement =
                self.reflection == Some(Reflection::Supersession) || !new.supersedes.is_empty();
            let same_rule = vetting::same_rule(rules, &new, &files).filter(|_| !is_replacement);
            if let Some(tracked) = same_rule.filter(|_| files.is_empty()) {
                vetting::reminder(wanted, Some(tracked))?;
                new.text.clone_from(&tracked.text);
            }
            if let Some(known) = same_rule.filter(|it| it.lesson.is_some()) {
                new.id.name = lesson_draft::tracking(known, checkout).id.name;
            }
            let old = same_rule.and_then(|rule| lesson_set.find(rule.lesson.as_ref()?)).map(|it| &it.lesson);
            let level = old.map_or(Enforcement::Watch, |old| old.enforce);
            vetting::strength(wanted, level, &grounds.evidence, grounds.conversations)?;
            match old {
                // A rule has one lesson, which follows its words.
                Some(old) => {
                    let words = if files.is_empty() { old } else { &new };
                    let revised = Lesson {
                        text: words.text.clone(),
                        home: words.home.clone(),
                        ..wanted.over(old.clone())
                    };
                    edits.extend(lesson_draft::revise(old, &revised, checkout)?);
                    ensure!(!edits.is_empty(), "{} has that already", old.id);
                }
                None => {
                    let replaced = vetting::against_known(rules, &new, &files, removes_words)?;
                    new.supersedes.0.extend(replaced.into_iter().filter(|id| lesson_set.find(id).is_some()));
                    ensure!(
                        !new.is_plain() || !edits.is_empty(),
                        "that rule is written already; give it a moment or a check, or reword its line"
                    );
                    lesson = Some(new);
                }
            }
        }
        let has_its_lesson = lesson.is_some() || edits.iter().any(|edit| file::id_at(edit.path()).is_some());
        ensure!(
            has_its_lesson || edits.is_empty() || (wanted.after.is_none() && wanted.breach.is_none()),
            "these edits add no one rule that could have the moment or check; give its words as `text`, such as \"Run /release.\""
        );
        ensure!(
            !edits.is_empty() || lesson.is_some(),
            "give `edits`, or a lesson's `text`, or a `lesson` with what to change in it"
        );
        let reflection = self.reflection.unwrap_or(match &lesson {
            Some(new) if !new.supersedes.is_empty() && !new.principle => Reflection::Supersession,
            _ if wanted.reminder.is_some() => Reflection::Lapse,
            _ if removes_words || wanted.lesson.is_some() => Reflection::Optimization,
            _ => Reflection::Discovery,
        });
        let cited: Vec<String> = grounds.evidence.iter().map(|evidence| evidence.id.clone()).collect();
        let name = [title.clone(), edits.encoded(), cited.encoded(), lesson.encoded()].concat();
        Ok(Proposal {
            reflection,
            lesson,
            notes: Vec::from_iter(
                self.problem.map(|problem| format!("Claude found: {}", one_line(&redact(&problem), 300))),
            ),
            ..Proposal::new(&name, by, title, grounds.evidence, edits, clock::now())
        })
    }
}

/// The lesson that the draft spells out, or else the record of the rule that its edits add.
fn new_lesson(
    wanted: &LessonDraft,
    title: &str,
    edits: &[Edit],
    files: &[FileChange],
    checkout: &Checkout,
    evidence: &[Evidence],
) -> Option<Lesson> {
    let mut base = Lesson {
        id: LessonId { is_global: wanted.global, name: file::name_for(title) },
        ..Lesson::default()
    };
    if wanted.text.is_none() {
        let is_a_repair = evidence.iter().all(|cited| cited.kind == SignalKind::Finding);
        let is_a_new_skill = files.iter().any(|file| {
            file.before.is_none() && matches!(role_of(&file.path), Some(Role::Skill | Role::Command))
        });
        let (home, rule) = added_rule(edits, files, checkout).filter(|_| !is_a_repair && !is_a_new_skill)?;
        base.text = if rule.chars().count() > RULE_CHARS { title.into() } else { rule };
        base.id.is_global |= home.starts_with('~');
        base.home = Some(home);
    }
    let skill = wanted.home.as_ref().or(base.home.as_ref()).and_then(|home| skill_of(home));
    base.when = When { skill: skill.map(Into::into).unwrap_or_default(), ..When::default() };
    let home = wanted.home.as_ref().or(base.home.as_ref());
    base.private = home.is_some_and(|home| checkout.is_private(home));
    base.id.is_global |= base.private;
    Some(wanted.over(base))
}

impl DraftEdit {
    fn resolve(self, checkout: &Checkout) -> Result<Edit> {
        let path = checkout.relative(&self.path)?;
        if let Some((section, to)) = self.section.zip(self.to) {
            return Ok(Edit::Move { path, section, to: checkout.relative(&to)?, paths: self.paths });
        }
        let new = self.new.context("an edit needs `new`, or `section` and `to`")?;
        let current = || role_of(&path).and_then(|_| checkout.open(&path).ok()?.before);
        if let Some(under) = self.under.map(|heading| unwrapped(&heading)) {
            let text = new.filter(|new| self.old.is_none() && !new.trim().is_empty() && !under.is_empty());
            return Ok(Edit::Add {
                path,
                under: Some(under),
                text: text.context("`under` takes a heading and `new`, and no `old`")?,
            });
        }
        Ok(match (self.old, new) {
            // Another proposal may create it first, and both must still apply.
            (None, Some(text)) if role_of(&path) == Some(Role::Memory) && current().is_none() => {
                Edit::Add { path, under: None, text }
            }
            (None, Some(text)) => Edit::Create { path, text },
            (Some(old), Some(new)) => {
                let (old, new) =
                    anchored_above(&current().unwrap_or_default(), &old, &new).unwrap_or((old, new));
                Edit::Replace { path, old, new }
            }
            (old, None) => {
                let text =
                    role_of(&path).map(|_| checkout.open(&path)).transpose()?.and_then(|file| file.before);
                let text = text.unwrap_or_default();
                if let Some(old) = old.filter(|_| !text.is_empty()) {
                    splice::replace(&text, &old, "").context(path.clone())?;
                }
                Edit::Delete { path, version: hex_digest(&[&text]) }
            }
        })
    }
}

/// An edit that only puts lines between two others, made to rest on the upper one alone, so that it
/// still applies once another proposal has put its own lines there.
fn anchored_above(file: &str, old: &str, new: &str) -> Option<(String, String)> {
    splice::replace(file, old, new).ok()?;
    let mut splits = old.match_indices('\n').map(|(end, _)| old.split_at(end));
    splits.find_map(|(above, below)| {
        let inserted = new
            .strip_prefix(above)?
            .strip_suffix(below)
            .filter(|it| it.starts_with('\n') && !below.trim().is_empty())?;
        splice::replace(file, above, "").ok().map(|_| (above.into(), format!("{above}{inserted}")))
    })
}

/// The first file that gains words which Claude will follow, and those words.
fn added_rule(edits: &[Edit], files: &[FileChange], checkout: &Checkout) -> Option<(String, String)> {
    let roles = || edits.iter().filter_map(|edit| Some((edit.path(), role_of(edit.path())?)));
    if roles().any(|(_, role)| role == Role::Lesson)
        || edits.iter().any(|edit| matches!(edit, Edit::Move { .. }))
    {
        return None;
    }
    roles().filter(|(_, role)| *role != Role::Knowledge).find_map(|(path, _)| {
        let real = checkout.open(path).ok()?.path;
        let rule = changed::added_prose(files.iter().find(|file| file.path == real)?);
        (!rule.lines().all(|line| pattern!(r"\A@\S+\z").is_match(line))).then(|| (path.to_owned(), rule))
    })
}

/// Whether `proposal` brings `earlier` back, reworded or not, on no new evidence.
pub fn repeats(proposal: &Proposal, earlier: &Proposal) -> bool {
    let is_cited = |evidence: &Evidence| earlier.evidence.iter().any(|cited| cited.id == evidence.id);
    let is_alike = (proposal.edits == earlier.edits && !earlier.edits.is_empty())
        || likeness(&subject(proposal), &subject(earlier)) >= 0.5;
    is_alike && proposal.evidence.iter().all(is_cited)
}

/// The words that the proposal brings in or takes out.
fn subject(proposal: &Proposal) -> Terms {
    let of_edit = |edit: &Edit| match edit {
        Edit::Create { text, .. } | Edit::Add { text, .. } => terms(text),
        Edit::Replace { old, new, .. } => &terms(old) ^ &terms(new),
        Edit::Delete { path, .. } | Edit::Move { to: path, .. } => terms(path),
    };
    let delivered =
        proposal.lesson.iter().filter(|_| proposal.edits.is_empty()).flat_map(|lesson| terms(&lesson.text));
    proposal.edits.iter().flat_map(of_edit).chain(delivered).collect()
}
