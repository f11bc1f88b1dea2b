//! The names that a project's task runners know: scripts, targets, recipes, tasks and aliases.

use std::collections::BTreeSet;

use evo_core::text::path::{folder_of, join, name_of};
use evo_core::text::pattern;
use serde_json::Value;

use crate::tree::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runner {
    /// The scripts of `package.json`.
    Script,
    Make,
    Just,
    Task,
    Rake,
    Cargo,
}

#[derive(Default)]
pub struct Targets {
    pub files: Vec<String>,
    /// A `*` stands for anything.
    pub names: BTreeSet<String>,
    /// The names that have a `*`.
    wildcards: Vec<String>,
    /// A file is unreadable, or includes what is not there, so any name may be known.
    pub is_partial: bool,
}

impl Runner {
    pub fn reads(self, path: &str) -> bool {
        let name = name_of(path).to_lowercase();
        match self {
            Self::Script => name == "package.json",
            Self::Make => {
                name.starts_with("makefile")
                    || name == "gnumakefile"
                    || name.ends_with(".mk")
                    || name.ends_with(".make")
            }
            Self::Just => name.ends_with("justfile") || name.ends_with(".just"),
            Self::Task => name.starts_with("taskfile") && (name.ends_with(".yml") || name.ends_with(".yaml")),
            Self::Rake => name == "rakefile" || name.ends_with(".rake"),
            Self::Cargo => path.ends_with(".cargo/config.toml") || path.ends_with(".cargo/config"),
        }
    }

    /// Those of the files that `is_wanted` picks, and of all that they include.
    pub fn targets(self, tree: &Tree, is_wanted: impl Fn(&str) -> bool) -> Targets {
        let mut targets = Targets {
            files: tree.files.iter().filter(|path| is_wanted(path) && self.reads(path)).cloned().collect(),
            ..Targets::default()
        };
        targets.files.sort_by_key(|path| path.matches('/').count());
        let mut seen: BTreeSet<String> = targets.files.iter().cloned().collect();
        let mut next = 0;
        while let Some(path) = targets.files.get(next).cloned() {
            next += 1;
            let Some((names, includes)) =
                tree.text(&path).and_then(|text| self.parse(&text.replace("\r\n", "\n")))
            else {
                targets.is_partial |= !crate::tree::is_aside(&path);
                continue;
            };
            targets.names.extend(names);
            for include in includes {
                let found = [folder_of(&path), ""]
                    .into_iter()
                    .filter_map(|folder| join(folder, &include))
                    .find(|file| tree.has(file));
                match found {
                    Some(file) if tree.root.join(&file).is_file() && seen.insert(file.clone()) => {
                        targets.files.push(file)
                    }
                    Some(_) => {}
                    // Files that only set variables, and globs of files that are read anyway, hide no target.
                    None => {
                        targets.is_partial |=
                            !(include.contains("env") || include.ends_with(".d") || include.ends_with("*.mk"))
                    }
                }
            }
        }
        targets.wildcards = targets.names.iter().filter(|name| name.contains('*')).cloned().collect();
        targets
    }

    /// The names, and the files included.
    fn parse(self, text: &str) -> Option<(Vec<String>, Vec<String>)> {
        let all = |pattern: &regex::Regex| -> Vec<String> {
            pattern
                .captures_iter(text)
                .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().into()))
                .collect()
        };
        let keys = |table: &Value| {
            table.as_object().into_iter().flat_map(|table| table.keys().cloned()).collect::<Vec<_>>()
        };
        let words = |lines: Vec<String>| {
            lines.iter().flat_map(|line| line.split_whitespace()).map(Into::into).collect::<Vec<String>>()
        };
        Some(match self {
            Self::Script => (keys(&serde_json::from_str::<Value>(text).ok()?["scripts"]), Vec::new()),
            Self::Cargo => (keys(&toml::from_str::<Value>(text).ok()?["alias"]), Vec::new()),
            Self::Make => {
                let open = |name: &String| pattern!(r"%|\$[({].*[)}]").replace_all(name, "*").into_owned();
                let rules = words(all(&pattern!(r"(?m)^([^\s#:=][^#:=\n]*?) *::?(?:[^=]|\z)")));
                // A target that is only a variable is a file's name, unless it is declared phony.
                let phony: Vec<&str> = text.lines().filter(|line| line.starts_with(".PHONY")).collect();
                let is_phony = |name: &str| phony.iter().any(|line| line.contains(name));
                let named = rules.iter().filter(|name| open(name) != "*" || *name == "%" || is_phony(name));
                (named.map(open).collect(), words(all(&pattern!(r"(?m)^[-s]?include +([^#\n]+)"))))
            }
            Self::Just => (
                all(&pattern!(
                    r"(?m)^(?:alias +([A-Za-z0-9_-]+)|mod\?? +([A-Za-z0-9_-]+)|@?([A-Za-z_][A-Za-z0-9_-]*)(?: [^:\n]*)?:(?:[^=]|\z))"
                )),
                all(&pattern!(r#"(?m)^import +["']([^"']+)"#)),
            ),
            Self::Task => {
                let file: Value = evo_core::text::yaml::parse(text).ok()?;
                let tasks = file["tasks"].as_object().into_iter().flatten();
                let aliases = tasks
                    .flat_map(|(_, task)| task["aliases"].as_array().into_iter().flatten())
                    .filter_map(|alias| Some(alias.as_str()?.into()));
                let includes = file["includes"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter_map(|(_, it)| Some(it.as_str().or(it["taskfile"].as_str())?.into()));
                file.is_object().then(|| {
                    (keys(&file["tasks"]).into_iter().chain(aliases).collect(), includes.collect())
                })?
            }
            Self::Rake => (
                all(&pattern!(
                    r#"(?:\btask|\bnamespace|Task\.new|\bmultitask)[ (]+:?["']?([A-Za-z0-9_:]*[A-Za-z0-9_])"#
                )),
                Vec::new(),
            ),
        })
    }
}

impl Targets {
    pub fn has(&self, name: &str) -> bool {
        let fits = |open: &String| {
            open.split_once('*').is_some_and(|(start, rest)| {
                name.starts_with(start) && name.ends_with(rest.rsplit('*').next().unwrap_or_default())
            })
        };
        self.names.contains(name) || self.wildcards.iter().any(fits)
    }
}
