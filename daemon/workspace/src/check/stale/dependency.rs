//! Finds mentions of libraries that were removed or had a major upgrade.

use std::collections::BTreeMap;
use std::ops::Range;

use evo_core::instructions::Role;
use evo_core::model::{Category, Severity};
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::code::Names;
use crate::git;
use crate::git::history::DependencyChange;
use crate::instructions::document::Document;

pub const GONE: Lint = Lint {
    name: "removed-dependency",
    category: Category::Stale,
    about: "A library that git shows was taken out of the manifest, and that no manifest has now.",
    find: gone,
};

pub const UPGRADED: Lint = Lint {
    name: "major-upgrade",
    category: Category::Stale,
    about: "A skill that teaches a library, and that was last changed before that library's major upgrade.",
    find: upgraded,
};

/// Packages whose names are everyday words of programming.
const ORDINARY: &str = "\
    debug open path request requests history log time glob config color colors async test url util events \
    buffer stream process base64 regex rand random http json yaml toml uuid semver serve build check diff \
    cache ini env table tar zip next which mock coverage black click rich format parse bytes crypto assert \
    typing markdown git docker npm pip";

fn latest<'s>(subject: &'s Subject) -> BTreeMap<&'s str, &'s DependencyChange> {
    subject.past.dependencies.iter().map(|change| (change.name.as_str(), change)).collect()
}

fn gone<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let manifests: Vec<String> =
        subject.tree.manifests.iter().map(|manifest| manifest.text.to_lowercase()).collect();
    let mut hits = Vec::new();
    for (name, change) in latest(subject).into_iter().filter(|(_, change)| change.to.is_none()) {
        let short = short_name(name);
        // Still named anywhere, as in a script or a successor's name, it may still be in use.
        if manifests.iter().any(|text| text.contains(&short)) || !subject.tree.find_ending(&short).is_empty()
        {
            continue;
        }
        for document in subject.documents {
            let places = mentions(document, name).filter(|it| {
                !(document.is_historical(it) || document.is_negated(it) || document.is_hypothetical(it))
            });
            let hit = |place| {
                document.hit(
                    place,
                    format!("{name} is no longer a dependency"),
                    format!("{} removed it", change.commit),
                )
            };
            hits.extend(places.take(3).map(|place| (short.clone(), hit(place))));
        }
    }
    // A word that the code still uses may mean something else.
    let names = Names::search(subject.tree, hits.iter().map(|(short, _)| short.as_str()));
    let rated = |(short, hit): (String, Hit<'a>)| {
        if names.of(&short).is_some() { hit.with_severity(Severity::Info) } else { hit }
    };
    hits.into_iter().map(rated).collect()
}

fn upgraded<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let upgrades: Vec<&DependencyChange> =
        latest(subject).into_values().filter(|change| change.to.is_some()).collect();
    let of_skill = |skill: &'a Document| {
        let description = skill.field("description").unwrap_or_default();
        let about = format!("{} {description}", skill.found_at).to_lowercase();
        let is_taught = |change: &&&DependencyChange| {
            let name = short_name(&change.name);
            about.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
                || mentions(skill, &change.name).count() >= 3
        };
        let change = upgrades.iter().filter(is_taught).max_by_key(|change| change.commit.seconds)?;
        let since = format!("{}^..HEAD", change.commit.hash);
        git::read(&subject.tree.root, &["rev-list", "-1", &since, "--", &skill.path])
            .filter(String::is_empty)?;
        // A skill that git does not know is newer than anything in it.
        git::read(&subject.tree.root, &["cat-file", "-e", &format!("HEAD:{}", skill.path)])?;
        let proof = format!(
            "{} took it from {} to {}, and the skill has not changed since",
            change.commit,
            change.from,
            change.to.as_ref()?
        );
        let place = mentions(skill, &change.name).next().unwrap_or_default();
        Some(
            skill
                .hit(place, format!("this skill may teach an older {}", change.name), proof)
                .with_severity(Severity::Info),
        )
    };
    subject.documents.iter().filter(|document| document.role == Role::Skill).filter_map(of_skill).collect()
}

/// A Go module goes by its last name.
fn short_name(name: &str) -> String {
    let mut parts = name.rsplit('/').filter(|part| !pattern!(r"\Av[0-9]+\z").is_match(part));
    if name.starts_with('@') { name } else { parts.next().unwrap_or(name) }.to_lowercase()
}

/// Where the name can only mean the library: alone in code, imported, with a capital, or after "use".
fn mentions<'d>(document: &'d Document, name: &str) -> impl Iterator<Item = Range<usize>> + use<'d> {
    let (short, lower) = (short_name(name), document.text.to_ascii_lowercase());
    let is_ordinary = short.len() < 3 || ORDINARY.split_whitespace().any(|word| word == short);
    let places: Vec<Range<usize>> =
        lower.match_indices(&short).map(|(start, found)| start..start + found.len()).collect();
    places.into_iter().filter(move |place| {
        let (before, after) = (&lower[..place.start], &lower[place.end..]);
        let is_part = |c: char| c.is_ascii_alphanumeric() || "_-/@".contains(c);
        let is_whole = !before.ends_with(|c| is_part(c) || c == '.') && !after.starts_with(is_part);
        let lead = evo_core::text::tail(before, 24);
        let is_imported = pattern!(r#"(?:from|import|require\() ?['"]\z"#).is_match(lead);
        let is_set_apart =
            document.outline.span_at(place.start).is_some_and(|span| span.start == place.start);
        let is_in_mid_sentence = pattern!(r"[\w,:] \**\z").is_match(lead);
        let has_capital = (document.text[place.clone()].starts_with(char::is_uppercase)
            && is_in_mid_sentence)
            || short.contains(['-', '@']);
        let is_used = pattern!(r"(?:uses?|using|with|via|through|用) ?\**\z").is_match(lead);
        let is_named_in_prose = document.outline.is_prose(place.start) && (has_capital || is_used);
        is_whole && (is_imported || (!is_ordinary && (is_set_apart || is_named_in_prose)))
    })
}
