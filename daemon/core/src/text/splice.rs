//! Surgical edits of a text, which leave every other byte as it was.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::frontmatter::Frontmatter;
use crate::model::{Edit, Splice};

/// The line end that most of the text uses.
pub fn line_end(text: &str) -> &'static str {
    if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}

pub fn with_line_end(text: &str, end: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', end)
}

/// Replaces the one place where `old` stands. Line ends need not match, and follow the file's.
pub fn replace(text: &str, old: &str, new: &str) -> Result<String> {
    let (plain, old, new) = (with_line_end(text, "\n"), with_line_end(old, "\n"), with_line_end(new, "\n"));
    ensure!(!old.is_empty(), "`old` is empty; give the passage to replace, or the line to add after");
    let Some(start) = plain.find(&old) else {
        bail!("the passage in `old` is not in the file as it is now; read the file and propose again");
    };
    ensure!(plain.rfind(&old) == Some(start), "`old` matches more than once; include more of the passage");
    // Only the part that differs is written, so that a file of mixed line ends keeps them.
    let shared: usize =
        old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
    let place = original_offset(text, start + shared)..original_offset(text, start + old.len());
    Ok(spliced(text, place, &with_line_end(&new[shared..], line_end(text))))
}

/// Where an offset of the text without its carriage returns falls in the text itself.
fn original_offset(text: &str, plain_offset: usize) -> usize {
    text.match_indices("\r\n").fold(plain_offset, |offset, (at, _)| offset + usize::from(at < offset))
}

pub fn spliced(text: &str, place: Range<usize>, new: &str) -> String {
    [&text[..place.start], new, &text[place.end..]].concat()
}

pub fn version(text: &str) -> Option<&str> {
    Some(&text[Frontmatter::of(text)?.version()?])
}

pub fn with_version(text: &str, version: &str) -> Option<String> {
    Some(spliced(text, Frontmatter::of(text)?.version()?, version))
}

pub fn with_next_patch(text: &str) -> Option<String> {
    let (release, patch) = version(text)?.rsplit_once('.')?;
    with_version(text, &format!("{release}.{}", patch.parse::<u64>().ok()?.checked_add(1)?))
}

/// Carries `splice` out in `text`, and returns it as an edit with just enough around it to be found again.
pub fn as_edit(path: &str, text: &mut String, splice: &Splice) -> Edit {
    let Range { start, end } = unique_passage(text, splice.place.clone());
    let old = text[start..end].to_owned();
    text.replace_range(splice.place.clone(), &splice.text);
    Edit::Replace {
        path: path.into(),
        old,
        new: text[start..end + splice.text.len() - splice.place.len()].into(),
    }
}

/// `place` with the fewest words on both sides that make it occur only once.
fn unique_passage(text: &str, place: Range<usize>) -> Range<usize> {
    let is_unique = |place: &Range<usize>| {
        let passage = &text[place.clone()];
        !passage.trim().is_empty() && text.find(passage) == text.rfind(passage)
    };
    let mut wider = std::iter::successors(Some(place), |place| widened(text, place));
    // Each test reads the whole text. What holds a unique passage is unique too, so double and then bisect.
    let mut passages = Vec::from_iter(wider.next());
    while !passages.last().is_some_and(is_unique) {
        let tried = passages.len();
        passages.extend(wider.by_ref().take(tried));
        if passages.len() == tried {
            return 0..text.len();
        }
    }
    let narrowest = passages[..passages.len() - 1].partition_point(|place| !is_unique(place));
    passages.swap_remove(narrowest)
}

/// By a whole word on each side, so that no line end is cut in two. `None` once it is the whole text.
fn widened(text: &str, place: &Range<usize>) -> Option<Range<usize>> {
    let is_in_word = |c: char| !c.is_whitespace();
    let before = text[..place.start].trim_end().trim_end_matches(is_in_word);
    let after = text[place.end..].trim_start().trim_start_matches(is_in_word);
    (place.len() < text.len()).then(|| before.len()..text.len() - after.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_stay() {
        let edited = replace("a\r\nb\r\nc\nd\r\n", "b\nc\nd", "b\nc\nd\ne").unwrap();
        assert_eq!(edited, "a\r\nb\r\nc\nd\r\ne\r\n");
        assert_eq!(replace("a\r\nb\r\n", "\nb", "").unwrap(), "a\r\n");
    }

    #[test]
    fn a_passage_is_no_wider_than_it_takes_to_be_unique() {
        let text = format!("a{} b", " x".repeat(20));
        assert_eq!(unique_passage(&text, 0..1), 0..1);
        assert_eq!(&text[unique_passage(&text, 10..11)], "a x x x x x x x x x x");
        assert_eq!(unique_passage("  ", 1..1), 0..2);
    }

    #[test]
    fn overlapping_matches_are_ambiguous() {
        assert!(replace("aaa", "aa", "b").unwrap_err().to_string().contains("more than once"));
    }

    #[test]
    fn the_patch_version_counts_past_nine() {
        let bumped = with_next_patch("---\nversion: '1.2.9' # ours\n---\nversion: 3.0.0\n");
        assert_eq!(bumped.unwrap(), "---\nversion: '1.2.10' # ours\n---\nversion: 3.0.0\n");
    }
}
