//! Finds where the knowledge base's index and its notes disagree.

use evo_core::model::Category;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::knowledge;

pub const LINT: Lint = Lint {
    name: "stale-index",
    category: Category::Consistency,
    about: "A note of the knowledge base that its index does not list, or an entry whose note is gone. What is not listed is not found.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let Some(index) =
        subject.documents.iter().find(|it| it.found_at == knowledge::INDEX && it.problem.is_none())
    else {
        return Vec::new();
    };
    let notes: Vec<(&str, &str)> =
        subject.documents.iter().map(|it| (it.found_at.as_str(), it.text.as_str())).collect();
    let hit = |(note, splice): (String, evo_core::model::Splice)| {
        let message = if splice.text.is_empty() {
            format!("the index lists {note}, which is gone")
        } else {
            format!("the index does not list {note}")
        };
        Hit { splice: Some(splice), ..index.hit_whole(message, "notes are found through the index") }
    };
    knowledge::corrections(&index.text, &notes).into_iter().map(hit).collect()
}
