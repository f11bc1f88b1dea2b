//! Finds skills that depart from the others' prefix or spelling.

use std::collections::BTreeMap;

use evo_core::model::Category;
use evo_core::text::pattern;

use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "naming",
    category: Category::Consistency,
    about: "Among skills that mostly share a prefix, one without it, or a term that they spell in two ways.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let skills: Vec<(&Document, &str)> =
        subject.documents.iter().filter_map(|it| Some((it, it.skill_name()?))).collect();
    let Some(prefix) = usual_prefix(&skills) else { return Vec::new() };
    let (family, strays): (Vec<_>, Vec<_>) = skills.iter().partition(|(_, name)| name.starts_with(prefix));
    let unprefixed = strays.into_iter().map(|(skill, name): (&Document, &str)| {
        skill.hit_whole(
            format!("{name} lacks the prefix {prefix}"),
            format!("{} of {} skills have it", family.len(), skills.len()),
        )
    });
    unprefixed.chain(spellings(family.iter().map(|(skill, _)| *skill))).collect()
}

/// The first word and hyphen of at least three names, and of three quarters of all.
fn usual_prefix<'a>(skills: &[(&Document, &'a str)]) -> Option<&'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for (_, name) in skills {
        if let Some(hyphen) = name.find('-') {
            *counts.entry(&name[..=hyphen]).or_default() += 1;
        }
    }
    let (prefix, _) = counts.into_iter().find(|(_, count)| *count >= 3 && 4 * count >= 3 * skills.len())?;
    Some(prefix)
}

/// "sub-agent" where "subagent" is used three times as often.
fn spellings<'a>(skills: impl Iterator<Item = &'a Document>) -> Vec<Hit<'a>> {
    let mut uses = BTreeMap::<String, Vec<(&Document, regex::Match)>>::new();
    for skill in skills {
        for word in pattern!(r"[A-Za-z]+(?:-[A-Za-z]+)*")
            .find_iter(&skill.text)
            .filter(|word| skill.outline.is_prose(word.start()))
        {
            uses.entry(word.as_str().to_lowercase()).or_default().push((skill, word));
        }
    }
    let mut hits = Vec::new();
    for (hyphenated, joined) in uses
        .keys()
        .filter(|word| word.contains('-'))
        .filter_map(|word| Some((word, uses.get_key_value(&word.replace('-', ""))?.0)))
    {
        let (rare, usual) = if uses[hyphenated].len() < uses[joined].len() {
            (hyphenated, joined)
        } else {
            (joined, hyphenated)
        };
        let (skill, word) = uses[rare][0];
        let proof = format!("\"{usual}\" is used {} times", uses[usual].len());
        hits.extend(
            (uses[usual].len() >= 3 * uses[rare].len())
                .then(|| skill.hit(word.range(), "this term is spelled differently elsewhere", proof)),
        );
    }
    hits
}
