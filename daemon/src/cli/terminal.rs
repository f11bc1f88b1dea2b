//! Printing and asking. Whatever is printed cannot steer the terminal.

use std::fmt;
use std::io::{self, BufRead, IsTerminal, Write};

use anyhow::Result;
use evo_core::text::printable;
use serde::Serialize;

use super::arguments::Format;

/// Input that the command cannot take, which exits 2.
#[derive(Debug)]
pub struct Misuse(pub String);

impl fmt::Display for Misuse {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

pub fn say(text: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", printable(text.as_ref()))?)
}

pub fn json(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(value)?)?)
}

pub fn report<T: Serialize>(format: Format, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
    if format.json { json(value) } else { say(text(value).trim_end()) }
}

pub fn show_diff(text: &str) -> Result<()> {
    let mut out = io::stdout();
    let in_colour = out.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    for line in printable(text).lines() {
        match line.as_bytes() {
            [b'+', b' ', ..] if in_colour => writeln!(out, "\x1b[32m{line}\x1b[0m")?,
            [b'-', b' ', ..] if in_colour => writeln!(out, "\x1b[31m{line}\x1b[0m")?,
            _ => writeln!(out, "{line}")?,
        }
    }
    Ok(writeln!(out)?)
}

/// Asks until the answer is one of `choices` or its first letter. An empty line takes the last
/// choice, and the end of the input gives `None`.
pub fn ask<'a>(question: &str, choices: &[&'a str]) -> Result<Option<&'a str>> {
    let listed: Vec<String> =
        choices.iter().map(|choice| format!("[{}]{}", &choice[..1], &choice[1..])).collect();
    loop {
        write!(io::stdout(), "{question} {}: ", listed.join(", "))?;
        io::stdout().flush()?;
        let mut line = String::new();
        let ended = io::stdin().read_line(&mut line)? == 0;
        if ended || !io::stdin().is_terminal() {
            say("")?;
        }
        let answer = line.trim().to_lowercase();
        match choices.iter().rev().find(|choice| choice.starts_with(&answer)) {
            _ if ended => return Ok(None),
            Some(choice) => return Ok(Some(choice)),
            None => {}
        }
    }
}

pub fn require_yes(question: &str) -> Result<()> {
    match ask(question, &["yes", "no"])? {
        Some("yes") => Ok(()),
        Some(_) => anyhow::bail!("nothing was changed"),
        None => anyhow::bail!("there was no answer, so nothing was changed; --yes skips the question"),
    }
}

/// Answers each line of JSON on standard input. `shape` says what one should look like.
pub fn json_lines<T: serde::de::DeserializeOwned>(
    shape: &str,
    answer: impl Fn(T) -> Result<()>,
) -> Result<()> {
    for (index, bytes) in io::stdin().lock().split(b'\n').enumerate() {
        let line = evo_core::text::decode(&bytes?).trim().to_owned();
        if !line.is_empty() {
            answer(
                serde_json::from_str(&line)
                    .map_err(|error| Misuse(format!("line {}: expected {shape}: {error}", index + 1)))?,
            )?;
        }
    }
    Ok(())
}
