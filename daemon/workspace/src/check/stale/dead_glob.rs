//! Finds globs that have lost all of their files.

use std::ops::Range;

use evo_core::instructions::Role;
use evo_core::model::{Category, Severity};

use super::dead_path::certainty;
use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::instructions::frontmatter;
use crate::tree::glob;

pub const LINT: Lint = Lint {
    name: "dead-glob",
    category: Category::Stale,
    about: "A glob, in the text or in a rule's `paths`, that fitted files which git shows have gone, and that fits none now.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let of_document = |document: &'a Document| {
        globs(subject, document).into_iter().filter_map(move |it| judge(subject, document, it))
    };
    subject.documents.iter().flat_map(of_document).collect()
}

fn globs(subject: &Subject, document: &Document) -> Vec<Range<usize>> {
    let keys = frontmatter::as_read(&document.text).filter(|_| document.role == Role::Rule);
    let paths = keys.map(|it| it.list("paths")).unwrap_or_default();
    let in_head =
        paths.iter().filter_map(|path| document.text.find(path).map(|start| start..start + path.len()));
    let is_glob = |place: &Range<usize>| {
        let written = &document.text[place.clone()];
        // A folder that is gone is a dead path.
        let folder = written.split('*').next().and_then(|it| it.rsplit_once('/')).map_or("", |it| it.0);
        written.contains('*')
            && written.contains(['.', '/'])
            && !written.contains(' ')
            && subject.tree.has(folder)
    };
    in_head.chain(document.outline.spans.iter().cloned()).filter(is_glob).collect()
}

fn judge<'a>(subject: &Subject, document: &'a Document, place: Range<usize>) -> Option<Hit<'a>> {
    let Subject { tree, past, .. } = subject;
    let written = &document.text[place.clone()];
    let matcher = glob(written)?;
    if tree.files.iter().any(|it| matcher.is_match(it)) {
        return None;
    }
    let departed =
        past.departures.iter().filter(|(path, _)| matcher.is_match(path) && !tree.cannot_see(path));
    let (last, departure) = departed.max_by_key(|(_, it)| it.commit)?;
    let severity = if document.is_negated(&place) {
        Severity::Info
    } else {
        certainty(subject, document, &place, last)?
    };
    let fate =
        departure.to.as_ref().map_or(format!("removed {last}"), |new| format!("moved {last} to {new}"));
    let hit = document.hit(
        place,
        format!("`{written}` fits no file any more"),
        format!("{} {fate}", past.commits[departure.commit]),
    );
    Some(hit.with_severity(severity.max(Severity::Warning)))
}
