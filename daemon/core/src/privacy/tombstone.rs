//! What `forget` leaves behind, so that a spool or a transcript cannot bring the thing back.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Happening, Time};
use crate::text::hex_digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum Tombstone {
    /// Later work in the project is captured again.
    Project {
        digest: String,
        until: Time,
    },
    Session {
        digest: String,
    },
    Phrase(Phrase),
}

impl Tombstone {
    pub fn project(identity: &str, until: Time) -> Self {
        Self::Project { digest: hex_digest(&[identity]), until }
    }

    pub fn session(client_id: &str) -> Self {
        Self::Session { digest: hex_digest(&[client_id]) }
    }

    pub fn covers(&self, project_identity: &str, session: &str, at: Time, what: &Happening) -> bool {
        let is_in_event =
            |phrase: &Phrase| serde_json::to_value(what).is_ok_and(|value| phrase.is_in_value(&value));
        self.covers_session(project_identity, session, at)
            || matches!(self, Self::Phrase(phrase) if is_in_event(phrase))
    }

    pub fn covers_session(&self, project_identity: &str, session: &str, at: Time) -> bool {
        match self {
            Self::Project { digest, until } => at <= *until && *digest == hex_digest(&[project_identity]),
            Self::Session { digest } => *digest == hex_digest(&[session]),
            Self::Phrase(phrase) => phrase.is_in(project_identity),
        }
    }
}

/// Recognises a phrase, in any case and spacing, without holding it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Phrase {
    bytes: usize,
    /// The sum of its bytes, which rules out most places before any is hashed.
    sum: u32,
    digest: String,
}

/// Fields that hold our own words, such as `"kind": "prompt"`, rather than the user's data.
const OWN_FIELDS: [&str; 9] =
    ["kind", "type", "author", "by", "source", "outcome", "action", "review", "state"];

impl Phrase {
    pub fn new(phrase: &str) -> Self {
        let folded = fold(phrase);
        Self { bytes: folded.len(), sum: folded.bytes().map(u32::from).sum(), digest: hex_digest(&[&folded]) }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let folded = fold(text);
        let mut sum = 0;
        folded.bytes().enumerate().any(|(end, byte)| {
            sum += u32::from(byte);
            let Some(start) = (end + 1).checked_sub(self.bytes) else { return false };
            let found =
                sum == self.sum && folded.get(start..=end).is_some_and(|it| hex_digest(&[it]) == self.digest);
            sum -= folded.as_bytes().get(start).copied().map_or(0, u32::from);
            found
        })
    }

    pub fn is_in_json(&self, json: &str) -> bool {
        serde_json::from_str(json).is_ok_and(|value| self.is_in_value(&value))
    }

    fn is_in_value(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.is_in(text),
            Value::Array(items) => items.iter().any(|item| self.is_in_value(item)),
            Value::Object(fields) => (fields.iter())
                .filter(|(name, value)| !(value.is_string() && OWN_FIELDS.contains(&name.as_str())))
                .any(|(_, value)| self.is_in_value(value)),
            _ => false,
        }
    }
}

fn fold(text: &str) -> String {
    text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_in_any_case_and_spacing() {
        let phrase = Phrase::new("Blue Heron");
        assert!(phrase.is_in("蓝 the BLUE\n  heron") && phrase.is_in("blue heron"));
        assert!(!phrase.is_in("heron blue") && !phrase.is_in("blue"));
    }

    #[test]
    fn our_own_field_values_are_not_the_users_text() {
        assert!(!Phrase::new("prompt").is_in_json(r#"{"kind":"prompt","text":"hi"}"#));
        assert!(Phrase::new("a\"b c").is_in_json(r#"{"outcome":{"failed":{"error":"a\"b\nc"}}}"#));
    }
}
