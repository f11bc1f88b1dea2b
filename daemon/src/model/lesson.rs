use serde::{Deserialize, Serialize};

/// One rule. Its words stand in `home`, where the client loads them; the lesson makes it trackable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub name: String,
    pub rule: String,
    pub home: String,
    /// How a lapse is recognised.
    pub breach: Option<Matcher>,
    /// How keeping the rule is recognised.
    pub instead: Option<Matcher>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Matcher {
    /// The first words of a shell command, such as "npm install".
    pub command: String,
}
