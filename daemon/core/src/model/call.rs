//! A tool call, in the terms that a matcher asks about.

use std::sync::OnceLock;

use super::Happening;
use crate::text::shell::{SimpleCommand, simple_commands};

/// A tool call, about to be made or on record.
#[derive(Debug, Default)]
pub struct Call {
    pub tool: String,
    pub line: Option<String>,
    pub path: Option<String>,
    pub content: Option<String>,
    pub host: Option<String>,
    pub branch: Option<String>,
    pub parsed: OnceLock<Vec<SimpleCommand>>,
}

impl Call {
    pub fn of(what: &Happening) -> Option<Self> {
        let call = |tool: &str| Self { tool: tool.into(), ..Self::default() };
        Some(match what.clone() {
            Happening::Command { command, branch, .. } => {
                Self { line: Some(command), branch, ..call("Bash") }
            }
            Happening::Edit { path, preview, .. } => {
                Self { path: Some(path), content: Some(preview), ..call("Edit") }
            }
            Happening::Read { path, .. } => Self { path: Some(path), ..call("Read") },
            Happening::Fetch { host, .. } => Self { host: Some(host), ..call("WebFetch") },
            Happening::Rejection { tool, target, .. } if tool == "Bash" => {
                Self { line: Some(target), ..call("Bash") }
            }
            _ => return None,
        })
    }

    pub fn commands(&self) -> &[SimpleCommand] {
        self.parsed.get_or_init(|| self.line.as_deref().map_or(Vec::new(), simple_commands))
    }

    pub fn target(&self) -> &str {
        self.line.as_ref().or(self.path.as_ref()).or(self.host.as_ref()).unwrap_or(&self.tool)
    }
}
