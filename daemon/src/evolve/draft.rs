//! What Claude or a script hands to `propose`, and how that becomes a proposal.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use super::checkout::Checkout;
use super::{fence, plan, splice};
use crate::model::{
    Edit, Evidence, FileChange, Lesson, Matcher, Proposal, ProposalId, Proposer, SignalKind, Time,
};
use crate::project::instructions::{FULL_SKILL_BYTES, Role, role_of, weight};
use crate::text::frontmatter::Frontmatter;
use crate::text::terms::{Terms, likeness, terms};
use crate::text::{head, hex_digest, pattern};

const TITLE_CHARS: usize = 120;
const EDIT_LIMIT: usize = 20;
const TEXT_LIMIT: usize = 64 << 10;
/// Anything longer is a document, and its lesson takes the title as the rule.
const RULE_CHARS: usize = 400;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    /// The rule in a few words of your own. It goes into a committed file, so do not quote the user.
    pub title: String,
    /// Ids of signals, events or findings, or "last-prompt" when the user has just asked for this edit.
    pub evidence: Vec<String>,
    pub edits: Vec<DraftEdit>,
    /// Optional: the command that breaks the rule.
    pub breach: Option<Matcher>,
    /// Optional: the command to use in its place.
    pub instead: Option<Matcher>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftEdit {
    /// From the project's root.
    pub path: String,
    /// A passage that stands exactly once in the file. Leave it out to create the file.
    pub old: Option<String>,
    /// What replaces `old`. To add a line, repeat `old` and put the line after it. null deletes the file.
    #[serde(deserialize_with = "Option::deserialize")]
    pub new: Option<String>,
}

impl Draft {
    pub fn into_proposal(self, evidence: Vec<Evidence>, checkout: &Checkout, now: Time) -> Result<Proposal> {
        let title = self.title.split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(
            (1..=TITLE_CHARS).contains(&title.chars().count()),
            "give a title of 1 to {TITLE_CHARS} characters"
        );
        ensure!((1..=EDIT_LIMIT).contains(&self.edits.len()), "give 1 to {EDIT_LIMIT} edits");
        let written: usize =
            self.edits.iter().flat_map(|edit| [&edit.old, &edit.new]).flatten().map(String::len).sum();
        ensure!(written <= TEXT_LIMIT, "the edits hold more than 64 KiB of text; propose something smaller");
        for text in self.breach.iter().chain(&self.instead).map(|matcher| &matcher.command).chain([&title]) {
            fence::check("", "", text).context("the title or a command")?;
        }
        let edits: Vec<Edit> =
            self.edits.into_iter().map(|edit| edit.resolve(checkout)).collect::<Result<_>>()?;
        let files = plan::edited_files(&edits, checkout)?;
        for skill in files.iter().filter(|file| role_of(&file.path) == Some(Role::Skill)) {
            let [before, after] =
                [&skill.before, &skill.after].map(|text| weight(text.as_deref().unwrap_or_default()));
            // The version may gain a digit.
            ensure!(
                before < FULL_SKILL_BYTES || after <= before + 1,
                "{} has 15 KB or more; compress it before adding, in this proposal or one before it",
                skill.path
            );
        }
        let is_a_new_skill = files.iter().any(|file| {
            file.before.is_none() && matches!(role_of(&file.path), Some(Role::Skill | Role::Command))
        });
        let is_a_repair = evidence.iter().all(|cited| cited.kind == SignalKind::Finding);
        let lesson = added_rule(&edits, &files, checkout).filter(|_| !is_a_repair && !is_a_new_skill).map(
            |(home, rule)| Lesson {
                name: slug(&title),
                rule: if rule.chars().count() > RULE_CHARS { title.clone() } else { rule },
                home,
                breach: self.breach,
                instead: self.instead,
            },
        );
        let cited: Vec<&str> = evidence.iter().map(|evidence| evidence.id.as_str()).collect();
        let id = ProposalId(format!("p-{}", &hex_digest(&[&title, &format!("{edits:?}{cited:?}")])[..10]));
        Ok(Proposal { id, title, created_at: now, by: Proposer::Caller, evidence, edits, lesson })
    }
}

impl DraftEdit {
    fn resolve(self, checkout: &Checkout) -> Result<Edit> {
        let path = checkout.relative(&self.path)?;
        Ok(match (self.old, self.new) {
            (None, Some(text)) => Edit::Create { path, text },
            (Some(old), Some(new)) => Edit::Replace { path, old, new },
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

/// The first file that gains words which Claude will follow, and those words.
fn added_rule(edits: &[Edit], files: &[FileChange], checkout: &Checkout) -> Option<(String, String)> {
    let roles = || edits.iter().filter_map(|edit| Some((edit.path(), role_of(edit.path())?)));
    if roles().any(|(_, role)| role == Role::Lesson) {
        return None;
    }
    roles().filter(|(_, role)| *role != Role::Knowledge).find_map(|(path, _)| {
        let real = checkout.open(path).ok()?.path;
        let rule = added_lines(files.iter().find(|file| file.path == real)?);
        (!rule.is_empty()).then(|| (path.to_owned(), rule))
    })
}

fn added_lines(file: &FileChange) -> String {
    let prose = |text: &Option<String>| {
        let text = text.as_deref().unwrap_or_default();
        let body = Frontmatter::of(text).map_or(text, |frontmatter| frontmatter.body());
        body.lines()
            .map(|line| line.trim_start_matches('\u{feff}').trim().to_owned() + "\n")
            .collect::<String>()
    };
    let (before, after) = (prose(&file.before), prose(&file.after));
    let diff = TextDiff::from_lines(&before, &after);
    let added = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Insert);
    let lines: Vec<&str> = (added.map(|change| change.value().trim_end()))
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    match lines[..] {
        [line] => pattern!(r"\A(?:[-*+]|[0-9]+[.)]) +").replace(line, "").into(),
        _ => lines.join("\n"),
    }
}

fn slug(title: &str) -> String {
    let lower = title.to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6).collect();
    if words.is_empty() { "lesson".into() } else { head(&words.join("-"), 48).into() }
}

/// Whether `proposal` brings `earlier` back, reworded or not, on no new evidence.
pub fn repeats(proposal: &Proposal, earlier: &Proposal) -> bool {
    let is_cited = |evidence: &Evidence| earlier.evidence.iter().any(|cited| cited.id == evidence.id);
    let is_alike = proposal.edits == earlier.edits || likeness(&subject(proposal), &subject(earlier)) >= 0.5;
    is_alike && proposal.evidence.iter().all(is_cited)
}

/// The words that the edits bring in or take out.
fn subject(proposal: &Proposal) -> Terms {
    let of_edit = |edit: &Edit| match edit {
        Edit::Create { text, .. } => terms(text),
        Edit::Replace { old, new, .. } => &terms(old) ^ &terms(new),
        Edit::Delete { path, .. } => terms(path),
    };
    proposal.edits.iter().flat_map(of_edit).collect()
}
