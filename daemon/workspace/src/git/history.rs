//! What git remembers of a checkout: the files that went, and how its dependencies changed.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use evo_core::text::{hex_digest, one_line, pattern};
use serde::{Deserialize, Serialize};
use skill_evo_hook::home::create_private_folder;

use crate::git;
use crate::tree::{Tree, is_aside};

/// Raise it when more is read from the same commits.
const CACHE_FORMAT: &str = "3";
const COMMIT_FORMAT: &str = "--format=%x01%h %ct %s%x02";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    /// Empty for what is staged.
    pub hash: String,
    pub seconds: i64,
    pub subject: String,
}

impl std::fmt::Display for Commit {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.hash.is_empty() {
            write!(out, "a staged change")
        } else {
            write!(
                out,
                "commit {} (\"{}\")",
                self.hash,
                one_line(&evo_core::privacy::redact::redact_known(&self.subject), 60)
            )
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Departure {
    /// Its place in `GitHistory::commits`.
    pub commit: usize,
    /// `None` if the file was deleted.
    pub to: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DependencyChange {
    pub commit: Commit,
    pub name: String,
    pub from: String,
    /// `None` if it was removed.
    pub to: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct GitHistory {
    head: String,
    /// Nothing is missing, so what git has not seen never existed.
    pub is_whole: bool,
    /// It is a repository, and git would not read it.
    #[serde(skip)]
    pub is_refused: bool,
    pub commits: Vec<Commit>,
    /// The last time that each path went.
    pub departures: BTreeMap<String, Departure>,
    /// Oldest first.
    pub dependencies: Vec<DependencyChange>,
}

impl GitHistory {
    /// `cache` is a folder that keeps what was read, so that a later run reads only the new commits.
    pub fn read(tree: &Tree, cache: &Path, with_staged: bool) -> Self {
        let root = &tree.root;
        let Some(state) = crate::project::git_folder(root)
            .and_then(|_| git::read(root, &["rev-parse", "--is-shallow-repository", "HEAD"]))
        else {
            let is_repository = crate::project::git_folder(root).is_some();
            return Self {
                is_refused: is_repository && git::read(root, &["rev-parse", "--git-dir"]).is_none(),
                ..Self::default()
            };
        };
        let (shallow, head) = state.trim().split_once('\n').unwrap_or_default();
        let file = cache.join(hex_digest(&[&root.to_string_lossy(), shallow, CACHE_FORMAT]));
        // A shallow history can deepen under the same head.
        let kept = fs::read(&file)
            .ok()
            .filter(|_| shallow == "false")
            .and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let is_earlier = |kept: &Self| {
            kept.head == head || git::read(root, &["merge-base", "--is-ancestor", &kept.head, head]).is_some()
        };
        let mut past = kept.filter(is_earlier).unwrap_or_default();
        if past.head != head && past.extend(tree, head).is_some() {
            past.is_whole = shallow == "false";
            // Without a cache the next run is only slower.
            let _ = create_private_folder(cache).and_then(|()| fs::write(file, serde_json::to_vec(&past)?));
        }
        if with_staged {
            past.note_staged(root);
        }
        past
    }

    fn note_staged(&mut self, root: &Path) {
        let diff = ["diff-index", "--cached", "-M", "--diff-filter=DR", "--name-status", "-z", "HEAD"];
        let Some(changes) = git::read(root, &diff) else { return };
        let staged = Commit { hash: String::new(), seconds: i64::MAX, subject: String::new() };
        self.note_departures(staged, &changes);
    }

    fn extend(&mut self, tree: &Tree, head: &str) -> Option<()> {
        let range = if self.head.is_empty() { head.into() } else { format!("{}..{head}", self.head) };
        let root = &tree.root;
        let log = |options: &[&str]| {
            let common = ["log", "--no-merges", "--no-ext-diff", "--no-textconv", COMMIT_FORMAT, &range];
            git::read(root, &[&common, options].concat())
        };
        // A clone without old files cannot compare them, but can still pair identical ones.
        let departures = |renames| log(&[renames, "--diff-filter=DR", "--name-status", "-z"]);
        let manifests = tree
            .manifests
            .iter()
            .map(|it| it.path.as_str())
            .filter(|path| !is_aside(path) && path.matches('/').count() <= 2)
            .take(100);
        let patch: Vec<&str> = ["-p", "-U0", "--no-renames", "--"].into_iter().chain(manifests).collect();
        let (moves, patches) = std::thread::scope(|scope| {
            let patches = scope.spawn(|| (patch.len() > 4).then(|| log(&patch)).flatten());
            (departures("-M").or_else(|| departures("-M100%")), patches.join().ok().flatten())
        });
        commits(&moves?).for_each(|(commit, changes)| self.note_departures(commit, changes));
        commits(&patches.unwrap_or_default())
            .for_each(|(commit, patch)| self.note_dependencies(commit, patch));
        self.head = head.into();
        Some(())
    }

    fn note_departures(&mut self, commit: Commit, changes: &str) {
        let mut fields = changes.trim_start_matches(['\0', '\n']).split('\0');
        while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
            let to = status.starts_with('R').then(|| fields.next()).flatten().map(Into::into);
            self.departures.insert(path.into(), Departure { commit: self.commits.len(), to });
        }
        self.commits.push(commit);
    }

    fn note_dependencies(&mut self, commit: Commit, patch: &str) {
        let declaration = pattern!(concat!(
            r#"(?m)^([-+])[ \t]*(?:gem |require )?["']?(@?[A-Za-z][A-Za-z0-9_./-]*)(?:\[[a-z,]*\])?"#,
            r#"(?:["']? *[:=,] *(?:\{.*version *= *)?["']|[=~>]= *| v)[ ^~>=]*([0-9]+[0-9.]*)"#,
        ));
        let (mut removed, mut added) = (BTreeMap::new(), BTreeMap::new());
        let direct = patch.lines().filter(|line| !(line.starts_with('-') && line.contains("// indirect")));
        for (_, [sign, name, version]) in
            direct.filter_map(|line| declaration.captures(line)).map(|found| found.extract())
        {
            if sign == "-" { &mut removed } else { &mut added }.insert(name, version);
        }
        for (sign, name) in unpinned(patch) {
            if sign == "-" { &mut removed } else { &mut added }.entry(name).or_insert("");
        }
        for (name, from) in removed.into_iter().filter(|(name, _)| {
            !["version", "edition", "rust-version", "requires-python", "node", "python", "resolver"]
                .contains(name)
        }) {
            let to = added.get(name).copied();
            let is_upgrade = |to: &str| {
                !from.is_empty() && !to.is_empty() && to.split('.').next() != from.split('.').next()
            };
            if to.is_none_or(is_upgrade) {
                self.dependencies.push(DependencyChange {
                    commit: commit.clone(),
                    name: name.into(),
                    from: from.into(),
                    to: to.map(Into::into),
                });
            }
        }
    }

    /// The departed files at or below `path`.
    pub fn below<'a>(&'a self, path: &str) -> Vec<(&'a String, &'a Departure)> {
        let inside = self.departures.range(format!("{path}/")..format!("{path}0"));
        self.departures.get_key_value(path).into_iter().chain(inside).collect()
    }

    /// Whether any file at or below `path` has departed.
    pub fn has_departed(&self, path: &str) -> bool {
        let mut inside = self.departures.range(format!("{path}/")..format!("{path}0"));
        self.departures.contains_key(path) || inside.next().is_some()
    }

    /// Where a departed file is now, through all of its later moves.
    pub fn destination<'a>(&'a self, path: &'a str, tree: &Tree) -> Option<&'a str> {
        let moves = std::iter::successors(Some(path), |path| self.departures.get(*path)?.to.as_deref());
        moves.skip(1).take(50).find(|path| tree.has(path))
    }
}

/// Oldest first, each with what git printed after it.
fn commits(log: &str) -> impl Iterator<Item = (Commit, &str)> {
    log.rsplit('\x01').filter_map(|entry| {
        let (heading, rest) = entry.split_once('\x02')?;
        let (hash, heading) = heading.split_once(' ')?;
        let (seconds, subject) = heading.split_once(' ')?;
        Some((
            Commit {
                hash: hash.into(),
                seconds: seconds.parse().ok()?,
                subject: evo_core::text::head(subject, 200).into(),
            },
            rest,
        ))
    })
}

/// The signs and names of the Python dependencies that a patch adds or removes, and that have no version.
fn unpinned(patch: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    for file in patch.split("diff --git ") {
        let bare = match file.lines().next().unwrap_or_default() {
            name if name.ends_with(".txt") => {
                pattern!(r"(?mR)^([-+])([A-Za-z][\w.-]*)(?:\[[a-z,]*\])? *(?:#.*)?$")
            }
            // Other lists hold bare names too. Git heads a hunk with the line that opened its list.
            name if name.ends_with("pyproject.toml") => {
                pattern!(r#"(?mR)^([-+]) +"([A-Za-z][\w-]*)(?:\[[a-z,]*\])?",? *$"#)
            }
            _ => continue,
        };
        let is_of_dependencies = |hunk: &&str| {
            let heading = hunk.lines().next().unwrap_or_default();
            !heading.contains('=') || pattern!(r"dependenc|dev|test|docs").is_match(heading)
        };
        let lines = file.split("\n@@").filter(is_of_dependencies).flat_map(|hunk| bare.captures_iter(hunk));
        found.extend(lines.map(|line| <(&str, &str)>::from(line.extract::<2>().1)));
    }
    found
}
