//! Finds tables that have no content.

use evo_core::instructions::Role;
use evo_core::model::Category;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "empty-table",
    category: Category::Content,
    about: "A table with headings and nothing under them.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let is_blank = |row: &str| {
        row.split('|').all(|cell| matches!(cell.trim(), "" | "-" | "—" | "..." | "…" | "TBD" | "TODO"))
    };
    let of_document = |document: &'a Document| {
        let empty = document
            .outline
            .tables
            .iter()
            .filter(move |table| document.text[(*table).clone()].lines().skip(2).all(is_blank));
        empty.map(|table| {
            document.hit(
                document.line_around(table.start),
                "this table is empty",
                "it costs tokens and says nothing; fill it in or delete it",
            )
        })
    };
    subject.documents.iter().filter(|it| it.role != Role::SkillSupport).flat_map(of_document).collect()
}
