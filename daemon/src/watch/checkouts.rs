//! Watching active projects for whatever can make an instruction stale: the instruction files, the
//! manifests at the root, and git's HEAD. Only single folders are watched, never a tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::time::Instant;

use anyhow::Result;
use evo_core::instructions::role_of;
use evo_workspace::manifest::{LOCKFILES, Manifest};
use evo_workspace::project::git_folder;
use evo_workspace::task_runners::Runner;
use notify::RecursiveMode;

use super::folders::WatchedFolders;

const PROJECT_LIMIT: usize = 16;
const FOLDERS_A_PROJECT: usize = 200;

pub enum Activity {
    /// A session or a command is at work in this checkout.
    In(PathBuf),
    /// Something there has changed that no file shows.
    Learnt(PathBuf),
    Changed(Vec<PathBuf>),
}

struct Active {
    seen: Instant,
    folders: BTreeSet<PathBuf>,
    is_due: bool,
}

struct Checkouts {
    active: BTreeMap<PathBuf, Active>,
    watched: WatchedFolders,
}

/// `check` checks a checkout, and returns its instruction files.
pub fn run(
    check: impl Fn(&Path) -> Result<Vec<String>>,
    sender: Sender<Activity>,
    inbox: Receiver<Activity>,
) -> Result<()> {
    let on_change = move |paths| drop(sender.send(Activity::Changed(paths)));
    let watched = WatchedFolders::new(RecursiveMode::NonRecursive, on_change)?;
    let mut checkouts = Checkouts { active: BTreeMap::new(), watched };
    while let Ok(first) = inbox.recv() {
        // All that arrived during the last check needs only one more.
        [first].into_iter().chain(inbox.try_iter()).for_each(|activity| checkouts.note(activity));
        while let Some(checkout) = checkouts.next_due() {
            // The watch comes before the check, so that no change falls between them.
            checkouts.watch(&checkout, &[]);
            match check(&checkout) {
                Ok(files) => checkouts.watch(&checkout, &files),
                Err(error) => tracing::warn!("cannot check a project: {error:#}"),
            }
        }
    }
    Ok(())
}

impl Checkouts {
    fn note(&mut self, activity: Activity) {
        match activity {
            Activity::In(checkout) => {
                let seen = Instant::now();
                let new = Active { seen, folders: BTreeSet::new(), is_due: true };
                self.active.entry(checkout).or_insert(new).seen = seen;
                if self.active.len() > PROJECT_LIMIT {
                    let stalest = self.active.values().map(|it| it.seen).min();
                    self.active.retain(|_, it| Some(it.seen) != stalest);
                }
            }
            Activity::Learnt(checkout) => {
                self.active.entry(checkout).and_modify(|it| it.is_due = true);
            }
            Activity::Changed(paths) => {
                for (checkout, active) in &mut self.active {
                    let is_watched =
                        |path: &Path| path.parent().is_some_and(|it| active.folders.contains(it));
                    active.is_due |= paths.iter().any(|path| is_watched(path) && matters(checkout, path));
                }
                self.watched.forget(&paths);
            }
        }
    }

    fn next_due(&mut self) -> Option<PathBuf> {
        let (checkout, active) = self.active.iter_mut().find(|(_, it)| it.is_due)?;
        active.is_due = false;
        Some(checkout.clone())
    }

    fn watch(&mut self, checkout: &Path, files: &[String]) {
        if let Some(active) = self.active.get_mut(checkout) {
            active.folders.extend(folders(checkout, files));
            active.folders.retain(|folder| folder.is_dir());
        }
        let wanted = self.active.values().flat_map(|it| it.folders.iter().take(FOLDERS_A_PROJECT));
        self.watched.watch_only(wanted.cloned().collect());
    }
}

fn folders(checkout: &Path, files: &[String]) -> Vec<PathBuf> {
    let git = git_folder(checkout).into_iter().flat_map(|git| [git.join("logs"), git]);
    let around = files
        .iter()
        .filter(|file| !file.starts_with('/'))
        .flat_map(|file| evo_core::text::path::folders_of(file));
    around
        .chain(["", ".claude", ".claude/skills"])
        .map(|folder| checkout.join(folder).components().collect())
        .chain(git)
        .collect()
}

fn matters(checkout: &Path, file: &Path) -> bool {
    let path = file.strip_prefix(checkout).unwrap_or(file).to_string_lossy();
    let is_runner =
        [Runner::Make, Runner::Just, Runner::Task, Runner::Rake].iter().any(|runner| runner.reads(&path));
    let is_new_place =
        path.starts_with(".claude") && !path.contains("worktrees") && file.extension().is_none();
    file.ends_with("HEAD")
        || is_runner
        || is_new_place
        || role_of(&path).is_some()
        || Manifest::at(&path).is_some()
        || LOCKFILES.iter().any(|(name, _)| file.ends_with(name))
}
