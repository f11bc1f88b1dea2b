//! The words by which two texts are found to be about the same thing.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

pub type Terms = BTreeSet<String>;

/// Words of grammar and of correcting, which say nothing about the subject.
const STOP_WORDS: &str = "a about actually again all also always am an and any are as at be because been \
    before but by can could did didn do does doesn don dont ever every for from going had has have here how i if \
    in instead into is isn it its just let like ll m make me more must my need never no nope not now of ok okay on \
    one only or our please prefer project rather re remember repo s said should so stop sure t than that the their \
    them then there these they this those time to told too up us use used uses using ve want was we were what when \
    where which why will with would wrong yes you your";
const CJK_STOP_CHARACTERS: &str = "的了吗嗎呢吧啊是不别別要用我你们們这這那个個请請都就也在把里裡";

pub fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

pub fn terms(text: &str) -> Terms {
    terms_in_order(text).into_iter().collect()
}

/// Stemmed words, and pairs of characters in scripts that have no spaces.
pub fn terms_in_order(text: &str) -> Vec<String> {
    let lower = text.to_lowercase();
    let characters: Vec<char> = lower.chars().collect();
    let class = |c: &char| {
        let is_stop = is_cjk(*c) && CJK_STOP_CHARACTERS.contains(*c);
        (c.is_alphanumeric() && !is_stop).then(|| is_cjk(*c))
    };
    let mut found = Vec::new();
    for run in characters.chunk_by(|a, b| class(a) == class(b)) {
        match class(&run[0]) {
            Some(true) => found.extend(run.windows(2).map(String::from_iter)),
            Some(false) => {
                let word = String::from_iter(run);
                if !is_stop_word(&word) {
                    found.push(stem(&word).to_owned());
                }
            }
            None => {}
        }
    }
    found
}

pub fn is_stop_word(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    ALL.contains(word)
}

fn stem(word: &str) -> &str {
    let without = |suffix| word.strip_suffix(suffix).filter(|stem: &&str| stem.len() >= 3);
    let stem = ["ing", "ed", "es", "s", "e"].into_iter().find_map(without).unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// The cosine of two sets, from 0 to 1.
pub fn likeness(a: &Terms, b: &Terms) -> f64 {
    let shared = a.intersection(b).count() as f64;
    shared / ((a.len() * b.len()).max(1) as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_are_one_term() {
        assert_eq!(terms("committing the files"), terms("Commit a file, please"));
        assert_eq!(terms("installs"), terms("installed"));
    }

    #[test]
    fn chinese_is_cut_into_pairs_beside_latin_words() {
        assert_eq!(terms_in_order("不要用npm安装依赖"), ["npm", "安装", "装依", "依赖"]);
    }
}
