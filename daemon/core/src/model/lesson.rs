//! The file that holds a rule's check and settings: when it is delivered, and how a breach is told.

use std::fmt;
use std::ops::Deref;

use super::Examples;
use super::Matcher;
use super::one_or_several;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// All but its id and text are the keys of its file's frontmatter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    #[serde(rename = "lesson_id")]
    pub id: LessonId,
    #[serde(rename = "lesson_text")]
    pub text: String,
    #[serde(deserialize_with = "always_or_map")]
    pub when: When,
    /// The file where the client loads the rule's words anyway, so that no hook repeats them.
    pub home: Option<String>,
    /// How a lapse is recognised.
    #[serde(deserialize_with = "one_or_several")]
    pub breach: Option<Matcher>,
    /// How keeping the rule is recognised.
    #[serde(deserialize_with = "one_or_several")]
    pub instead: Option<Matcher>,
    #[serde(skip_serializing_if = "Examples::is_empty")]
    pub examples: Examples,
    /// Its moment: the calls after which it falls due. One that begins with `!` is an exception.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub after: Words,
    /// The calls that show it done. With none, it takes judgement.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub done: Words,
    pub enforce: Enforcement,
    pub pinned: bool,
    pub principle: bool,
    /// Its `home` is a file that git does not share. So it is kept with the user's own lessons, and holds
    /// only in a checkout whose copy of that file has its words.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    pub supersedes: Words,
    /// The appendix: delivered by hook, for a rule that was loaded and ignored.
    pub reminder: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LessonId {
    pub is_global: bool,
    pub name: String,
}

impl LessonId {
    /// Whether a person who wrote `written` could mean this one.
    pub fn answers_to(&self, written: &str) -> bool {
        written.trim_end_matches(".md") == self.name || written == self.to_string()
    }
}

impl fmt::Display for LessonId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", if self.is_global { "global" } else { "project" }, self.name)
    }
}

/// Any one of these calls the lesson up. With none, it always applies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct When {
    /// A skill is loaded, also one of a plugin.
    pub skill: Words,
    /// A file that fits these globs is read.
    pub paths: Words,
    /// A language, a library or a field of work.
    pub domain: Words,
    /// A host is fetched from.
    pub site: Words,
    /// A failure holds this text.
    pub error: Words,
    /// A prompt holds these words.
    pub topic: Words,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Enforcement {
    #[default]
    Watch,
    Remind,
    Ask,
    Deny,
}

/// What a session did with a lesson.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Encounter {
    /// A hook gave it to Claude.
    Loaded,
    /// Its cue came, or a call met its check.
    Used,
}

/// One string, or a list of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Words(pub Vec<String>);

impl Deref for Words {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl From<&str> for Words {
    fn from(word: &str) -> Self {
        Self(vec![word.into()])
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Words;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("text, or a list of texts")
            }

            fn visit_str<E: Error>(self, word: &str) -> Result<Words, E> {
                if word.trim().is_empty() {
                    Err(E::custom("this is empty, and would fit anything"))
                } else {
                    Ok(word.into())
                }
            }

            fn visit_u64<E: Error>(self, number: u64) -> Result<Words, E> {
                Ok(Words(vec![number.to_string()]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Words, A::Error> {
                Ok(Words(
                    Vec::<Words>::deserialize(SeqAccessDeserializer::new(list))?
                        .into_iter()
                        .flat_map(|words| words.0)
                        .collect(),
                ))
            }
        }

        deserializer.deserialize_any(OneOrMany)
    }
}

pub fn always_or_map<'de, D: Deserializer<'de>>(deserializer: D) -> Result<When, D::Error> {
    struct AlwaysOrMap;

    impl<'de> Visitor<'de> for AlwaysOrMap {
        type Value = When;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("`always`, or a map of skill, paths, domain, site, error and topic")
        }

        fn visit_str<E: Error>(self, word: &str) -> Result<When, E> {
            word.eq_ignore_ascii_case("always")
                .then(When::default)
                .ok_or_else(|| E::invalid_value(serde::de::Unexpected::Str(word), &self))
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<When, A::Error> {
            When::deserialize(MapAccessDeserializer::new(map))
        }
    }

    deserializer.deserialize_any(AlwaysOrMap)
}

impl Lesson {
    pub fn has_moment(&self) -> bool {
        !self.after.is_empty()
    }

    /// It would only say again what its `home` says, so it needs no file. Several steps need one to be one rule.
    pub fn is_plain(&self) -> bool {
        let Self { id, text, when, home, private, .. } = self.clone();
        home.is_some()
            && !text.contains('\n')
            && *self == Self { id, text, when, home, private, ..Self::default() }
    }

    /// The level of a file that names none.
    pub fn default_level(&self) -> Enforcement {
        if self.has_moment() { Enforcement::Remind } else { Enforcement::Watch }
    }

    /// Whether it asks about calls or denies them, which takes the user's yes.
    pub fn may_stop_calls(&self) -> bool {
        self.breach.is_some() && self.enforce >= Enforcement::Ask
    }

    /// A moment keeps its level, as far as that is one for a moment.
    pub fn without_check(&self) -> Self {
        let enforce = if self.has_moment() { self.enforce.min(Enforcement::Ask) } else { Enforcement::Watch };
        Self { breach: None, instead: None, examples: Examples::default(), enforce, ..self.clone() }
    }

    /// A hash of its check. Occasions that different checks have judged are not comparable.
    pub fn check(&self) -> Option<String> {
        let matchers = serde_json::to_string(&(self.breach.as_ref()?, &self.instead)).unwrap_or_default();
        Some(crate::text::hex_digest(&[&matchers])[..12].into())
    }

    /// A hash of what Claude is told, and when.
    pub fn wording(&self) -> String {
        let told = serde_json::to_string(&(&self.text, &self.reminder, &self.when)).unwrap_or_default();
        crate::text::hex_digest(&[&told])[..12].into()
    }
}
