//! Characters that a reader cannot see, as against those that a script or an emoji is written with.

use std::ops::Range;

use super::{head, pattern, tail};

/// The places of control and format characters, and of those that are drawn as nothing.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    // The flags of England, Scotland and Wales are spelled with tags, and many emoji end in a selector.
    let invisible = pattern!(concat!(
        r"\x{1F3F4}\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}",
        r"|([[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]--[\n\t\x{FE0F}]]+)",
    ));
    let runs = invisible.captures_iter(text).filter_map(|found| found.get(1)).map(|run| run.range());
    Vec::from_iter(runs.filter(|run| !is_part_of_writing(text, run))).into_iter()
}

/// A lone joiner or word break beside the letters that use one, or a mark of direction in right-to-left text.
fn is_part_of_writing(text: &str, run: &Range<usize>) -> bool {
    let around = |chars| [tail(&text[..run.start], chars), head(&text[run.end..], chars)].concat();
    let joins = pattern!(concat!(
        r"[\p{Arabic}\p{Syriac}\p{Hebrew}\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Gujarati}\p{Oriya}\p{Tamil}\p{Telugu}\p{Kannada}",
        r"\p{Malayalam}\p{Sinhala}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Mongolian}\p{Extended_Pictographic}]",
    ));
    match &text[run.clone()] {
        "\u{200B}" | "\u{200C}" | "\u{200D}" | "\u{2060}" | "\u{180E}" => joins.is_match(&around(2)),
        mark if pattern!(r"\A[\x{200E}\x{200F}\x{061C}\x{2066}-\x{2069}\x{202A}-\x{202C}]{1,2}\z")
            .is_match(mark) =>
        {
            pattern!(r"[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}]").is_match(&around(60))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scripts_own_joiners_are_not_hidden_text() {
        let count = |text| find(text).count();
        for written in [
            "می\u{200c}شود",
            "API\u{200c}ها",
            "क्\u{200d}ष",
            "👩\u{200d}💻",
            "❤\u{fe0f}\u{200d}🔥",
            "ภาษา\u{200b}ไทย",
            "שלום \u{2066}git\u{2069}",
        ] {
            assert_eq!(count(written), 0, "{written}");
        }
        for hiding in [
            "pass\u{200c}word",
            "می\u{200c}\u{200d}\u{200c}شود",
            "a\u{202e}b",
            "שלום\u{202e}",
            "a\u{2066}b",
            "hi\u{e0041}",
        ] {
            assert_eq!(count(hiding), 1, "{hiding}");
        }
    }
}
