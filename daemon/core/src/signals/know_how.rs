//! What a project's sessions have shown about running it: the commands that pass, and the cures for its errors.

use std::collections::{BTreeMap, HashSet};

use crate::model::{Conversation, Happening, Trouble};
use crate::text::shell::simple_commands;
use crate::text::{one_line, pattern};

const KEPT: usize = 12;

#[derive(Default)]
pub struct KnowHow {
    /// The most used first.
    pub commands: Vec<String>,
    pub cures: Vec<Cure>,
    pub hosts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cure {
    pub failed: String,
    pub error: String,
    pub worked: String,
}

impl std::fmt::Display for Cure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "`{}` fails with \"{}\". `{}` works.", self.failed, self.error, self.worked)
    }
}

/// The machines and services that commands reached in two sessions or more.
pub fn hosts(passed: &[(String, Conversation)]) -> Vec<String> {
    let host = pattern!(
        r"(?:curl|wget|psql|redis-cli) [^|;&]*?://(?:[^/@\s]*@)?([\w.-]+(?::[0-9]+)?)|ssh (?:-\w \S+ )*(?:\w+@)?(\w[\w.-]+)"
    );
    let found = passed.iter().filter_map(|(line, conversation)| {
        let name = host.captures(line)?.iter().skip(1).flatten().next()?.as_str().to_owned();
        Some((name.clone(), name, *conversation))
    });
    recurring(found, 2)
}

/// The tasks that passed in three sessions or more, from the lines of commands that worked.
pub fn commands(passed: &[(String, Conversation)], checkout: &str) -> Vec<String> {
    let task = pattern!(
        r"\A(?:(?:npm|pnpm|yarn|bun|npx|make|just|task|mise|cargo|go|uv|poetry|pytest|bundle|rake|mvn|gradle|swift|dotnet|mix) |\./)"
    );
    let found = passed.iter().filter_map(|(line, conversation)| {
        let command = from_the_root(line, checkout).filter(|it| task.is_match(it))?;
        Some((command.clone(), command, *conversation))
    });
    recurring(found, 3)
}

/// The wrong calls that were mended in two sessions or more, each with its shortest example.
pub fn cures(recoveries: &[(Happening, Happening, Conversation)], checkout: &str) -> Vec<Cure> {
    let mut found: Vec<_> = recoveries
        .iter()
        .filter_map(|(failure, success, at)| Some((cure(failure, success, checkout)?, *at)))
        .collect();
    found.sort_by_key(|(cure, _)| cure.failed.len() + cure.worked.len());
    recurring(found.into_iter().map(|(cure, conversation)| (cure.error.clone(), cure, conversation)), 2)
}

fn cure(failure: &Happening, success: &Happening, checkout: &str) -> Option<Cure> {
    let (
        Happening::Command { command: failed, symptom: Some(symptom), .. },
        Happening::Command { command: worked, .. },
    ) = (failure, success)
    else {
        return None;
    };
    let (failed, worked) = (from_the_root(failed, checkout)?, from_the_root(worked, checkout)?);
    // Git's and the shell's own errors are about the moment, and not about the project.
    let is_lasting = symptom.trouble == Trouble::Invocation
        && !failed.starts_with("git ")
        && !symptom.line.contains(['/', '[']);
    let is_a_search = worked.contains("--help") || worked.starts_with("which ");
    (is_lasting && !is_a_search && failed != worked).then(|| Cure {
        failed,
        error: one_line(&symptom.line, 100).replace('`', "'"),
        worked,
    })
}

/// The one thing that a line runs, as anyone could run it from the project's root.
fn from_the_root(line: &str, checkout: &str) -> Option<String> {
    let all = simple_commands(line);
    let [command] = all.iter().filter(|it| !it.is_routine()).collect::<Vec<_>>()[..] else { return None };
    let entered = all.iter().find(|it| it.program() == "cd").and_then(|it| it.arguments().first());
    let lead = match entered.map(|folder| folder.strip_prefix(checkout)) {
        None | Some(Some("")) => String::new(),
        Some(inside) => format!("cd {} && ", inside?.strip_prefix('/')?),
    };
    let is_plain = |word: &String| pattern!(r"\A[\w@.-][\w@:./=-]*\z").is_match(word);
    let words = command.words();
    (words.iter().all(is_plain) && !pattern!(r"(?:\A|[ ;&])[A-Z_]+=").is_match(line))
        .then(|| lead + &words.join(" "))
}

/// The first item of each key that so many conversations have, the most widespread first.
fn recurring<T>(items: impl Iterator<Item = (String, T, Conversation)>, fewest: usize) -> Vec<T> {
    let mut groups = BTreeMap::<String, (T, HashSet<Conversation>)>::new();
    for (key, item, conversation) in items {
        groups.entry(key).or_insert((item, HashSet::new())).1.insert(conversation);
    }
    let mut groups: Vec<_> = groups.into_values().filter(|(_, seen)| seen.len() >= fewest).collect();
    groups.sort_by_key(|(_, seen)| std::cmp::Reverse(seen.len()));
    groups.into_iter().take(KEPT).map(|(item, _)| item).collect()
}
