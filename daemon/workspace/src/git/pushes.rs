//! When branches were pushed from this clone, by whoever it was. Git's logs are read directly, since a hook asks.

use std::path::{Path, PathBuf};

use evo_core::model::Time;

use crate::project::Project;
use crate::text_file::read_small;

fn logs(project: &Project) -> PathBuf {
    project.identity.join("logs/refs/remotes")
}

fn pushes_in(log: &Path) -> Vec<Time> {
    // A line is "OLD NEW NAME <MAIL> SECONDS ZONE", a tab, and what moved the branch.
    let time = |line: &str| {
        let seconds: i64 = line.strip_suffix("\tupdate by push")?.rsplit(' ').nth(1)?.parse().ok()?;
        Some(Time(seconds.checked_mul(1000)?))
    };
    read_small(log).unwrap_or_default().lines().filter_map(time).collect()
}

/// To any remote.
pub fn latest(project: &Project, branch: &str) -> Option<Time> {
    let remotes = logs(project).read_dir().ok()?.flatten();
    remotes.flat_map(|remote| pushes_in(&remote.path().join(branch))).max()
}

/// Of the branches that the remotes still have.
pub fn all(project: &Project) -> Vec<Time> {
    let walk = ignore::WalkBuilder::new(logs(project)).standard_filters(false).build();
    walk.flatten().flat_map(|entry| pushes_in(entry.path())).collect()
}
