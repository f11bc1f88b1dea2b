//! Finds `python -m` of a module that git shows was moved or removed.

use evo_core::model::{Category, Severity};
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "dead-module",
    category: Category::Stale,
    about: "`python -m` with a module of the project's own that git shows was moved or removed.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let run = pattern!(r"(?-u:\b)python[0-9.]* +(?:-[a-zA-Z] +)*-m +([A-Za-z_]\w*(?:\.\w+)*)");
    let of_document = |document: &'a Document| {
        run.captures_iter(&document.text).filter_map(move |found| judge(subject, document, found.get(1)?))
    };
    subject.documents.iter().flat_map(of_document).collect()
}

fn judge<'a>(
    Subject { tree, past, .. }: &Subject,
    document: &'a Document,
    module: regex::Match,
) -> Option<Hit<'a>> {
    let stem = module.as_str().replace('.', "/");
    let files = [format!("{stem}.py"), format!("{stem}/__main__.py")];
    let is_installed = tree.dependencies().any(|(_, it)| it.name.replace('-', "_") == module.as_str());
    if is_installed
        || files.iter().any(|file| !tree.find_ending(file).is_empty())
        || document.is_historical(&module.range())
    {
        return None;
    }
    let places = ["", "src/"]
        .into_iter()
        .flat_map(|root| files.iter().map(move |file| (root, format!("{root}{file}"))));
    let (root, old, departure) =
        places.into_iter().find_map(|(root, old)| Some((root, old.clone(), past.departures.get(&old)?)))?;
    let as_module = |path: &str| {
        Some(
            path.strip_prefix(root)?
                .trim_end_matches("/__main__.py")
                .trim_end_matches(".py")
                .replace('/', "."),
        )
    };
    let new = past.destination(&old, tree);
    let proof = format!(
        "{} {} {old}",
        past.commits[departure.commit],
        if new.is_some() { "moved" } else { "removed" }
    );
    let hit =
        document.hit(module.range(), format!("the module `{}` is no longer there", module.as_str()), proof);
    Some(hit.with_severity(Severity::Error).replaced_by(new.and_then(as_module)))
}
