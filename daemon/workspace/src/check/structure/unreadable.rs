//! Finds instruction files that cannot be read as text.

use evo_core::model::{Category, Severity};

use crate::check::{Hit, Lint, Subject};

pub const LINT: Lint = Lint {
    name: "unreadable",
    category: Category::Structure,
    about: "A file that cannot be read as text, so that neither the client nor these rules see what it says.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let hits = subject.documents.iter().filter_map(|document| {
        Some(document.hit_whole("this file cannot be read", document.problem.as_ref()?))
    });
    hits.map(|hit| hit.with_severity(Severity::Error)).collect()
}

pub const HISTORY: Lint = Lint {
    name: "unreadable-history",
    category: Category::Structure,
    about: "Git is missing or refuses the repository, so most of what is stale cannot be found.",
    find: |subject| {
        let remedy =
            "install git, or run `git status` here to see why; in CI it often wants `safe.directory`";
        let first = subject.documents.first().filter(|_| subject.past.is_refused);
        Vec::from_iter(first.map(|it| {
            it.hit_whole("git does not read this repository", remedy).with_severity(Severity::Error)
        }))
    },
};
