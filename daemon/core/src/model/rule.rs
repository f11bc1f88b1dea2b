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
    /// On one line.
    pub text: String,
    /// The heading or the lead-in that it stands under.
    pub under: Option<String>,
    pub loads: Loading,
    /// The id of the lesson that tracks it.
    pub lesson: Option<String>,
    /// The `home` of its lesson, if its words are no longer there.
    pub missing_from: Option<String>,
    /// When it first stood in a file, in any of its wordings.
    #[serde(skip)]
    pub written: Time,
    /// When its lesson was made, or else when its file was last written.
    #[serde(skip)]
    pub since: Time,
}

impl Rule {
    /// Whether this is its id, its lesson's, or its FILE:LINE.
    pub fn answers_to(&self, written: &str) -> bool {
        let is_its_place = |(file, line): (&str, &str)| file == self.file && line.parse() == Ok(self.line);
        self.id.0 == written
            || self.lesson.as_deref() == Some(written)
            || written.rsplit_once(':').is_some_and(is_its_place)
    }

    pub fn is_personal(&self) -> bool {
        self.file.starts_with('~')
    }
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
    Occasion,
    /// The client does not load its file by itself.
    Never,
}

impl fmt::Display for Loading {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Always => out.write_str("in every session"),
            Self::Paths { paths } => write!(out, "once Claude reads {}", paths.join(", ")),
            Self::Skill { name } => write!(out, "with the skill {name}"),
            Self::Occasion => out.write_str("when its subject comes up"),
            Self::Never => out.write_str("never loaded"),
        }
    }
}
