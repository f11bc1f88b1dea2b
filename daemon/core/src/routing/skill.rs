//! An installed skill, as the router sees it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Owner {
    User,
    Project,
    Plugin,
}

#[derive(Serialize)]
pub struct Skill {
    pub name: String,
    pub owner: Owner,

    pub description: String,
    /// Claude may choose it by itself.
    pub is_listed: bool,
    pub body_tokens: usize,
    /// These two are only for the router, which takes them.
    pub body: String,
    pub past_prompts: Vec<String>,
    /// From 0.1 to 10: how well its runs have gone lately.
    pub weight: f64,
}
