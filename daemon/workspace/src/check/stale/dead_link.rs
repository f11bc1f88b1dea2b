use evo_core::model::Category;
use evo_core::text::path::{folder_of, name_of};
use evo_core::text::pattern;

use super::dead_path::{is_excused, readings};
use super::mentions::{self, Mention, Setting};
use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;

pub const LINT: Lint = Lint {
    name: "dead-link",
    category: Category::Stale,
    about: "A link, an import, a script that is run or an entry of a diagram that leads nowhere, and that git has no record of. Such words leave no doubt about what they mean.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let of_document = |document: &'a Document| {
        let mentions = mentions::all(document, subject.tree, subject.past);
        mentions.iter().filter_map(|mention| judge(subject, document, mention, &mentions)).collect::<Vec<_>>()
    };
    subject.documents.iter().flat_map(of_document).collect()
}

fn judge<'a>(
    subject: &Subject,
    document: &'a Document,
    mention: &Mention,
    all: &[Mention],
) -> Option<Hit<'a>> {
    let Subject { tree, past, .. } = subject;
    let written = &document.text[mention.place.clone()];
    let what = match mention.setting {
        Setting::Link if name_of(&mention.path).contains('.') && !written.starts_with('/') => "the link",
        Setting::Shell if past.is_whole && is_run(document, mention) => "the script",
        Setting::Diagram if past.is_whole && is_mostly_true(subject, document, mention, all) => "the entry",
        _ => return None,
    };
    let readings = readings(document, mention);
    let made_up = pattern!(
        r"(?i)(?:\A|[/_.-])(?:foo|bar|baz|example|sample|my|your|some|xxx|nnnn|yyyy|name|file|path|url|link|image|screenshot|slug|topic)(?:\z|[/_.-])"
    );
    let is_accounted_for =
        |(_, path): &(&str, String)| tree.has(path) || !past.below(path).is_empty() || tree.ignores(path);
    if mention.rest.len() > 1
        || readings.iter().any(is_accounted_for)
        || made_up.is_match(name_of(&mention.path))
        || is_excused(document, mention)
        || document.is_hypothetical(&mention.place)
    {
        return None;
    }
    let (_, path) = readings.iter().find(|(_, path)| {
        tree.has(folder_of(path)) || document.skill_name().is_some() && mention.setting == Setting::Link
    })?;
    let namesakes = tree.ending_with(name_of(path));
    if mention.setting == Setting::Shell && !namesakes.is_empty() {
        return None;
    }
    let mut hit = document.hit(
        mention.place.clone(),
        format!("{what} `{written}` leads nowhere"),
        format!("there is no {path}, and git ignores no such path"),
    );
    hit.fix = namesakes.first().filter(|_| namesakes.len() == 1).map(|only| only.to_string());
    Some(hit)
}

/// A script in one of the project's folders, as the first word of a command, and not one that the document writes first.
fn is_run(document: &Document, mention: &Mention) -> bool {
    let written = &document.text[mention.place.clone()];
    let script = pattern!(r"\A\./[^/]+/.*\.(?:sh|py|js|mjs|ts|rb)\z");
    let block = || {
        document.outline.block_at(mention.place.start).map_or("", |block| &document.text[block.place.clone()])
    };
    script.is_match(written)
        && document.sentence(&mention.place).0.trim_matches([' ', '$']).is_empty()
        && !block().contains("cd ")
        && !document.text.lines().any(|line| {
            line.contains(&mention.path) && pattern!(r"(?i)creat|chmod|>|save|write").is_match(line)
        })
}

/// Where nearly all of a diagram is real, the rest is meant to be, unless its own line says otherwise.
fn is_mostly_true(subject: &Subject, document: &Document, mention: &Mention, all: &[Mention]) -> bool {
    if subject.tree.has(&mention.path) {
        return false;
    }
    let block =
        document.outline.block_at(mention.place.start).map(|block| block.place.clone()).unwrap_or_default();
    let entries: Vec<&Mention> =
        all.iter().filter(|it| it.setting == Setting::Diagram && block.contains(&it.place.start)).collect();
    let real = entries.iter().filter(|it| subject.tree.has(&it.path)).count();
    let hedged =
        pattern!(r"optional|generated|planned|future|ignored|created|if |new|output|local|runtime|built");
    real >= 5 && 5 * real >= 4 * entries.len() && !hedged.is_match(&document.sentence(&mention.place).1)
}
