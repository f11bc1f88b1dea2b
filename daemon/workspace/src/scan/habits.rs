//! What the latest commits show: how they are worded, and where the work goes.

use std::collections::HashMap;
use std::collections::{BTreeMap, HashSet};

use evo_core::text::path::folder_of;
use evo_core::text::path::name_of;
use evo_core::text::pattern;
use serde::{Deserialize, Serialize};

use crate::git::commits::{self, Commit};
use crate::tree::Tree;

const FEWEST_COMMITS: usize = 3;
const LARGEST_FOCUSED_COMMIT: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CommitStyle {
    /// `fix(cart): round the total`
    Conventional,
    /// `cart: round the total`
    Area,
    /// `SHOP-12 Round the total`
    Ticket,
    /// An emoji first.
    Gitmoji,
    /// `Round the total`
    Plain,
}

#[derive(Default)]
pub struct Habits {
    pub style: Option<CommitStyle>,
    /// What comes before the colon, the commonest first.
    pub commit_prefixes: Vec<String>,
    pub most_changed: Vec<String>,
    pub changed_together: Vec<[String; 2]>,
}

fn style_of(subject: &str) -> CommitStyle {
    let styles = [
        (
            pattern!(r"\A(?:feat|fix|docs|chore|refactor|test|perf|build|ci|style|revert)(?:\([^)]*\))?!?: "),
            CommitStyle::Conventional,
        ),
        (pattern!(r"\A\[?[A-Z]{2,}-[0-9]+"), CommitStyle::Ticket),
        (pattern!(r"\A(?::[a-z_]+:|\p{Extended_Pictographic})"), CommitStyle::Gitmoji),
        (pattern!(r"\A[A-Za-z0-9_/.-]+: "), CommitStyle::Area),
    ];
    styles
        .into_iter()
        .find(|(pattern, _)| pattern.is_match(subject))
        .map_or(CommitStyle::Plain, |(_, style)| style)
}

fn commonest<'a>(items: impl Iterator<Item = &'a str>, limit: usize) -> Vec<String> {
    let mut counts = HashMap::<&str, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut ranked: Vec<_> = counts
        .into_iter()
        .filter(|(_, count)| *count >= 2)
        .map(|(item, count)| (std::cmp::Reverse(count), item))
        .collect();
    ranked.sort();
    ranked.into_iter().take(limit).map(|(_, item)| item.into()).collect()
}

pub fn read(tree: &Tree) -> Habits {
    let mut latest = commits::latest(tree, 200);
    latest.retain(|it| !it.is_by_bot);
    let commits: Vec<(&str, &Vec<String>)> =
        latest.iter().map(|it| (it.subject.as_str(), &it.files)).collect();
    let count = |style| commits.iter().filter(|(subject, _)| style_of(subject) == style).count();
    let style = commits
        .iter()
        .map(|(subject, _)| style_of(subject))
        .find(|style| commits.len() >= FEWEST_COMMITS && 5 * count(*style) >= 3 * commits.len());
    let prefixed = commits.iter().filter(|(subject, _)| {
        Some(style_of(subject)) == style
            && matches!(style, Some(CommitStyle::Conventional | CommitStyle::Area))
    });
    let areas = commits.iter().flat_map(|(_, files)| {
        let area = |file| {
            Some(folder_of(file))
                .map(|folder| folder.match_indices('/').nth(1).map_or(folder, |(end, _)| &folder[..end]))
        };
        files.iter().map(String::as_str).filter_map(area).collect::<std::collections::BTreeSet<_>>()
    });
    Habits {
        style,
        changed_together: nearly_always(&pairs(&latest, tree)),
        commit_prefixes: commonest(
            prefixed.filter_map(|(subject, _)| subject.split(['(', ':', '!']).next()),
            6,
        ),
        most_changed: commonest(
            areas.filter(|area| !area.is_empty() && !area.starts_with('.') && tree.has(area)),
            5,
        ),
    }
}

/// Of the `alone` commits that changed `file`, so many changed `other` too.
pub struct Pair<'c> {
    pub file: &'c str,
    pub other: &'c str,
    pub both: usize,
    pub alone: usize,
}

/// The commonest first. It leaves out what anyone would expect: a lockfile with its manifest, and a file with its own test.
pub fn pairs<'c>(commits: &'c [Commit], tree: &Tree) -> Vec<Pair<'c>> {
    let is_telling = |file: &&String| {
        !pattern!(r"(?i)lock|\.sum\z|changelog|package\.json\z|cargo\.toml\z").is_match(file)
    };
    let (mut alone, mut both) = (HashMap::<&str, usize>::new(), BTreeMap::<(&str, &str), usize>::new());
    for commit in commits.iter().filter(|it| !it.is_by_bot) {
        let files: Vec<&String> = commit.files.iter().filter(is_telling).collect();
        for file in &files {
            *alone.entry(file).or_default() += 1;
            let others = files.iter().filter(|other| *other != file && files.len() <= LARGEST_FOCUSED_COMMIT);
            others.for_each(|other| *both.entry((file, other)).or_default() += 1);
        }
    }
    let stem = |file| {
        pattern!(r"\Atest_|_(?:test|spec)\z")
            .replace(name_of(file).split('.').next().unwrap_or_default(), "")
            .into_owned()
    };
    let pair =
        |((file, other), both): ((&'c str, &'c str), usize)| Pair { file, other, both, alone: alone[file] };
    let mut pairs: Vec<Pair> =
        both.into_iter().map(pair).filter(|it| it.both >= 4 && 10 * it.both >= 6 * it.alone).collect();
    pairs.retain(|Pair { file, other, .. }| {
        tree.has(file) && tree.has(other) && (stem(file) != stem(other) || name_of(file) == name_of(other))
    });
    pairs.sort_by_key(|it| std::cmp::Reverse(it.both));
    pairs
}

fn nearly_always(pairs: &[Pair]) -> Vec<[String; 2]> {
    let mut named = HashSet::new();
    let sure = pairs.iter().filter(|it| it.both >= 5 && 10 * it.both >= 9 * it.alone);
    sure.filter(|it| named.insert(it.file) & named.insert(it.other))
        .take(3)
        .map(|it| [it.file.into(), it.other.into()])
        .collect()
}
