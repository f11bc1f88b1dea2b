//! What the commits show of how work is done here.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use evo_core::text::path::{folder_of, name_of};
use evo_core::text::{counted, one_line, pattern};

use crate::code::is_code;
use crate::git::commits::Commit;
use crate::scan::habits::{self, Pair};
use crate::tree::{Tree, is_aside};

const LARGEST_EXAMPLE: usize = 30;
/// With fewer commits to what a document names, it is as good as current.
const MANY_COMMITS: usize = 10;

pub fn together(tree: &Tree, commits: &[Commit]) -> Vec<String> {
    let mut by_file = Vec::<(&str, usize, Vec<String>)>::new();
    for Pair { file, other, both, alone } in habits::pairs(commits, tree) {
        let with = format!("{other} ({both})");
        match by_file.iter_mut().find(|(known, ..)| *known == file) {
            Some((.., others)) => others.extend((others.len() < 3).then_some(with)),
            None => by_file.push((file, alone, vec![with])),
        }
    }
    by_file
        .into_iter()
        .take(8)
        .map(|(file, alone, others)| format!("Of {alone} commits to {file}: also {}", others.join(", ")))
        .collect()
}

/// The kinds of file of which one more keeps being added, with what else that takes and an example.
pub fn additions(tree: &Tree, commits: &[Commit]) -> Vec<String> {
    let mut by_kind = BTreeMap::<String, Vec<&Commit>>::new();
    for commit in commits.iter().filter(|it| !it.is_by_bot && it.files.len() <= LARGEST_EXAMPLE) {
        let is_own = |file: &&String| {
            is_code(file)
                && !is_aside(file)
                && tree.has(file)
                && !pattern!(r"(?i)\A\.|test|spec").is_match(file)
        };
        let kinds: BTreeSet<String> =
            commit.added.iter().filter(is_own).filter_map(|file| kind_of(tree, file)).collect();
        kinds.into_iter().for_each(|kind| by_kind.entry(kind).or_default().push(commit));
    }
    let mut kinds: Vec<_> = by_kind.into_iter().filter(|(_, commits)| commits.len() >= 2).collect();
    kinds.sort_by_key(|(_, commits)| Reverse(commits.len()));
    let describe = |(kind, commits): (String, Vec<&Commit>)| {
        let mut counts = BTreeMap::<&str, usize>::new();
        commits
            .iter()
            .flat_map(|it| &it.files)
            .filter(|it| tree.has(it))
            .for_each(|file| *counts.entry(file).or_default() += 1);
        let mut usual: Vec<_> =
            counts.into_iter().filter(|(_, count)| *count >= 2 && 3 * count >= commits.len()).collect();
        usual.sort_by_key(|(_, count)| Reverse(*count));
        usual.truncate(6);
        // The best example has most of what is usual, and little else.
        let fit = |it: &&&Commit| {
            4 * usual.iter().filter(|(file, _)| it.files.iter().any(|own| own == file)).count() as isize
                - it.files.len() as isize
        };
        let example = commits.iter().rev().max_by_key(fit)?;
        let with: String = usual.iter().map(|(file, count)| format!(" {file} ({count})")).collect();
        let with = if with.is_empty() { with } else { format!(", with{with}") };
        Some(format!(
            "{kind} in {}, such as {} \"{}\"{with}",
            counted(commits.len(), "commit"),
            example.hash,
            one_line(&example.subject, 60)
        ))
    };
    kinds.into_iter().filter_map(describe).take(6).collect()
}

/// `app/models/*.rb`, or `providers/*/` where each one has a folder of its own with the same names in it.
fn kind_of(tree: &Tree, file: &str) -> Option<String> {
    let (folder, name) = (Some(folder_of(file)).filter(|it| !it.is_empty())?, name_of(file));
    let has_twins =
        tree.find_ending(name).iter().filter(|it| folder_of(folder_of(it)) == folder_of(folder)).count() >= 3;
    Some(if has_twins {
        format!("{}/*/", folder_of(folder))
    } else {
        format!("{folder}/*.{}", name.rsplit_once('.')?.1)
    })
}

pub fn by_bots(tree: &Tree, commits: &[Commit]) -> Vec<String> {
    let mut counts = BTreeMap::<&String, [usize; 2]>::new();
    for commit in commits {
        commit
            .files
            .iter()
            .for_each(|file| counts.entry(file).or_default()[usize::from(commit.is_by_bot)] += 1);
    }
    let is_updated_dependency = |file: &str| pattern!(r"(?i)lock|\.sum\z|\A\.github/").is_match(file);
    let written = counts.into_iter().filter(|(file, [people, bots])| {
        *people == 0 && *bots >= 3 && tree.has(file) && !is_updated_dependency(file)
    });
    written.take(6).map(|(file, [_, bots])| format!("{file}, {bots} times")).collect()
}

/// Each with its length, and with a warning if the code that it names has moved on since.
pub fn documents(tree: &Tree, commits: &[Commit]) -> Vec<String> {
    let is_for_contributors = pattern!(
        r"(?i)\Areadme\.md\z|(?:\A|/)[\w-]*(?:contribut|develop|architect|hacking|style|releas(?:e|ing)|testing|convention|pull_request_template)[\w-]*\.(?:md|rst)\z"
    );
    let describe = |path: &String| {
        let text = tree.text(path)?;
        let named: BTreeSet<&str> =
            pattern!(r"[\w.-]+(?:/[\w.-]+)+").find_iter(&text).map(|it| it.as_str()).collect();
        let since = commits.iter().take_while(|it| !it.files.contains(path));
        let changes = since
            .filter(|it| it.files.iter().any(|file| named.contains(file.as_str()) && is_code(file)))
            .count();
        let warning = if changes >= MANY_COMMITS {
            format!("; older than {changes} commits to the files that it names")
        } else {
            String::new()
        };
        Some(format!("{path}, {}{warning}", counted(text.lines().count(), "line")))
    };
    let mut found: Vec<&String> = tree
        .files
        .iter()
        .filter(|it| is_for_contributors.is_match(it) && !is_aside(it) && !it.starts_with(".claude"))
        .collect();
    found.sort_by_key(|it| it.matches('/').count());
    found.into_iter().take(10).filter_map(describe).collect()
}
