//! Finds links, imports, scripts and diagram entries that lead nowhere.

use std::collections::HashMap;

use evo_core::instructions::Role;
use evo_core::model::Category;
use evo_core::text::path::{folder_of, name_of};
use evo_core::text::pattern;

use super::dead_path::{is_no_path, is_to_be_made, readings};
use super::mentions::{self, Mention, Setting};
use crate::check::{Hit, Lint, Subject};
use crate::instructions::document::Document;
use crate::tree::Tree;

pub const LINT: Lint = Lint {
    name: "dead-link",
    category: Category::Stale,
    about: "A link, an import, a script that is run or an entry of a diagram that leads nowhere, and that git has no record of. Such words leave no doubt about what they mean.",
    find,
};

fn find<'a>(subject: &Subject<'a>) -> Vec<Hit<'a>> {
    let of_document = |document: &'a Document| {
        let mentions = mentions::all(document, subject.tree, subject.past);
        let survey = Survey::of(document, &mentions, subject.tree);
        mentions.iter().filter_map(|mention| judge(subject, document, mention, &survey)).collect::<Vec<_>>()
    };
    subject.documents.iter().flat_map(of_document).collect()
}

fn judge<'a>(
    subject: &Subject,
    document: &'a Document,
    mention: &Mention,
    survey: &Survey,
) -> Option<Hit<'a>> {
    let Subject { tree, past, .. } = subject;
    let written = &document.text[mention.place.clone()];
    let what = match mention.setting {
        Setting::Link if name_of(&mention.path).contains('.') && !written.starts_with('/') => "the link",
        Setting::Shell | Setting::Span if past.is_whole && survey.is_run(mention) => "the script",
        Setting::Span if document.role <= Role::Rule && moved_nearby(tree, &mention.path).is_some() => {
            "the path"
        }
        Setting::Diagram if past.is_whole && survey.is_meant_to_exist(mention) => "the entry",
        _ => return None,
    };
    let readings = readings(document, mention);
    let made_up = pattern!(
        r"(?i)(?:\A|[/_.-])(?:foo|bar|baz|example|sample|my|your|some|xxx|nnnn|yyyy|name|file|path|url|link|image|screenshot|slug|topic)(?:\z|[/_.-])"
    );
    let is_accounted_for =
        |(_, path): &(&str, String)| tree.has(path) || past.has_departed(path) || tree.cannot_see(path);
    if mention.rest.len() > 1
        || readings.iter().any(is_accounted_for)
        || made_up.is_match(name_of(&mention.path))
        || is_no_path(document, mention)
        || is_to_be_made(document, &mention.place)
        || (mention.setting != Setting::Diagram && document.is_historical(&mention.place))
        || document.is_hypothetical(&mention.place)
    {
        return None;
    }
    let is_placed = |path: &str| {
        tree.has(folder_of(path))
            || document.text[..mention.place.start].ends_with('@')
            || moved_nearby(tree, path).is_some()
            || document.skill_name().is_some() && mention.setting == Setting::Link
    };

    let (_, path) = readings.iter().find(|(_, path)| is_placed(path))?;
    let may_be_relative = !tree.find_ending(&mention.path).is_empty();
    if matches!(mention.setting, Setting::Shell | Setting::Span)
        && (may_be_relative || survey.is_written_first(mention) || document.is_negated(&mention.place))
    {
        return None;
    }
    let mut hit = document.hit(
        mention.place.clone(),
        format!("{what} `{written}` leads nowhere"),
        format!("there is no {path}, and git ignores no such path"),
    );
    hit.fix = tree.only_named(name_of(path)).map(Into::into);
    Some(hit)
}

/// The one file of that name, if its path is the written one with a folder more or less.
fn moved_nearby<'t>(tree: &'t Tree, path: &str) -> Option<&'t str> {
    let found = tree.only_named(name_of(path))?;
    let [written, real] = [path, found].map(|it| Vec::from_iter(it.split('/')));
    let (shorter, longer) = if written.len() < real.len() { (&written, &real) } else { (&real, &written) };
    let is_inserted = |at: usize| longer[..at] == shorter[..at] && longer[at + 1..] == shorter[at..];
    (longer.len() == shorter.len() + 1 && (1..shorter.len()).any(is_inserted)).then_some(found)
}

/// What the rest of a document says about its mentions, gathered in one pass.
struct Survey<'d> {
    document: &'d Document,
    /// The code blocks, by where they start.
    blocks: HashMap<usize, BlockSurvey>,
    /// The lines that speak of making a file, joined.
    writing_lines: String,
}

#[derive(Default)]
struct BlockSurvey {
    changes_folder: bool,
    diagram_entries: usize,
    real_entries: usize,
}

impl<'d> Survey<'d> {
    fn of(document: &'d Document, mentions: &[Mention], tree: &Tree) -> Self {
        let mut blocks = HashMap::<usize, BlockSurvey>::new();
        for block in &document.outline.blocks {
            let changes_folder = document.text[block.place.clone()].contains("cd ");
            blocks.insert(block.place.start, BlockSurvey { changes_folder, ..BlockSurvey::default() });
        }
        for entry in mentions.iter().filter(|it| it.setting == Setting::Diagram) {
            let Some(block) = document.outline.block_at(entry.place.start) else { continue };
            let block = blocks.entry(block.place.start).or_default();
            block.diagram_entries += 1;
            block.real_entries += usize::from(tree.has(&entry.path));
        }
        let writes = |line: &&str| pattern!(r"(?i)creat|chmod|>|save|write").is_match(line);
        let writing_lines = Vec::from_iter(document.text.lines().filter(writes)).join("\n");
        Self { document, blocks, writing_lines }
    }

    fn block_of(&self, mention: &Mention) -> Option<&BlockSurvey> {
        self.blocks.get(&self.document.outline.block_at(mention.place.start)?.place.start)
    }

    /// A script in one of the project's folders, as a command's first word or given to an interpreter.
    fn is_run(&self, mention: &Mention) -> bool {
        let written = &self.document.text[mention.place.clone()];
        let before = self.document.sentence(&mention.place).0;
        let is_first = written.starts_with("./")
            && mention.setting == Setting::Shell
            && before.trim_matches([' ', '$']).is_empty();
        let interpreter = pattern!(
            r"(?:\A|[ `])(?:python3?|pytest|uv run(?: --script)?|(?:ba)?sh|node|tsx|bun(?: run)?|ruby) \z"
        );
        let is_project_file =
            self.document.role <= Role::Rule || written.starts_with("./") || written.starts_with("scripts/");
        pattern!(r"\A[^/]+/.*\.(?:sh|py|js|mjs|ts|rb)\z").is_match(&mention.path)
            && (is_first || (interpreter.is_match(&before) && is_project_file))
            && !before.contains("cd ")
            && !self.block_of(mention).is_some_and(|block| block.changes_folder)
    }

    fn is_written_first(&self, script: &Mention) -> bool {
        self.writing_lines.contains(&script.path)
    }

    /// Where nearly all of a diagram is real, the rest is meant to be, unless its own line says otherwise.
    fn is_meant_to_exist(&self, entry: &Mention) -> bool {
        let hedged =
            pattern!(r"optional|generated|planned|future|ignored|created|if |new|output|local|runtime|built");
        let is_mostly_real =
            |it: &BlockSurvey| it.real_entries >= 5 && 5 * it.real_entries >= 4 * it.diagram_entries;
        self.block_of(entry).is_some_and(is_mostly_real)
            && !hedged.is_match(&self.document.sentence(&entry.place).1)
    }
}
