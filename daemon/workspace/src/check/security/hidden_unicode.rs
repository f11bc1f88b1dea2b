//! Finds characters that a reader cannot see.

use evo_core::model::{Category, Severity, Splice};
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "hidden-unicode",
    category: Category::Security,
    about: "Characters that a reader cannot see and the model can: zero-width ones, direction overrides and tags.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    // Joiners belong in emoji and in some scripts, and tags in a few flags; between Latin letters they hide something.
    let hidden = pattern!(
        r"\x{1F3F4}[\x{E0061}-\x{E007A}]{5}\x{E007F}|([\x{200B}\x{2060}-\x{2064}\x{FEFF}\x{202A}-\x{202E}\x{2066}-\x{2069}\x{E0000}-\x{E007F}]+)|[ -~]([\x{200C}\x{200D}]+)"
    );
    let of_document = |document: &'a Document| {
        let runs = hidden.captures_iter(&document.text).filter_map(|found| found.get(1).or(found.get(2)));
        // A zero-width space before a fence is the usual way to show one inside another.
        runs.filter(|run| !(run.len() == 3 && document.text[run.end()..].starts_with("``"))).map(|run| {
            let proof = format!(
                "{} of them, from {}",
                run.as_str().chars().count(),
                evo_core::text::head(run.as_str(), 1).escape_unicode()
            );
            let splice = Some(Splice { place: run.range(), text: String::new() });
            Hit {
                splice,
                ..document.hit(run.range(), "invisible characters", proof).with_severity(Severity::Error)
            }
        })
    };
    subject.documents.iter().flat_map(of_document).collect()
}
