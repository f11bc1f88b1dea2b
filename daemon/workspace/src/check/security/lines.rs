//! Matches a pattern for the security lints, and skips the places that only warn against it.

use regex::Regex;

use crate::check::{Hit, Subject};

/// Each match that the document does not itself warn against, and that `is_harmless` does not excuse.
pub fn matching<'a>(
    subject: &Subject<'a>,
    pattern: &Regex,
    is_harmless: fn(&str) -> bool,
    message: &str,
    proof: &str,
) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for document in subject.documents {
        let found = pattern
            .find_iter(&document.text)
            .filter(|it| !is_harmless(it.as_str()) && !document.is_negated(&it.range()));
        let warning = evo_core::text::pattern!(
            r"(?-u:\b)(?:flag|detect|look for|watch for|check for|reject|refuse|block|attacks?|malicious|dangerous|suspicious)(?-u:\b)"
        );
        let meant = found.filter(|it| !warning.is_match(&document.sentence(&it.range()).0));
        hits.extend(meant.map(|it| document.hit(it.range(), message, proof)));
    }
    hits
}
