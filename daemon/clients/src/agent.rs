//! The list of agents. A new one is a folder that defines its `AGENT`, and an entry in `AGENTS`.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::hook::Hooks;
use crate::transcript::Reader;
use crate::{claude_code, codex, openclaw};

pub static AGENTS: [&Agent; 3] = [&claude_code::AGENT, &openclaw::AGENT, &codex::AGENT];

pub struct Agent {
    /// As `skill-evo import` and the database spell it.
    pub name: &'static str,
    /// As people call it.
    pub title: &'static str,
    /// Where it keeps its session logs unless told otherwise, the current ones first.
    pub log_folders: fn() -> Vec<PathBuf>,
    /// Absent if only its logs are read.
    pub hooks: Option<Hooks>,
    /// All the instructions that it loads in a checkout. Absent for Claude Code, whose loading has a model of its own.
    pub instructions: Option<fn(&Path) -> String>,
    /// Whether only this agent writes such a line.
    pub(crate) recognises: fn(&LogLine) -> bool,
    pub(crate) read_line: fn(&mut Reader, &str) -> serde_json::Result<()>,
}

/// As much of a log's line as tells who wrote it.
#[derive(Deserialize)]
pub(crate) struct LogLine<'a>(#[serde(borrow)] HashMap<String, &'a RawValue>);

impl LogLine<'_> {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn is_of_type(&self, types: &[&str]) -> bool {
        self.0.get("type").is_some_and(|own| types.contains(&own.get().trim_matches('"')))
    }
}

impl Agent {
    pub fn that_wrote(line: &[u8]) -> Option<&'static Self> {
        let text = evo_core::text::decode(line);
        let line: LogLine = serde_json::from_str(&text).ok()?;
        AGENTS.into_iter().find(|agent| (agent.recognises)(&line))
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl Serialize for Agent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for &'static Agent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let known = AGENTS.into_iter().find(|agent| agent.name == name);
        known.ok_or_else(|| D::Error::custom(format!("`{name}` is no agent that this release knows")))
    }
}
