//! The live ranker as a filter: a line out for each line in.

use std::io::{self, BufRead};

use anyhow::Result;
use serde::Deserialize;

use super::terminal::{Misuse, json};
use crate::capture::own_words;
use crate::signals::ranker::{self, Situation, Taste};

#[derive(Deserialize)]
struct Line {
    text: String,
    previous: Option<String>,
}

pub fn run() -> Result<()> {
    for (index, bytes) in io::stdin().lock().split(b'\n').enumerate() {
        let line = String::from_utf8_lossy(&bytes?).trim_start_matches('\u{feff}').trim().to_owned();
        if line.is_empty() {
            continue;
        }
        let Line { text, previous } = serde_json::from_str(&line).map_err(|error| {
            Misuse(format!(r#"line {}: expected {{"text", "previous"}}: {error}"#, index + 1))
        })?;
        let situation =
            Situation { previous: previous.as_deref().unwrap_or_default(), ..Situation::default() };
        json(&ranker::judge(&own_words(&text), &situation, &Taste::default()))?;
    }
    Ok(())
}
