//! Languages, frameworks, databases and test runners, by the signs in `technologies.txt`.

use std::cell::OnceCell;

use evo_core::text::path::name_of;

use crate::manifest::Manifest;
use crate::tree::{Tree, is_aside};

/// A language with less of the source than this is only the project's scaffolding.
const LANGUAGE_SHARE: f64 = 0.08;
const SWIFT_FILES_READ: usize = 400;

pub struct Signs<'a> {
    tree: &'a Tree,
    /// Without samples, documentation and the tools around the project.
    own_files: Vec<&'a str>,
    settings: String,
    swift: OnceCell<String>,
}

pub fn is_own(path: &str) -> bool {
    let is_around = |folder: &str| {
        folder.starts_with('.')
            || ["docs", "doc", "website", "site", "benchmarks", "evals", "demo", "demos", "playground"]
                .contains(&folder)
    };
    let is_test_app = Manifest::at(path).is_some()
        && path.split('/').any(|folder| ["test", "tests", "spec", "e2e"].contains(&folder));
    !is_aside(path) && !is_test_app && !path.split('/').rev().skip(1).any(is_around)
}

fn rows(kind: &str) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let lines = include_str!("technologies.txt").lines().map(str::split_whitespace);
    lines.filter_map(move |mut words| {
        (words.next()? == kind).then(|| Some((words.next()?, words.collect())))?
    })
}

impl<'a> Signs<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let own_files: Vec<&str> =
            tree.files.iter().map(String::as_str).filter(|path| is_own(path)).collect();
        let is_setting = |path: &&&str| {
            ["docker-compose.y", "compose.y"].iter().any(|start| name_of(path).starts_with(start))
                || path.ends_with(".prisma")
        };
        // Cargo picks a database by a feature of the driver.
        let manifests = tree.manifests.iter().filter(|it| is_own(&it.path)).flat_map(|it| {
            it.text.lines().filter(|line| {
                line.starts_with("[tool.") || (it.kind == Manifest::Cargo && line.contains("features"))
            })
        });
        let files = own_files.iter().filter(is_setting).filter_map(|path| tree.text(path));
        let settings = files
            .chain(manifests.map(Into::into))
            .flat_map(|text| text.split_whitespace().map(|word| format!("{word}_")).collect::<Vec<_>>())
            .collect();
        Self { tree, own_files, settings, swift: OnceCell::new() }
    }

    fn shows(&self, sign: &str) -> bool {
        let needs = |wanted: &str, any_kind: bool| {
            let fits =
                |name: &str| wanted.strip_suffix('*').map_or(name == wanted, |start| name.starts_with(start));
            self.tree.dependencies().any(|(manifest, it)| {
                (any_kind || !it.is_minor) && is_own(&manifest.path) && fits(&it.name.to_lowercase())
            })
        };
        let swift = || {
            let sources =
                self.own_files.iter().filter(|path| path.ends_with(".swift")).take(SWIFT_FILES_READ);
            self.swift.get_or_init(|| {
                sources
                    .filter_map(|path| self.tree.text(path))
                    .flat_map(|text| {
                        text.lines()
                            .filter(|line| line.contains("import "))
                            .map(|line| format!("{}\n", line.trim()))
                            .collect::<Vec<_>>()
                    })
                    .collect()
            })
        };
        match sign.split_once(':') {
            _ if sign.starts_with('.') => false,
            Some(("dev", name)) => needs(name, true),
            // Where Swift's imports can be read, they say more than names of files do.
            Some(("file", end)) => {
                (!end.ends_with(".swift") || swift().is_empty())
                    && self.own_files.iter().any(|path| path.ends_with(end))
            }
            Some(("import", module)) => swift().contains(&format!("import {module}\n")),
            Some(("text", words)) => self.settings.contains(words),
            _ => needs(sign, false),
        }
    }

    pub fn found(&self, kind: &str) -> Vec<String> {
        rows(kind)
            .filter(|(_, signs)| signs.iter().any(|sign| self.shows(sign)))
            .map(|(name, _)| name.into())
            .collect()
    }

    /// The most used first. A manifest at the root names its language even before there is any source.
    pub fn languages(&self) -> Vec<String> {
        let is_source = |path: &&&str| {
            !path.contains(".config.") && !path.ends_with(".d.ts") && !path.ends_with(".min.js")
        };
        let count = |signs: &[&str]| {
            self.own_files
                .iter()
                .filter(is_source)
                .filter(|path| signs.iter().any(|sign| sign.starts_with('.') && path.ends_with(sign)))
                .count()
        };
        let mut counts: Vec<(&str, usize)> =
            rows("language").map(|(name, signs)| (name, count(&signs))).collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let total: usize = counts.iter().map(|(_, count)| count).sum();
        let mut languages: Vec<&str> = counts
            .iter()
            .filter(|(_, count)| *count > 0 && *count as f64 >= LANGUAGE_SHARE * total as f64)
            .map(|(name, _)| *name)
            .collect();
        for manifest in
            self.tree.manifests.iter().filter(|it| is_own(&it.path) && (total < 20 || !it.path.contains('/')))
        {
            let family: &[&str] = match manifest.kind {
                Manifest::PackageJson if self.found("language").contains(&"typescript".into()) => {
                    &["typescript"]
                }
                Manifest::Gemfile if manifest.path.ends_with("Podfile") => &["swift"],
                Manifest::Maven | Manifest::Gradle
                    if manifest.text.contains("kotlin(") || manifest.text.contains("kotlin-") =>
                {
                    &["kotlin", "java"]
                }
                kind => kind.languages(),
            };
            // In a large project, a manifest without sources serves only its tools.
            let has_sources = counts.iter().any(|(name, count)| *name == family[0] && *count >= 10);
            if (total < 20 || has_sources) && !family.iter().any(|name| languages.contains(name)) {
                languages.push(family[0]);
            }
        }
        languages.into_iter().map(Into::into).collect()
    }
}
