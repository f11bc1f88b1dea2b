//! The live ranker as a filter: a line out for each line in.

use anyhow::Result;
use evo_clients::capture::own_words;
use evo_core::signals::ranker::{self, Situation, UserBias};
use serde::Deserialize;

use super::terminal::{json, json_lines};

#[derive(Deserialize)]
struct Line {
    text: String,
    previous: Option<String>,
}

pub fn run() -> Result<()> {
    json_lines(r#"{"text", "previous"}"#, |Line { text, previous }| {
        let situation =
            Situation { previous: previous.as_deref().unwrap_or_default(), ..Situation::default() };
        json(&ranker::judge(&own_words(&text), &situation, &UserBias::default()))
    })
}
