//! What the source says about itself: that it is generated, and what must stay true.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use evo_core::text::path::folder_of;
use evo_core::text::{counted, head, one_line, pattern};

use crate::code::is_code;
use crate::tree::{Tree, is_aside};

const FILES_READ: usize = 8_000;
const BANNER_CHARS: usize = 400;
const LINES_A_FILE: usize = 2;

pub struct Statements {
    pub generated: Vec<String>,
    pub comments: Vec<String>,
    pub tests: Vec<String>,
}

pub fn read(tree: &Tree) -> Statements {
    let banner =
        pattern!(r"(?im)^\W*.{0,60}(?:(?:auto-?|@|code |is |was )generated|do not (?:edit|modify)).*");
    let comment = pattern!(
        r"(?m)(?://|#|^\s*\*|--) .*(?:MUST|NEVER|IMPORTANT|DO NOT|in sync|[Mm]ust (?:match|stay|never|always|not|be (?:kept|called|updated))|[Aa]lso (?:update|add)|[Nn]ever |[Ii]ntentional|[Dd]eliberate).*"
    );
    let test = pattern!(
        r#"(?m)(?:def |fn |func |(?:it|test)\(? ?["'])([^"'(\n]*(?:never|Never|always|Always|in.sync|InSync|every.|Every[A-Z])[^"'(\n]*)"#
    );
    let (mut generated, mut comments, mut tests) =
        (BTreeMap::<&str, (usize, &String, String)>::new(), Vec::new(), Vec::new());
    for path in
        tree.files.iter().filter(|it| !is_aside(it) && (is_code(it) || it.ends_with(".md"))).take(FILES_READ)
    {
        let Some(text) = tree.text(path) else { continue };
        let place = |start: usize| format!("{path}:{}", text[..start].matches('\n').count() + 1);
        if let Some(found) = banner.find(head(&text, BANNER_CHARS)) {
            generated.entry(folder_of(path)).or_insert((0, path, one_line(found.as_str(), 120))).0 += 1;
        } else if pattern!(r"(?i)test|spec").is_match(path) {
            tests.extend(test.captures(&text).map(|found| format!("{path}: {}", one_line(&found[1], 100))));
        } else if is_code(path) {
            let found = comment.find_iter(&text).take(LINES_A_FILE);
            comments.extend(found.map(|it| {
                (weight(it.as_str()), format!("{}: {}", place(it.start()), one_line(it.as_str(), 140)))
            }));
        }
    }
    comments.sort_by_key(|(weight, _)| Reverse(*weight));
    tests.truncate(6);
    let describe = |(count, path, banner): (usize, &String, String)| match count {
        1 => format!("{path}: {banner}"),
        _ => format!("{path} and {} beside it: {banner}", counted(count - 1, "file")),
    };
    Statements {
        generated: generated.into_values().take(8).map(describe).collect(),
        comments: comments.into_iter().take(14).map(|(_, line)| line).collect(),
        tests,
    }
}

/// What binds one file to another is the hardest to guess.
fn weight(comment: &str) -> usize {
    let signs = [
        pattern!(r"in sync|[Aa]lso (?:update|add)|must match"),
        pattern!(r"\w\.[a-z]{2,4}(?-u:\b)"),
        pattern!(r"MUST|NEVER|IMPORTANT|DO NOT|[Mm]ust"),
    ];
    signs.iter().zip([3, 1, 2]).filter(|(sign, _)| sign.is_match(comment)).map(|(_, weight)| weight).sum()
}
