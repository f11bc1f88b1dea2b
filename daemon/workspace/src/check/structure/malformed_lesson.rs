//! Finds lessons that cannot be parsed.

use evo_core::lessons::file;
use evo_core::model::{Category, Severity};

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "malformed-lesson",
    category: Category::Structure,
    about: "A lesson that cannot be read, or whose check could never fit. The others are not affected.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let judge = |document: &'a Document| {
        let malformed = file::parse_strictly(
            file::id_at(&document.found_at).filter(|_| document.problem.is_none())?,
            &document.text,
        )
        .err()?;
        let place =
            document.lines().nth(malformed.line - 1).map_or(0..0, |(offset, _)| document.line_around(offset));
        Some(document.hit(place, "this lesson cannot work", malformed.reason).with_severity(Severity::Error))
    };
    subject.documents.iter().filter_map(judge).collect()
}
