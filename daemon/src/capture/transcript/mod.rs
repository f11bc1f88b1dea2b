//! Session logs to events, a line at a time: a file per client.

mod claude_code;
mod codex;
mod content;
mod openclaw;

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::tool_call::WireInput;
use super::{NAME_CHARS, NaturalKey, Occurrence, Origin, Place, Sighting, Skip, clean, prompt};
use crate::model::{Author, Happening, Time, Tokens, Usage};
use crate::text;

/// A line may hold screenshots.
pub const LINE_LIMIT: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    ClaudeCode,
    Openclaw,
    Codex,
}

impl Format {
    /// The format that only a line of this kind is found in.
    pub fn of_line(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Telltale {
            r#type: String,
            #[serde(rename = "sessionId", alias = "messageId")]
            session: Option<serde::de::IgnoredAny>,
            payload: Option<serde::de::IgnoredAny>,
        }
        let line: Telltale =
            serde_json::from_str(String::from_utf8_lossy(line).trim_start_matches('\u{feff}')).ok()?;
        match line.r#type.as_str() {
            _ if line.payload.is_some() => Some(Self::Codex),
            "session" | "message" => Some(Self::Openclaw),
            "user" | "assistant" | "summary" => Some(Self::ClaudeCode),
            _ => line.session.map(|_| Self::ClaudeCode),
        }
    }
}

/// Where reading can go on from. It holds no text of the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub offset: u64,
    session: Option<String>,
    folder: Option<PathBuf>,
    turn: String,
    /// A hash of each prompt of this turn, to tell equal ones apart.
    prompts: Vec<String>,
    is_subagent: bool,
    skill: Option<String>,
    at: Time,
}

impl Cursor {
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

/// What some lines held.
#[derive(Default)]
pub struct Yield {
    pub sightings: Vec<Sighting>,
    pub usage: Vec<Usage>,
    pub skips: Vec<Skip>,
}

pub struct Reader {
    format: Format,
    now: Cursor,
    /// The last place where no call awaited its result, and so nothing would be lost by stopping.
    settled: Cursor,
    calls: HashMap<String, (String, WireInput)>,
    /// What Claude said last, which is a reply only if no call follows it.
    last_words: Option<(Time, String)>,
    pub found: Yield,
}

impl Reader {
    pub fn new(format: Format, cursor: Cursor) -> Self {
        Self {
            format,
            now: cursor.clone(),
            settled: cursor,
            calls: HashMap::new(),
            last_words: None,
            found: Yield::default(),
        }
    }

    pub fn cursor(&self) -> &Cursor {
        &self.settled
    }

    pub fn origin(&self) -> Option<Origin> {
        let session = clean(self.now.session.as_ref()?, NAME_CHARS);
        Some(Origin { session, place: Place::Working(self.now.folder.clone()?) })
    }

    /// Reads one line, or returns `false` at the end. In a file that is `growing`, a line without
    /// its end is still being written, and is left for later.
    pub fn advance(
        &mut self,
        input: &mut impl BufRead,
        line: &mut Vec<u8>,
        growing: bool,
    ) -> io::Result<bool> {
        line.clear();
        let mut length = input.take(LINE_LIMIT as u64).read_until(b'\n', line)?;
        if length == LINE_LIMIT && !line.ends_with(b"\n") {
            length += input.skip_until(b'\n')?;
            self.found.skips.push(Skip::OversizedLine);
        } else if length == 0 || (growing && !line.ends_with(b"\n")) {
            if !growing {
                self.end_reply();
            }
            return Ok(false);
        } else if self
            .understand(String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim())
            .is_err()
        {
            self.found.skips.push(Skip::BrokenLine);
        }
        self.now.offset += length as u64;
        if self.calls.is_empty() && self.last_words.is_none() {
            self.settled.clone_from(&self.now);
        }
        Ok(true)
    }

    fn understand(&mut self, line: &str) -> serde_json::Result<()> {
        match self.format {
            _ if line.is_empty() => Ok(()),
            Format::ClaudeCode => claude_code::read(self, line),
            Format::Openclaw => openclaw::read(self, line),
            Format::Codex => codex::read(self, line),
        }
    }

    fn set_time(&mut self, timestamp: Option<&str>) {
        let parsed = timestamp.and_then(|text| text.parse::<jiff::Timestamp>().ok());
        self.now.at = parsed.map_or(self.now.at, |at| Time(at.as_millisecond()));
    }

    /// A session belongs to the folder where it began.
    fn identify(&mut self, session: Option<&str>, folder: Option<&str>) {
        self.now.session = self.now.session.take().or_else(|| session.map(Into::into));
        self.now.folder = self.now.folder.take().or_else(|| folder.map(Into::into));
    }

    fn see(&mut self, key: NaturalKey, what: Happening) {
        self.found.sightings.push(Sighting { key, at: self.now.at, skill: self.now.skill.clone(), what });
    }

    fn begin_turn(&mut self, turn: &str) {
        if self.now.turn != turn {
            self.end_reply();
            self.calls.clear();
            self.now.turn = turn.into();
            self.now.prompts.clear();
            self.now.skill = None;
        }
    }

    fn prompt(&mut self, raw: &str, author: Author) {
        let (mut key, hash) = (prompt::key(&self.now.turn, raw), text::hex_digest(&[raw.trim()]));
        key.occurrence =
            Occurrence::Known(self.now.prompts.iter().filter(|earlier| **earlier == hash).count() as u32);
        self.now.prompts.push(hash);
        self.see(key, prompt::prompt(raw, author));
    }

    fn interrupt(&mut self) {
        self.last_words = None;
        self.see(super::interrupt_key(&self.now.turn), Happening::Interrupt);
    }

    fn say(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.last_words = Some((self.now.at, words.into()));
        }
    }

    fn end_reply(&mut self) {
        if let Some((at, words)) = self.last_words.take() {
            let key = super::reply_key(&self.now.turn, &words);
            self.found.sightings.push(Sighting {
                key,
                at,
                skill: self.now.skill.clone(),
                what: super::reply(&words),
            });
        }
    }

    fn call(&mut self, id: &str, tool: &str, input: WireInput) {
        // Calls that never get a result must not pile up.
        if self.calls.len() >= 256 {
            self.calls.clear();
        }
        self.last_words = None;
        self.calls.insert(id.into(), (tool.into(), input));
    }

    /// One message is spread over several lines, each with its usage so far.
    fn spend(&mut self, message: &str, tokens: Tokens) {
        let key = text::digest(&["usage", message]);
        self.found.usage.pop_if(|last| last.key == key);
        if tokens != Tokens::default() {
            self.found.usage.push(Usage { key, at: self.now.at, skill: self.now.skill.clone(), tokens });
        }
    }
}
