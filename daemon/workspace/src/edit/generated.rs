//! Instruction files that a tool makes from others, so that an edit of them alone would not last.

use std::collections::HashSet;

use evo_core::model::FileChange;
use evo_core::text::blocks::Blocks;
use evo_core::text::frontmatter::Frontmatter;
use evo_core::text::{managed, one_line, pattern};
use ignore::WalkBuilder;

use super::checkout::Checkout;

/// Where ruler and rulesync keep their sources. The second leaves no banner.
const SOURCE_FOLDERS: [&str; 2] = [".ruler", ".rulesync"];
const SOURCE_LIMIT: usize = 200;

pub struct Generated {
    /// What shows it, for the user.
    pub sign: String,
    /// The project's Markdown files that it is made of, as they are now.
    pub sources: Vec<FileChange>,
}

/// `None` for a file that people write.
pub fn of(file: &FileChange, checkout: &Checkout) -> Option<Generated> {
    let text = file.before.as_deref()?;
    let banner = managed::banner(&Blocks::of(text));
    let lines: HashSet<&str> = text.lines().map(str::trim).collect();
    let is_source = |candidate: &FileChange| {
        let own = candidate.before.as_deref().unwrap_or_default();
        let body = Frontmatter::of(own).map_or(own, |it| it.body());
        let (copied, others): (Vec<_>, Vec<_>) = body
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .partition(|line| lines.contains(line));
        candidate.path != file.path && copied.len() > others.len()
    };
    let mut paths = named_sources(banner, text);
    paths.extend(kept_by_tools(checkout).filter(|path| !file.path.starts_with('~') && *path != file.path));
    let mut seen = HashSet::new();
    let opened = paths.iter().filter_map(|path| checkout.open(&checkout.relative(path).ok()?).ok());
    let sources: Vec<FileChange> =
        opened.filter(|it| seen.insert(it.path.clone())).filter(is_source).collect();
    let sign = match sources.first() {
        Some(source) => format!("it is made from {}", source.path),
        None => format!("it says \"{}\"", one_line(banner?, 100)),
    };
    Some(Generated { sign, sources })
}

fn named_sources(banner: Option<&str>, text: &str) -> Vec<String> {
    let Some(banner) = banner else { return Vec::new() };
    let comment_pattern = pattern!(r"(?i)<!-- *source:.*-->");
    let comments = comment_pattern.find_iter(text).map(|it| it.as_str());
    let path = pattern!(r"[\w./-]+\.md\b");
    let paths = comments.chain([banner]).flat_map(|it| path.find_iter(it));
    paths.map(|it| it.as_str().into()).take(SOURCE_LIMIT).collect()
}

fn kept_by_tools(checkout: &Checkout) -> impl Iterator<Item = String> {
    let walk = |folder| {
        WalkBuilder::new(checkout.root().join(folder))
            .standard_filters(false)
            .sort_by_file_name(Ord::cmp)
            .build()
    };
    let path =
        |entry: ignore::DirEntry| Some(entry.path().strip_prefix(checkout.root()).ok()?.to_str()?.to_owned());
    SOURCE_FOLDERS
        .into_iter()
        .flat_map(walk)
        .flatten()
        .filter_map(path)
        .filter(|it| it.ends_with(".md"))
        .take(SOURCE_LIMIT)
}
