//! A tool call, in the terms that a matcher asks about.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use serde_json::Value;

use super::{Happening, REPLY_CHARS, TextChange};
use crate::text::is_cut;
use crate::text::shell::{SimpleCommand, simple_commands};

/// A tool call, about to be made or on record.
#[derive(Debug, Default)]
pub struct Call {
    pub tool: String,
    pub line: Option<String>,
    pub path: Option<String>,
    /// What an edit writes, all the texts in an MCP tool's input, or Claude's reply.
    pub content: Option<String>,
    /// What an edit replaces.
    pub replaced: Option<String>,
    pub change: Option<TextChange>,
    /// An MCP tool's, each as text.
    pub arguments: BTreeMap<String, String>,
    pub host: Option<String>,
    pub branch: Option<String>,
    /// The session's working directory, if it is known.
    pub folder: Option<String>,
    /// The record has only a part of its text.
    pub is_cut: bool,
    pub parsed: OnceLock<Vec<SimpleCommand>>,
}

impl Call {
    /// The name under which lessons speak of Claude ending its turn.
    pub const FINISHING: &str = "Stop";

    pub fn of(what: &Happening) -> Option<Self> {
        let call = |tool: &str| Self { tool: tool.into(), ..Self::default() };
        Some(match what.clone() {
            Happening::Command { command, branch, .. } => {
                // The branch was noted afterwards, and the command may have changed it.
                let branch = branch.filter(|_| !["checkout", "switch"].iter().any(|it| command.contains(it)));
                Self { branch, is_cut: is_cut(&command), ..Self::shell(&command) }
            }
            Happening::Edit { path, preview, created, change, .. } => {
                let tool = call(if created { "Write" } else { "Edit" });
                Self { path: Some(path), is_cut: is_cut(&preview), content: Some(preview), change, ..tool }
            }
            Happening::Read { path, .. } => Self { path: Some(path), ..call("Read") },
            Happening::Fetch { host, .. } => Self { host: Some(host), ..call("WebFetch") },
            Happening::Tool { name } => Self { is_cut: true, ..call(&name) },
            Happening::Rejection { tool, target, .. } if tool == "Bash" => {
                Self { is_cut: is_cut(&target), ..Self::shell(&target) }
            }
            _ => return None,
        })
    }

    /// As `of`, and a reply is Claude finishing.
    pub fn or_finishing(what: &Happening) -> Option<Self> {
        match what {
            Happening::Reply { end } => {
                Some(Self { is_cut: end.chars().count() >= REPLY_CHARS, ..Self::finishing(end) })
            }
            _ => Self::of(what),
        }
    }

    pub fn shell(line: &str) -> Self {
        Self { tool: "Bash".into(), line: Some(line.into()), ..Self::default() }
    }

    pub fn finishing(reply: &str) -> Self {
        Self { tool: Self::FINISHING.into(), content: Some(reply.into()), ..Self::default() }
    }

    pub fn with_arguments(tool: &str, input: &Value) -> Self {
        let arguments =
            input.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), text_in(value)));
        Self {
            tool: tool.into(),
            content: Some(text_in(input)),
            arguments: arguments.collect(),
            ..Self::default()
        }
    }

    /// The folder from which its paths lead.
    pub fn start<'a>(&'a self, checkout: &'a str) -> &'a str {
        self.folder.as_deref().unwrap_or(checkout)
    }

    /// `content` without the lines that an edit only keeps or moves.
    pub fn added_text(&self) -> Cow<'_, str> {
        let content = self.content.as_deref().unwrap_or_default();
        let Some(replaced) = &self.replaced else { return content.into() };
        let mut kept = HashMap::<&str, usize>::new();
        replaced.lines().for_each(|line| *kept.entry(line.trim()).or_default() += 1);
        let is_new = |line: &&str| {
            kept.get_mut(line.trim()).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        };
        content.lines().filter(is_new).collect::<Vec<_>>().join("\n").into()
    }

    pub fn commands(&self) -> &[SimpleCommand] {
        self.parsed.get_or_init(|| self.line.as_deref().map_or(Vec::new(), simple_commands))
    }

    pub fn target(&self) -> &str {
        self.line.as_ref().or(self.path.as_ref()).or(self.host.as_ref()).unwrap_or(&self.tool)
    }
}

fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text_in).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(text_in).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}
