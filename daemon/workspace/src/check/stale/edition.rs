//! Finds a Rust edition that no crate has.

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::pattern;

use super::version::is_a_claim;
use crate::check::{Hit, Lint, Subject};
use crate::manifest::Manifest;
use crate::tree::is_aside;

pub const LINT: Lint = Lint {
    name: "wrong-edition",
    category: Category::Stale,
    about: "A Rust edition that none of the project's crates has.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let crates = subject.tree.manifests.iter().filter(|it| it.kind == Manifest::Cargo && !is_aside(&it.path));
    let declaration = pattern!(r#"(?m)^edition *= *"([0-9]{4})""#);
    let declared: Vec<_> =
        crates.filter_map(|it| Some((&it.path, declaration.captures(&it.text)?.get(1)?.as_str()))).collect();
    let Some((path, right)) = declared.iter().min_by_key(|(path, _)| path.len()) else { return Vec::new() };
    let statement =
        pattern!(r#"(?i)rust \(?(20[12][0-9])|(20[12][0-9]) edition|edition[*`:= "]{1,5}(20[12][0-9])"#);
    let mut hits = Vec::new();
    for document in
        subject.documents.iter().filter(|it| !matches!(it.role, Role::SkillSupport | Role::Knowledge))
    {
        for year in
            statement.captures_iter(&document.text).filter_map(|found| found.iter().skip(1).flatten().next())
        {
            if declared.iter().all(|(_, edition)| *edition != year.as_str())
                && is_a_claim(document, &year.range())
            {
                let hit = document.hit(
                    year.range(),
                    format!("the edition is not {}", year.as_str()),
                    format!("{path} has {right}"),
                );
                hits.push(hit.replaced_by(Some((*right).into())));
            }
        }
    }
    hits
}
