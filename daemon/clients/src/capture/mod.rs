//! Outside formats to events. All text is redacted and trimmed here, before anything can store it.

pub mod prompt;
pub mod tool_call;
pub mod user_edit;
pub mod wire_text;
mod wrapping;

pub use tool_call::preview;

use std::path::PathBuf;

use evo_core::model::REPLY_CHARS;
use evo_core::model::{Author, EventId, Happening, Invoker, Outcome, Time};
use evo_core::privacy::redact;
use evo_core::text;

/// Why an input was skipped, refused or mended. `status` shows a counter for each.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Skip {
    EmptyPayload,
    MalformedPayload,
    OversizedPayload,
    MendedEncoding,
    MalformedFrame,
    BrokenLine,
    OversizedLine,
    UnreadableLog,
    /// Another program ran the hook, with a payload of its own.
    OtherClient,
    UnusedEvent,
    UnusedTool,
    Duplicate,
    Paused,
    Excluded,
    SampledOut,
    Forgotten,
    SpoolOverflow,
    InternalError,
    /// A tool call got no answer in time, in a project that has a guard.
    UncheckedGuard,
}

/// An event as one source saw it.
#[derive(Clone, Debug, PartialEq)]
pub struct CapturedEvent {
    pub key: NaturalKey,
    pub at: Time,
    pub skill: Option<String>,
    pub what: Happening,
}

/// What a hook, its transcript line and a fork's copy of that line have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct NaturalKey {
    name: String,
    pub occurrence: Occurrence,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Occurrence {
    Known(u32),
    /// A prompt from a hook: the next occurrence, unless this delivery has been seen.
    Next {
        delivery: String,
    },
}

impl NaturalKey {
    pub fn new(parts: &[&str]) -> Self {
        Self { name: parts.join("\n"), occurrence: Occurrence::Known(0) }
    }

    pub fn id_in(&self, project_identity: &str) -> EventId {
        let occurrence = if let Occurrence::Known(known) = self.occurrence { known } else { 0 };
        EventId { key: text::digest(&[project_identity, &self.name]), occurrence }
    }
}

/// Whose events they are.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub session: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// Where the client started.
    Started(PathBuf),
    /// A working directory, which moves during a session.
    Working(PathBuf),
}

/// Redacted, and at most `chars` characters from the two ends.
pub(crate) fn clean(raw: &str, chars: usize) -> String {
    masked_and_cut(raw, chars, redact::redact)
}

/// As `clean`, for what the user typed.
pub(crate) fn clean_words(raw: &str) -> String {
    masked_and_cut(raw, prompt::PROMPT_CHARS, redact::redact_words)
}

fn masked_and_cut(raw: &str, chars: usize, mask: fn(&str) -> String) -> String {
    // The first cut bounds the work. It leaves a margin, so that no secret is split where it is kept.
    let bounded = text::head_and_tail(raw.trim(), chars + 4_000);
    text::head_and_tail(&mask(&bounded), chars).into()
}

const NAME_CHARS: usize = 300;

/// As `clean`, for a path, an id or a name. Those often look random, and must stay as they are.
pub(crate) fn clean_name(raw: &str) -> String {
    masked_and_cut(raw, NAME_CHARS, redact::redact_known)
}

pub(crate) fn reply(message: &str) -> Happening {
    let bounded = text::tail(message.trim(), REPLY_CHARS + 4_000);
    Happening::Reply { end: text::tail(&redact::redact(bounded), REPLY_CHARS).into() }
}

pub(crate) fn reply_key(turn: &str, message: &str) -> NaturalKey {
    NaturalKey::new(&["reply", turn, text::tail(message.trim(), 40)])
}

pub(crate) fn interrupt_key(turn: &str) -> NaturalKey {
    NaturalKey::new(&["interrupt", turn])
}

pub(crate) fn typed_skill(turn: &str, name: &str) -> (NaturalKey, Happening) {
    let name = clean_name(name);
    (
        NaturalKey::new(&["skill", turn, &name]),
        Happening::Skill { name, by: Invoker::User, outcome: Outcome::Ok },
    )
}

/// What would be stored of a prompt as the user's own words.
pub fn own_words(raw: &str) -> String {
    match prompt::prompt(raw, Author::User) {
        Happening::Prompt { text, author: Author::User, .. } => text,
        _ => String::new(),
    }
}
