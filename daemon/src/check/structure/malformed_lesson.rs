use crate::check::document::Document;
use crate::check::{Hit, Rule, Subject};
use crate::lessons::file;
use crate::model::{Category, Severity};

pub const RULE: Rule = Rule {
    name: "malformed-lesson",
    category: Category::Structure,
    about: "A lesson that cannot be read, and so is neither delivered nor enforced. The others are not affected.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let judge = |document: &'a Document| {
        let malformed = file::parse(
            file::id_at(&document.found_at).filter(|_| document.problem.is_none())?,
            &document.text,
        )
        .err()?;
        let place =
            document.lines().nth(malformed.line - 1).map_or(0..0, |(offset, _)| document.line_around(offset));
        Some(
            document.hit(place, "this lesson is not in use", malformed.reason).with_severity(Severity::Error),
        )
    };
    subject.documents.iter().filter_map(judge).collect()
}
