//! Reading a session log a line at a time. Each agent's folder says what its lines mean.

pub mod content;
pub mod files;

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use crate::Agent;
use crate::capture::clean_name;
use evo_core::model::Call;
use evo_core::model::{Author, Happening, Time, Tokens, Usage};
use evo_core::text;
use serde::{Deserialize, Serialize};

use crate::capture::tool_call::WireInput;
use crate::capture::{CapturedEvent, NaturalKey, Occurrence, Origin, Place, Skip, prompt};

/// A line may hold screenshots.
pub const LINE_LIMIT: usize = 16 << 20;

const RECORDS_A_LINE: usize = 8;
/// Each try may read the rest of the line.
const STARTS_TRIED: usize = 200;

/// Where a whole object begins that ends the line, and is not all of it.
fn last_record(line: &str) -> Option<usize> {
    let is_whole = |start: &usize| serde_json::from_str::<serde::de::IgnoredAny>(&line[*start..]).is_ok();
    line.match_indices("{\"")
        .map(|(start, _)| start)
        .take(STARTS_TRIED)
        .find(is_whole)
        .filter(|start| *start > 0)
}

/// Where reading can go on from. It holds no text of the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub offset: u64,
    session: Option<String>,
    folder: Option<PathBuf>,
    pub(crate) turn: String,
    /// A hash of each prompt of this turn, to tell equal ones apart.
    prompts: Vec<String>,
    /// The hashes of those that were taken from the queue, which some clients then log once more.
    absorbed: Vec<String>,
    pub(crate) is_subagent: bool,
    pub(crate) skill: Option<String>,
    pub(crate) at: Time,
}

impl Cursor {
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }
}

/// What some lines held.
#[derive(Default)]
pub struct Extracted {
    pub events: Vec<CapturedEvent>,
    pub usage: Vec<Usage>,
    pub skips: Vec<Skip>,
    /// Each call and reply in full, under its event's key. Where this is `Some`, they are gathered in place of
    /// the events, whose masking is most of the work.
    pub whole_calls: Option<Vec<(NaturalKey, Call)>>,
}

pub struct Reader {
    agent: &'static Agent,
    pub(crate) now: Cursor,
    /// The last place where no call awaited its result, and so nothing would be lost by stopping.
    settled: Cursor,
    pub(crate) calls: HashMap<String, (String, WireInput)>,
    /// What Claude said last, which is a reply only if no call follows it.
    last_words: Option<(Time, String)>,
    /// Prompts that were typed during the turn, and have not reached the model yet.
    pub(crate) queue: Vec<String>,
    /// The git branch on which the session began.
    branch: Option<String>,
    pub found: Extracted,
}

impl Reader {
    pub fn new(agent: &'static Agent, cursor: Cursor) -> Self {
        Self {
            agent,
            now: cursor.clone(),
            settled: cursor,
            calls: HashMap::new(),
            last_words: None,
            queue: Vec::new(),
            branch: None,
            found: Extracted::default(),
        }
    }

    pub fn cursor(&self) -> &Cursor {
        &self.settled
    }

    pub fn origin(&self) -> Option<Origin> {
        let session = clean_name(self.now.session.as_ref()?);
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
        } else if self.understand(evo_core::text::decode(line).trim()).is_err() {
            self.found.skips.push(Skip::BrokenLine);
        }
        self.now.offset += length as u64;
        if self.calls.is_empty() && self.last_words.is_none() && self.queue.is_empty() {
            self.settled.clone_from(&self.now);
        }
        Ok(true)
    }

    fn understand(&mut self, line: &str) -> serde_json::Result<()> {
        let Some(Err(error)) = (!line.is_empty()).then(|| (self.agent.read_line)(self, line)) else {
            return Ok(());
        };
        // A writer that was cut off leaves no line end, so the next record goes on in the same line.
        let (mut records, mut rest) = (Vec::new(), line);
        while let Some(start) = last_record(rest).filter(|_| records.len() < RECORDS_A_LINE) {
            records.push(&rest[start..]);
            rest = &rest[..start];
        }
        if records.is_empty() {
            return Err(error);
        }
        let outcomes =
            [rest].into_iter().chain(records.into_iter().rev()).map(|it| (self.agent.read_line)(self, it));
        outcomes.fold(Ok(()), Result::and)
    }

    pub(crate) fn set_time(&mut self, timestamp: Option<&str>) {
        let parsed = timestamp.and_then(|text| text.parse::<jiff::Timestamp>().ok());
        self.now.at = parsed.map_or(self.now.at, |at| Time(at.as_millisecond()));
    }

    /// A session belongs to the folder where it began.
    pub(crate) fn identify(&mut self, session: Option<&str>, folder: Option<&str>) {
        self.now.session = self.now.session.take().or_else(|| session.map(Into::into));
        self.now.folder = self.now.folder.take().or_else(|| folder.map(Into::into));
    }

    pub(crate) fn see(&mut self, key: NaturalKey, what: Happening) {
        self.found.events.push(CapturedEvent { key, at: self.now.at, skill: self.now.skill.clone(), what });
    }

    pub(crate) fn begin_turn(&mut self, turn: &str) {
        if self.now.turn != turn {
            self.end_reply();
            self.calls.clear();
            self.now.turn = turn.into();
            self.now.prompts.clear();
            self.now.absorbed.clear();
            self.queue.clear();
            self.now.skill = None;
        }
    }

    pub(crate) fn prompt(&mut self, raw: &str, author: Author) {
        if self.found.whole_calls.is_some() {
            return;
        }
        let (mut key, hash) = (prompt::key(&self.now.turn, raw), text::hex_digest(&[raw.trim()]));
        key.occurrence =
            Occurrence::Known(self.now.prompts.iter().filter(|earlier| **earlier == hash).count() as u32);
        self.now.prompts.push(hash);
        self.see(key, prompt::prompt(raw, author));
    }

    /// The running turn has taken in the queued prompts.
    pub(crate) fn absorb_queue(&mut self) {
        for raw in std::mem::take(&mut self.queue) {
            self.now.absorbed.push(text::hex_digest(&[raw.trim()]));
            self.prompt(&raw, Author::User);
        }
    }

    /// A prompt from the queue, unless it has been read there.
    pub(crate) fn queued_prompt(&mut self, raw: &str, author: Author) {
        let hash = text::hex_digest(&[raw.trim()]);
        self.queue.retain(|queued| queued.trim() != raw.trim());
        match self.now.absorbed.iter().position(|absorbed| *absorbed == hash) {
            Some(place) => drop(self.now.absorbed.remove(place)),
            None => self.prompt(raw, author),
        }
    }

    pub(crate) fn note_branch(&mut self, branch: Option<&str>) {
        if self.branch.is_none() {
            self.branch = branch.map(Into::into);
        }
    }

    pub fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }

    pub(crate) fn interrupt(&mut self) {
        self.last_words = None;
        self.see(crate::capture::interrupt_key(&self.now.turn), Happening::Interrupt);
    }

    pub(crate) fn say(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.last_words = Some((self.now.at, words.into()));
        }
    }

    pub(crate) fn end_reply(&mut self) {
        if let Some((at, words)) = self.last_words.take() {
            let key = crate::capture::reply_key(&self.now.turn, &words);
            if let Some(whole_calls) = &mut self.found.whole_calls {
                return whole_calls.push((key, Call::finishing(&words)));
            }
            self.found.events.push(CapturedEvent {
                key,
                at,
                skill: self.now.skill.clone(),
                what: crate::capture::reply(&words),
            });
        }
    }

    pub(crate) fn call(&mut self, id: &str, tool: &str, input: WireInput) {
        // Calls that never get a result must not pile up.
        if self.calls.len() >= 256 {
            self.calls.clear();
        }
        self.last_words = None;
        self.calls.insert(id.into(), (tool.into(), input));
    }

    /// One message is spread over several lines, each with its usage so far.
    pub(crate) fn spend(&mut self, message: &str, tokens: Tokens) {
        let key = text::digest(&["usage", message]);
        self.found.usage.pop_if(|last| last.key == key);
        if tokens != Tokens::default() {
            self.found.usage.push(Usage { key, at: self.now.at, skill: self.now.skill.clone(), tokens });
        }
    }
}
