//! A check as a lesson writes it. `lessons::matcher` holds calls against it.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Call, Words};

/// A call fits if all of the given keys do. Where a key has a list, any of it will do.
// Keys that came after the first release are left out when empty, so that stored hashes stay the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Matcher {
    /// A program, its subcommands, and options that may stand anywhere: "git push --force". It is found behind npx, uv run and the like, unless it is a bare program.
    pub command: Words,
    /// "Read", "Edit" or "Write" (whole files only), which cover the shell's ways too; an MCP tool or server; or "Stop", for Claude finishing its turn.
    pub tool: Words,
    /// Globs. With "Stop", the files that were edited in this turn.
    pub paths: Words,
    /// Text, or a regular expression, in what an edit adds, a command line, an MCP tool's input or the reply.
    pub content: Words,
    /// Globs, commands, options or MCP tools that do not count.
    pub except: Words,
    /// Of the checkout where the call acts. For `git push`, where it pushes to.
    pub branch: Words,
    /// Only when this flag is missing.
    pub without: Words,
    /// Only when none of these was done: a command or an MCP tool since the last edit, or in this session Skill(NAME), Read(GLOB) or Edit(GLOB).
    pub requires: Words,
    /// Only when the text has none of these texts or regular expressions.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub lacks: Words,
    /// With `lacks`: it is needed once for each of these that is added.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub each: Words,
    /// What `content` and `lacks` look at: an option's value ("-m"), an operand after the subcommands ("1"), or an MCP tool's argument.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "name_or_number")]
    pub argument: Option<String>,
    /// Other checks of this form, any of which is a breach too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub or: Vec<Matcher>,
}

/// A check's tests. Each is a shell command, or Read(PATH), Edit(PATH) TEXT, Stop(PATH) REPLY or mcp__server__tool(JSON).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    /// Calls that must fit.
    pub breaks: Words,
    /// Calls that look alike and must not.
    pub keeps: Words,
}

impl Examples {
    pub fn is_empty(&self) -> bool {
        self.breaks.is_empty() && self.keeps.is_empty()
    }
}

impl Matcher {
    /// Itself, and all under `or`.
    pub fn alternatives(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.or.iter().flat_map(Self::alternatives)).collect()
    }

    /// The same with `change` made to each alternative.
    pub fn map(&self, change: &impl Fn(Self) -> Self) -> Self {
        Self { or: self.or.iter().map(|it| it.map(change)).collect(), ..change(self.clone()) }
    }

    /// The calls that show its subject coming up, unless all of those breach it.
    pub fn unconditional(&self) -> Option<Self> {
        let bare = self.map(&Self::without_conditions);
        (bare != *self && bare.flaw().is_none()).then_some(bare)
    }

    fn without_conditions(self) -> Self {
        let Self { command, tool, mut paths, content, each, lacks, requires, argument, .. } = self;
        let is_finishing = tool.iter().any(|it| it.eq_ignore_ascii_case(Call::FINISHING));
        if is_finishing && paths.is_empty() && content.is_empty() && !requires.is_empty() {
            paths = "**".into();
        }
        // That a command or an edit lacks some text does not make that text its subject.
        let is_anywhere = command.is_empty() && paths.is_empty() && !is_finishing;
        let sets_it_off = is_anywhere || !lacks.is_empty() || !requires.is_empty();
        let content = match each.is_empty() {
            true if sets_it_off => content,
            true => Words::default(),
            false => each,
        };
        let argument = argument.filter(|_| !content.is_empty() || !lacks.is_empty());
        Self { command, tool, paths, content, argument, ..Self::default() }
    }

    /// Why it could not mean what its writer wants.
    pub fn flaw(&self) -> Option<&'static str> {
        self.alternatives().into_iter().find_map(|it| {
            if [&it.command, &it.tool, &it.paths, &it.content].iter().all(|words| words.is_empty()) {
                Some("a matcher needs `command`, `tool`, `paths` or `content`")
            } else {
                (!it.each.is_empty() && it.lacks.is_empty())
                    .then_some("`each` needs `lacks`, to say what each must have")
            }
        })
    }
}

fn name_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match Option::<Words>::deserialize(deserializer)?.as_deref() {
        None => Ok(None),
        Some([only]) => Ok(Some(only.clone())),
        Some(_) => Err(D::Error::custom("`argument` takes one name; put others under `or`")),
    }
}

/// A list of matchers is the first, with the others under `or`.
pub fn one_or_several<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Matcher>, D::Error> {
    struct OneOrSeveral;

    impl<'de> Visitor<'de> for OneOrSeveral {
        type Value = Option<Matcher>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("a matcher such as {command: npm install}, or a list of them")
        }

        fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
            Matcher::deserialize(MapAccessDeserializer::new(map)).map(Some)
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            let mut all = Vec::<Matcher>::deserialize(SeqAccessDeserializer::new(list))?.into_iter();
            Ok(all.next().map(|first| Matcher { or: first.or.iter().cloned().chain(all).collect(), ..first }))
        }
    }

    deserializer.deserialize_any(OneOrSeveral)
}
