//! A checkout as it is now: its files, and what its manifests declare.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use evo_core::text::path::{folder_of, folders_of, name_of};
use evo_core::text::{one_line, pattern};
use ignore::WalkBuilder;
use ignore::gitignore::Gitignore;

use crate::instructions::is_foreign;
use crate::links::read_own;
use crate::manifest::{Dependency, Manifest};

/// Outside git, a folder may be someone's whole home.
const ENTRY_LIMIT: usize = 500_000;
/// Folders whose contents are not the project itself.
const SAMPLES: &str = "\
    testdata test-data test_data vendor third_party third-party examples \
    example samples sample dummy snapshots __snapshots__ Pods .venv venv";

pub struct Tree {
    pub root: PathBuf,
    /// Sorted paths from the root, without those that git ignores.
    pub files: Vec<String>,
    /// Files and folders by their last name, sorted from the last name up, so that those of one ending adjoin.
    by_name: HashMap<String, Vec<String>>,
    pub manifests: Vec<Declared>,
    /// The folders of other repositories, which may not have been fetched.
    submodules: Vec<String>,
    /// The `.gitignore` of each folder that has been asked about.
    gitignores: RefCell<HashMap<String, Gitignore>>,
}

pub struct Declared {
    pub path: String,
    pub kind: Manifest,
    pub text: String,
    /// Or why they cannot be read.
    pub dependencies: Result<Vec<Dependency>, String>,
}

impl Declared {
    fn read(root: &Path, path: &str) -> Option<Self> {
        let kind = Manifest::at(path)?;
        let text = read_own(root, path)?;
        let dependencies = kind.dependencies(&text).map_err(|error| one_line(&error.to_string(), 120));
        Some(Self { path: path.into(), kind, text, dependencies })
    }
}

/// Templates are the project's own files, but their manifests and instructions are other projects'.
pub fn is_aside(path: &str) -> bool {
    is_sample(path) || folder_of(path).split('/').any(|folder| folder.starts_with("template"))
}

pub fn is_sample(path: &str) -> bool {
    folder_of(path)
        .split('/')
        .any(|folder| folder.contains("fixture") || SAMPLES.split_whitespace().any(|aside| aside == folder))
}

/// As people write one: it may begin in any folder.
pub fn glob(written: &str) -> Option<globset::GlobMatcher> {
    let anywhere = format!("**/{}", written.trim_start_matches("./").trim_matches('/'));
    let whole = if anywhere.ends_with("/**") { anywhere } else { anywhere + "{,/**}" };
    Some(
        globset::GlobBuilder::new(&whole)
            .literal_separator(true)
            .empty_alternates(true)
            .build()
            .ok()?
            .compile_matcher(),
    )
}

impl Tree {
    pub fn read(root: &Path) -> Self {
        let walk = WalkBuilder::new(root)
            .hidden(false)
            .require_git(false)
            .parents(false)
            .filter_entry(|entry| !is_foreign(entry))
            .build();
        let (mut files, mut by_name) = (Vec::new(), HashMap::<String, Vec<String>>::new());
        for entry in walk.flatten().skip(1).take(ENTRY_LIMIT) {
            let Some(path) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) else { continue };
            by_name.entry(name_of(path).into()).or_default().push(path.into());
            files.extend(entry.file_type().is_some_and(|kind| !kind.is_dir()).then(|| path.to_owned()));
        }
        files.sort();
        for namesakes in by_name.values_mut() {
            namesakes.sort_by(|a, b| a.rsplit('/').cmp(b.rsplit('/')));
        }
        let manifests = files.iter().filter_map(|path| Declared::read(root, path)).collect();
        let modules = read_own(root, ".gitmodules").unwrap_or_default();
        let submodules =
            pattern!(r"(?mR)^\s*path *= *(.+?) *$").captures_iter(&modules).map(|it| it[1].into()).collect();
        Self { root: root.into(), files, by_name, manifests, submodules, gitignores: RefCell::default() }
    }

    /// No part of the project is in a submodule.
    pub fn is_whole(&self) -> bool {
        self.submodules.is_empty()
    }

    /// Whether the path may be right though it is not here: git ignores it, or it is in a submodule.
    pub fn cannot_see(&self, path: &str) -> bool {
        self.submodules.iter().any(|it| Path::new(path).starts_with(it)) || self.ignores(path)
    }

    /// Asks the disk, so that ignored files count too.
    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn text(&self, path: &str) -> Option<String> {
        read_own(&self.root, path)
    }

    /// The files and folders whose path ends with these whole names, sorted.
    pub fn ending_with(&self, ending: &str) -> BTreeSet<&str> {
        self.find_ending(ending).iter().map(String::as_str).collect()
    }

    /// As `ending_with`, but unsorted, and no slower for a name that every folder has.
    pub fn find_ending(&self, ending: &str) -> &[String] {
        let Some(namesakes) = self.by_name.get(name_of(ending)) else { return &[] };
        let depth = ending.split('/').count();
        let order = |path: &String| path.rsplit('/').take(depth).cmp(ending.rsplit('/'));
        let start = namesakes.partition_point(|path| order(path).is_lt());
        let end = namesakes.partition_point(|path| order(path).is_le());
        &namesakes[start..end]
    }

    /// The file or folder of that name, if there is just one.
    pub fn only_named(&self, name: &str) -> Option<&str> {
        match self.find_ending(name) {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Whether git would ignore the path if it were there, as a file or as a folder.
    pub fn ignores(&self, path: &str) -> bool {
        let mut gitignores = self.gitignores.borrow_mut();
        folders_of(path).any(|folder| {
            let read = || Gitignore::new(self.root.join(folder).join(".gitignore")).0;
            let rules = gitignores.entry(folder.into()).or_insert_with(read);
            let inside = path[folder.len()..].trim_start_matches('/');
            rules.matched_path_or_any_parents(inside, true).is_ignore()
                && !rules.matched(inside, false).is_whitelist()
        })
    }

    pub fn dependencies(&self) -> impl Iterator<Item = (&Declared, &Dependency)> {
        self.manifests.iter().flat_map(|manifest| {
            manifest.dependencies.iter().flatten().map(move |dependency| (manifest, dependency))
        })
    }
}
