//! Pure helpers for text that every job shares.

pub mod blocks;
pub mod compiled;
pub mod frontmatter;
pub mod hidden;
pub mod managed;
pub mod markdown;
pub mod path;
pub mod sections;
pub mod shell;
pub mod splice;
pub mod stance;
pub mod terms;
pub mod weave;
pub mod yaml;

use std::borrow::Cow;

use bstr::ByteSlice;
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

pub use crate::pattern;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Where bytes from outside become text, so that no other code meets a byte-order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(bytes).to_str_lossy()
}

/// Lets go of what only makes the next search or parse faster.
pub fn drop_caches() {
    compiled::drop_caches();
    shell::recent::clear();
}

/// Without a pair of quotes or backticks around the whole of it.
pub fn unquoted(text: &str) -> &str {
    let quoted = pattern!(r#"\A["'`“‘]([^"'`“”‘’]*)["'`”’]\z"#).captures(text.trim());
    quoted.map_or(text.trim(), |found| found.extract::<1>().1[0])
}

pub fn times(count: impl TryInto<u64>) -> String {
    match count.try_into().unwrap_or(0) {
        1 => "once".into(),
        2 => "twice".into(),
        count => format!("{count} times"),
    }
}

pub fn digest(parts: &[&str]) -> [u8; 16] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    let whole = hasher.finalize();
    std::array::from_fn(|index| whole[index])
}

pub fn hex_digest(parts: &[&str]) -> String {
    format!("{:032x}", u128::from_be_bytes(digest(parts)))
}

/// An id such as `p-1a2b3c4d5e`, the same for the same parts.
pub fn short_id(prefix: char, parts: &[&str]) -> String {
    format!("{prefix}-{}", &hex_digest(parts)[..10])
}

/// To three decimals, as scores and shares are shown.
pub fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

pub fn tail(text: &str, chars: usize) -> &str {
    text.char_indices().rev().take(chars).last().map_or("", |(start, _)| &text[start..])
}

/// At most `chars` characters and a mark, taken from both ends.
pub fn head_and_tail(text: &str, chars: usize) -> Cow<'_, str> {
    if head(text, chars).len() == text.len() {
        return text.into();
    }
    format!("{} […] {}", head(text, chars / 2), tail(text, chars - chars / 2)).into()
}

/// Whether `head_and_tail` has taken something out of it.
pub fn is_cut(text: &str) -> bool {
    text.contains(" […] ")
}

/// One printable line of at most `chars` characters and a mark.
pub fn one_line(text: &str, chars: usize) -> String {
    let line = unwrapped(text);
    let kept = head(&line, chars);
    format!("{}{}", printable(kept), if kept.len() < line.len() { "…" } else { "" })
}

/// Spells out whatever could steer a terminal or hide from a reader.
pub fn printable(text: &str) -> Cow<'_, str> {
    let (mut shown, mut end) = (String::new(), 0);
    for place in hidden::find(text) {
        shown.push_str(&text[end..place.start]);
        end = place.end;
        shown.extend(text[place].escape_unicode());
    }
    if end == 0 { text.into() } else { (shown + &text[end..]).into() }
}

/// An estimate that errs on the high side: 3.5 ASCII characters a token, and one for any other.
pub fn tokens(text: &str) -> usize {
    text.chars().map(|c| if c.is_ascii() { 2 } else { 7 }).sum::<usize>().div_ceil(7)
}

/// "1 signal", "2 signals".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The words in lower case, without punctuation, emphasis or spacing.
pub fn words_of(text: &str) -> Vec<String> {
    // macOS may store an accent apart from its letter.
    let text: String = text.nfc().collect();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Without the marks of bold type. Stars in code and in globs stay.
pub fn without_bold(text: &str) -> Cow<'_, str> {
    pattern!(r"(`[^`]*`|/\*\*|\*\*/|\*\*\.[a-z])|\*\*").replace_all(text, "$1")
}

/// With each run of white space as one space.
pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(head_and_tail("一二三四五六", 4), "一二 […] 五六");
        assert_eq!(head_and_tail("一二三四", 4), "一二三四");
        assert_eq!(tail("一二三", 9), "一二三");
    }

    #[test]
    fn escape_sequences_are_spelled_out() {
        assert_eq!(one_line("a\n\x1b[2Jb\u{202e}", 20), r"a \u{1b}[2Jb\u{202e}");
        assert_eq!(printable("ok ⚠\u{fe0f}\n"), "ok ⚠\u{fe0f}\n");
    }

    #[test]
    fn a_glob_is_not_bold() {
        let globs = "edit **/*.gen.ts, src/** or `a ** b`";
        assert_eq!(without_bold(&format!("**Never** {globs}")), format!("Never {globs}"));
    }

    #[test]
    fn accents_are_the_same_however_they_are_stored() {
        assert_eq!(words_of("cafe\u{301} noir"), ["caf\u{e9}", "noir"]);
    }
}
