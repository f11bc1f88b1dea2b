//! Watching active projects for whatever can make an instruction stale: the instruction files, the
//! manifests at the root, and git's HEAD. Only single folders are watched, never a tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use evo_core::instructions::role_of;
use evo_workspace::manifest::{LOCKFILES, Manifest};
use evo_workspace::project::git_folder;
use evo_workspace::task_runners::Runner;
use notify::{RecursiveMode, Watcher};

const PROJECT_LIMIT: usize = 16;
const FOLDERS_A_PROJECT: usize = 200;
/// A checkout or a rebase changes many things in a row.
const SETTLING: Duration = Duration::from_millis(700);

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
    due: Option<Instant>,
}

/// `check` checks a checkout, and returns its instruction files.
pub fn run(
    check: impl Fn(&Path) -> Result<Vec<String>>,
    sender: Sender<Activity>,
    inbox: Receiver<Activity>,
) -> Result<()> {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if let Some(event) = event.ok().filter(|event| !event.kind.is_access()) {
            let _ = sender.send(Activity::Changed(event.paths));
        }
    })?;
    let (mut projects, mut watched) = (BTreeMap::<PathBuf, Active>::new(), BTreeSet::<PathBuf>::new());
    loop {
        let next = projects.values().filter_map(|project| project.due).min();
        let activity = inbox
            .recv_timeout(next.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now())));
        let now = Instant::now();
        match activity {
            Ok(Activity::In(checkout)) => {
                projects
                    .entry(checkout)
                    .or_insert(Active { seen: now, folders: BTreeSet::new(), due: Some(now) })
                    .seen = now
            }
            Ok(Activity::Learnt(checkout)) => projects
                .get_mut(&checkout)
                .into_iter()
                .for_each(|it| _ = it.due.get_or_insert(now + SETTLING)),
            Ok(Activity::Changed(paths)) => {
                let touched = projects.iter_mut().filter(|(checkout, it)| {
                    paths.iter().any(|path| {
                        path.parent().is_some_and(|folder| it.folders.contains(folder))
                            && matters(checkout, path)
                    })
                });
                touched.for_each(|(_, project)| project.due = Some(now + SETTLING));
                // A folder that is deleted and made again needs a new watch.
                watched.retain(|folder| !paths.contains(folder));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        let Some(checkout) = projects
            .iter()
            .find(|(_, it)| it.due.is_some_and(|due| due <= now))
            .map(|(checkout, _)| checkout.clone())
        else {
            continue;
        };
        let stalest = projects.iter().min_by_key(|(_, it)| it.seen).map(|(checkout, _)| checkout.clone());
        stalest.filter(|_| projects.len() > PROJECT_LIMIT).map(|checkout| projects.remove(&checkout));
        // The watch comes before the check, so that no change falls between them.
        for is_checked in [false, true] {
            let files = is_checked.then(|| {
                check(&checkout)
                    .inspect_err(|error| tracing::warn!("cannot check a project: {error:#}"))
                    .unwrap_or_default()
            });
            if let Some(project) = projects.get_mut(&checkout) {
                project.due = None;
                project.folders.extend(folders(&checkout, &files.unwrap_or_default()));
                project.folders.retain(|folder| folder.is_dir());
            }
            let wanted: BTreeSet<PathBuf> = projects
                .values()
                .flat_map(|project| project.folders.iter().take(FOLDERS_A_PROJECT).cloned())
                .collect();
            watched.difference(&wanted).for_each(|folder| drop(watcher.unwatch(folder)));
            wanted
                .difference(&watched)
                .for_each(|folder| drop(watcher.watch(folder, RecursiveMode::NonRecursive)));
            watched = wanted;
        }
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
