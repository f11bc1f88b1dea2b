//! What a checkout's code holds: where names occur, and whether a quotation is real.

use std::collections::HashMap;
use std::fs;

use aho_corasick::AhoCorasick;
use anyhow::{Context, Result, ensure};
use evo_core::instructions::role_of;
use evo_core::privacy::credentials::is_secrets_file;
use evo_core::text::{one_line, pattern};

use crate::links::read_own;
use crate::manifest::LOCKFILES;
use crate::tree::Tree;

const FILE_BYTES: u64 = 1 << 20;
/// With more code than this, a name that was not found may still be there.
const SEARCHED_BYTES: u64 = 256 << 20;
const PLACES_KEPT: usize = 4;

#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub line: usize,
    is_definition: bool,
    is_test: bool,
}

#[derive(Default)]
pub struct Occurrences {
    /// Of a few files, the likeliest definition first.
    pub places: Vec<Place>,
    pub files: usize,
}

pub struct Names {
    found: HashMap<String, Occurrences>,
    is_complete: bool,
}

/// Documents go stale too, so they prove nothing.
pub fn is_code(path: &str) -> bool {
    let is_other = pattern!(
        r"(?i)\.(?:mdx?|mdc|rst|adoc|jsonl|svg|png|jpe?g|gif|webp|ico|pdf|woff2?|mp4|zip|gz|map|min\.js)\z"
    );
    !is_other.is_match(path)
        && !is_secrets_file(path)
        && !LOCKFILES.iter().any(|(name, _)| path.ends_with(name))
}

/// A flag is often declared only as a field or a word in quotes.
fn spellings(name: &str) -> Vec<String> {
    let Some(flag) = name.strip_prefix("--") else { return vec![name.into()] };
    let camel = pattern!("-([a-z])").replace_all(flag, |found: &regex::Captures| found[1].to_uppercase());
    let mut all = vec![flag.into(), flag.replace('-', "_"), camel.into_owned()];
    all.dedup();
    all
}

impl Names {
    pub fn search<'n>(tree: &Tree, names: impl IntoIterator<Item = &'n str>) -> Self {
        let mut found: HashMap<String, Occurrences> =
            names.into_iter().map(|it| (it.into(), Occurrences::default())).collect();
        let sought: Vec<(String, String)> = found
            .keys()
            .flat_map(|name| spellings(name).into_iter().map(move |it| (name.clone(), it)))
            .collect();
        let searcher = AhoCorasick::new(sought.iter().map(|(_, spelling)| spelling));
        let Some(searcher) = searcher.ok().filter(|_| !sought.is_empty()) else {
            return Self { found, is_complete: false };
        };
        let mut searched = 0;
        for file in tree.files.iter().filter(|it| is_code(it)) {
            let Ok(about) = tree.root.join(file).symlink_metadata() else { continue };
            if !about.is_file() || about.len() > FILE_BYTES {
                continue;
            }
            searched += about.len();
            if searched > SEARCHED_BYTES {
                break;
            }
            let bytes = fs::read(tree.root.join(file)).unwrap_or_default();
            for (name, (start, is_definition)) in best_matches(&searcher, &bytes, &sought) {
                found.entry(name.into()).or_default().add(file, &bytes[..start], is_definition);
            }
        }
        Self { found, is_complete: searched <= SEARCHED_BYTES && tree.is_whole() }
    }

    pub fn of(&self, name: &str) -> Option<&Occurrences> {
        self.found.get(name).filter(|it| it.files > 0)
    }

    pub fn is_nowhere(&self, name: &str) -> bool {
        self.is_complete && self.of(name).is_none()
    }
}

/// For each name in a file: where it is defined there, or else first stands.
fn best_matches<'s>(
    searcher: &AhoCorasick,
    bytes: &[u8],
    sought: &'s [(String, String)],
) -> HashMap<&'s str, (usize, bool)> {
    const DEFINING: [&str; 14] = [
        "fn",
        "def",
        "func",
        "function",
        "class",
        "struct",
        "enum",
        "type",
        "interface",
        "const",
        "let",
        "var",
        "module",
        "trait",
    ];
    let mut best = HashMap::new();
    for found in searcher.find_overlapping_iter(bytes) {
        let (before, after) = (&bytes[..found.start()], &bytes[found.end()..]);
        if is_in_a_word(before.last()) || is_in_a_word(after.first()) {
            continue;
        }
        let is_definition = before
            .strip_suffix(b" ")
            .is_some_and(|it| DEFINING.iter().any(|word| it.ends_with(word.as_bytes())));
        let known = best.entry(sought[found.pattern()].0.as_str()).or_insert((found.start(), is_definition));
        if is_definition && !known.1 {
            *known = (found.start(), true);
        }
    }
    best
}

fn is_in_a_word(byte: Option<&u8>) -> bool {
    byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_')
}

pub fn holds_name(text: &str, name: &str) -> bool {
    let is_whole = |(start, found): (usize, &str)| {
        !is_in_a_word(text.as_bytes()[..start].last())
            && !is_in_a_word(text.as_bytes().get(start + found.len()))
    };
    spellings(name).iter().any(|it| text.match_indices(it.as_str()).any(is_whole))
}

impl Occurrences {
    fn add(&mut self, file: &str, before: &[u8], is_definition: bool) {
        self.files += 1;
        if self.places.len() < PLACES_KEPT || is_definition {
            let line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
            let is_test = pattern!(r"(?i)test|spec|fixture").is_match(file);
            self.places.push(Place { file: file.into(), line, is_definition, is_test });
            self.places.sort_by_key(|it| (it.is_test, !it.is_definition));
            self.places.truncate(PLACES_KEPT);
        }
    }
}

/// The line on which the words begin in one of the project's files. Blank space does not count.
pub fn confirm_quote(root: &std::path::Path, file: &str, quote: &str) -> Result<usize> {
    let name = one_line(file, 200);
    ensure!(role_of(file).is_none(), "{name} is an instruction file, and so no proof");
    let text = read_own(root, file).with_context(|| format!("{name} is no text file of this project"))?;
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    ensure!(bare(quote).len() >= 3, "the quotation is too short");
    let start = bare(&text)
        .find(&bare(quote))
        .with_context(|| format!("{name} does not hold that quotation; copy it exactly"))?;
    let ends = text.lines().scan(0, |end, line| {
        *end += bare(line).len();
        Some(*end)
    });
    Ok(ends.take_while(|end| *end <= start).count() + 1)
}
