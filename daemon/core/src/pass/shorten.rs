//! A prompt on one line. A long one loses what was pasted into it, and then its middle.

use crate::text::terms::is_cjk;
use crate::text::{head, pattern, printable, tail, unwrapped};

const START_CHARS: usize = 320;
const END_CHARS: usize = 160;
/// Enough of a paste to tell what it is.
const PASTE_CHARS: usize = 60;

pub fn shorten(prompt: &str) -> String {
    let fits = |text: &str| head(text, START_CHARS + END_CHARS).len() == text.len();
    let mut line = unwrapped(prompt);
    if !fits(&line) {
        line = unwrapped(&without_pastes(prompt));
    }
    if !fits(&line) {
        line = format!("{} […] {}", head(&line, START_CHARS), tail(&line, END_CHARS));
    }
    printable(&line).into()
}

/// Each run of two or more lines of code or output gives way to its first words.
fn without_pastes(prompt: &str) -> String {
    let mut is_fenced = false;
    let classify = |line| {
        let is_fence = str::trim_start(line).starts_with("```");
        is_fenced ^= is_fence;
        (is_fence || is_fenced || looks_pasted(line), line)
    };
    let lines: Vec<(bool, &str)> =
        prompt.lines().filter(|line| !line.trim().is_empty()).map(classify).collect();
    let shown = |run: &[(bool, &str)]| {
        let text = run.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n");
        match run[0].0 && run.len() > 1 {
            true => format!("[pasted: {}…]", head(&unwrapped(&text.replace("```", "")), PASTE_CHARS)),
            false => text,
        }
    };
    lines.chunk_by(|a, b| a.0 == b.0).map(shown).collect::<Vec<_>>().join("\n")
}

/// It is marked as a log's line is, or too little of it is plain words.
fn looks_pasted(line: &str) -> bool {
    let log_line = pattern!(concat!(
        r"\A(?: {4}|\t)|\A\s*(?:[|│$❯⎿{}]|[-+=]{3}|at [^ ]+ \(|File \x22|Traceback|\[[^\]]*\] )",
        r"|\A\s*[^ ]*(?:[0-9]{2}:[0-9]{2}:[0-9]{2}|[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|\.[a-z]+:[0-9]+)|[;{}] *\z",
    ));
    let is_plain = |word: &&str| {
        let bare = word.trim_matches(|c: char| c.is_ascii_punctuation());
        !bare.is_empty()
            && (bare.chars().all(|c| c.is_alphabetic() || "'’-".contains(c)) || bare.contains(is_cjk))
    };
    let plain: usize = line.split_whitespace().filter(is_plain).map(str::len).sum();
    log_line.is_match(line) || 2 * plain < line.split_whitespace().map(str::len).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_prompt_is_whole_and_a_long_one_keeps_both_ends() {
        assert_eq!(shorten("no,\n    use `x.y();`\n    here;"), "no, use `x.y();` here;");
        let long = shorten(&format!("First this. {} And last that.", "More words here. ".repeat(100)));
        assert!(long.starts_with("First this.") && long.ends_with("And last that.") && long.len() < 500);
    }

    #[test]
    fn words_between_two_pastes_survive() {
        let log = "2026-01-05 10:00:00 WARN cart.go:12 total=1.5\n".repeat(20);
        let paste = "[pasted: 2026-01-05 10:00:00 WARN cart.go:12 total=1.5 2026-01-05 10:…]";
        assert_eq!(
            shorten(&format!("{log}金额要用整数。\nKeep prices in cents.\n```\n{log}```")),
            format!("{paste} 金额要用整数。 Keep prices in cents. {paste}")
        );
    }
}
