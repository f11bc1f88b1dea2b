//! A rule: one statement that asks something of Claude, wherever it stands and whoever wrote it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;
use crate::text::{short_id, words_of};

super::text_id!(RuleId);

impl RuleId {
    /// The id that these words have when they are first seen. It rests on no place, so it survives a move.
    pub fn of_words(text: &str) -> Self {
        Self(short_id('r', &["rule", &words_of(text).join(" ")]))
    }

    /// For a second copy of the same words.
    pub fn repeated_in(&self, file: &str) -> Self {
        Self(short_id('r', &[&self.0, file]))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    pub id: RuleId,
    /// From the project's root, or from `~` for the user's own files.
    pub file: String,
    pub line: usize,
    /// All that it says, on one line: with a lead-in or heading that gives it its meaning, and with what it owns.
    pub text: String,
    /// Those of its own line, which its id rests on.
    #[serde(skip)]
    pub words: String,
    /// The heading or the lead-in that it stands under.
    pub under: Option<String>,
    pub loads: Loading,
    /// The id of the lesson that tracks it. A learned rule has one as its name, also where there is no such file.
    pub lesson: Option<String>,
    /// The `home` of its lesson, if its words are no longer there.
    pub missing_from: Option<String>,
    /// The lesson that has taken the place of its own.
    pub yields_to: Option<String>,
    /// When it first stood in a file, in any of its wordings.
    #[serde(skip)]
    pub written: Time,
    /// When it got the words and the check that it has now.
    #[serde(skip)]
    pub revised: Time,
}

impl Rule {
    pub fn new(id: RuleId, text: String, file: &str, line: usize, loads: Loading, written: Time) -> Self {
        let file = file.into();
        Self {
            id,
            file,
            line,
            words: text.clone(),
            text,
            under: None,
            loads,
            lesson: None,
            missing_from: None,
            yields_to: None,
            written,
            revised: written,
        }
    }

    /// Whether this is its id, its lesson's id or name, or its FILE:LINE.
    pub fn answers_to(&self, written: &str) -> bool {
        let is_its_place = |(file, line): (&str, &str)| file == self.file && line.parse() == Ok(self.line);
        let lesson_name = self.lesson.as_deref().and_then(|id| id.split_once('/')).map(|(_, name)| name);
        self.id.0 == written
            || self.lesson.as_deref() == Some(written)
            || lesson_name == Some(written.trim_end_matches(".md"))
            || written.rsplit_once(':').is_some_and(is_its_place)
    }

    pub fn is_personal(&self) -> bool {
        self.file.starts_with('~')
    }
}

/// How a rule stood from some time on.
#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    pub rule: RuleId,
    pub since: Time,
    /// Where it was seen.
    pub checkout: String,
    /// A state that is new to the project is taken to spread to its other checkouts, until they show otherwise.
    pub is_shared: bool,
    /// `None` while the checkout lacks the rule.
    pub state: Option<RuleState>,
}

/// What Claude is told of a rule, how, and what checks it. Of what an earlier release stored, parts are unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleState {
    /// The id that its words would have by themselves.
    pub words: Option<RuleId>,
    pub text: String,
    /// A hash of what Claude is told. A verdict compares one wording with the last.
    pub wording: Option<String>,
    /// The file in which the client reads it. Without one, hooks deliver it.
    pub read_from: Option<String>,
    pub loads: Option<Loading>,
    pub lesson: Option<String>,
    pub check: Option<String>,
}

/// When a rule is in Claude's context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "when", rename_all = "snake_case")]
pub enum Loading {
    Always,
    /// Once a file that fits these globs has been read.
    Paths {
        paths: Vec<String>,
    },
    /// With this skill or command.
    Skill {
        name: String,
    },
    /// When a hook sees the topic, error or site that its lesson names.
    #[serde(rename = "occasion")]
    OnCue,
    /// The client does not load its file by itself.
    Never,
}

impl fmt::Display for Loading {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Always => out.write_str("in every session"),
            Self::Paths { paths } => write!(out, "once Claude reads {}", paths.join(", ")),
            Self::Skill { name } => write!(out, "with the skill {name}"),
            Self::OnCue => out.write_str("when its subject comes up"),
            Self::Never => out.write_str("never loaded by Claude Code"),
        }
    }
}
