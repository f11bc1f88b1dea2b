//! A dependency or a package manager came or went: by a command, or as the manifests show.

use std::collections::BTreeMap;

use super::{Timeline, signal};
use crate::model::{Event, Happening, Signal, SignalKind};
use crate::text::shell::SimpleCommand;

const MANAGERS: [&str; 11] =
    ["npm", "pnpm", "yarn", "bun", "cargo", "uv", "poetry", "pdm", "go", "bundle", "composer"];

pub fn detect(timeline: &Timeline) -> Vec<Signal> {
    let mut changes: Vec<(&Event, String, bool)> = Vec::new();
    for attempt in timeline.attempts.iter().filter(|attempt| attempt.failure.is_none()) {
        changes.extend(
            attempt.commands.iter().flat_map(packages).map(|(name, came)| (attempt.event, name, came)),
        );
    }
    for event in timeline.events {
        if let Happening::Toolchain { added, removed } = &event.what {
            changes.extend(added.iter().map(|name| (event, name.clone(), true)));
            changes.extend(removed.iter().map(|name| (event, name.clone(), false)));
        }
    }
    changes.sort_by_key(|(event, ..)| event.at);
    let mut events: Vec<&Event> = changes.iter().map(|(event, ..)| *event).collect();
    events.dedup_by_key(|event| event.id);
    let last: BTreeMap<String, bool> = changes.into_iter().map(|(_, name, came)| (name, came)).collect();
    let listed = |(verb, wanted): (&str, bool)| {
        let names: Vec<&str> = last
            .iter()
            .filter(|(_, came)| **came == wanted)
            .map(|(name, _)| name.as_str())
            .take(12)
            .collect();
        (!names.is_empty()).then(|| format!("{verb} {}", names.join(", ")))
    };
    let parts: Vec<String> = [("added", true), ("removed", false)].into_iter().filter_map(listed).collect();
    // What has gone can make an instruction wrong; what has come only makes it incomplete.
    let score = if last.values().all(|came| *came) { 0.2 } else { 0.4 };
    let quote = format!("The toolchain changed: {}", parts.join("; "));
    Vec::from_iter(
        (!parts.is_empty())
            .then(|| signal(&[timeline.name, "toolchain"], SignalKind::Toolchain, score, quote, &events)),
    )
}

/// The packages that a command names, and whether it adds them.
fn packages(command: &SimpleCommand) -> Vec<(String, bool)> {
    let arguments = command.arguments();
    let takes_a_value = |word: &str| {
        ["--filter", "-F", "--features", "-p", "--package", "--group", "-w", "-C", "-r", "--path"]
            .contains(&word)
    };
    let mut words = (arguments.iter().enumerate())
        .filter(|(index, word)| {
            !(word.starts_with(['-', '.', '/']) || *index > 0 && takes_a_value(&arguments[index - 1]))
        })
        .map(|(_, word)| word.as_str());
    let came = match (command.program(), words.next()) {
        (program, _)
            if !MANAGERS.contains(&program)
                || arguments.iter().any(|word| word == "-g" || word == "--global") =>
        {
            return Vec::new();
        }
        (_, Some("add" | "get" | "require")) | ("npm" | "pnpm" | "bun", Some("install" | "i")) => true,
        (_, Some("remove" | "rm")) | ("npm" | "pnpm" | "bun", Some("uninstall")) => false,
        _ => return Vec::new(),
    };
    let unversioned = |word: &str| {
        word.char_indices()
            .skip(1)
            .find(|(_, c)| "@=<>[".contains(*c))
            .map_or(word, |(end, _)| &word[..end])
            .to_owned()
    };
    words.map(|word| (unversioned(word), came)).collect()
}

#[cfg(test)]
mod tests {
    use super::super::script::*;
    use super::*;

    #[test]
    fn only_named_packages_of_the_project_count() {
        let lines = [
            "pnpm --filter web add -D @scope/a@2",
            "npm install",
            "npm i -g b",
            "cargo install c",
            "uv remove d",
        ];
        let session = lines.map(|line| ran(line, "")).into_iter().chain([failed("cargo add e", "")]);
        assert_eq!(
            quotes(SignalKind::Toolchain, session),
            ["The toolchain changed: added @scope/a; removed d"]
        );
    }
}
