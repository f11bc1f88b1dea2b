//! Which repository a folder was a worktree of, now that it is gone.

use std::fs;
use std::path::{Path, PathBuf};

use evo_core::text::words_of;

use crate::project::Project;

/// A session on one of these says nothing about its repository.
const COMMON_BRANCHES: [&str; 6] = ["main", "master", "develop", "dev", "trunk", "HEAD"];
const NEIGHBOUR_LIMIT: usize = 1_000;

/// `known` are repositories to consider beside the folder's neighbours. Two that fit are no answer.
pub fn former_repository(folder: &Path, branch: Option<&str>, known: &[PathBuf]) -> Option<Project> {
    let neighbours =
        fs::read_dir(folder.ancestors().find(|it| it.is_dir())?).ok()?.flatten().take(NEIGHBOUR_LIMIT);
    let mut identities: Vec<PathBuf> =
        neighbours.map(|entry| entry.path().join(".git")).chain(known.iter().cloned()).collect();
    identities.retain(|identity| identity.ends_with(".git") && identity.is_dir());
    identities.sort();
    identities.dedup();

    let branch = branch.filter(|name| !name.is_empty() && !COMMON_BRANCHES.contains(name));
    let signs: [&dyn Fn(&Path) -> bool; 3] = [
        &|identity| registered(identity).iter().any(|worktree| folder.starts_with(worktree)),
        &|identity| is_named_after(identity, folder, branch),
        &|identity| branch.is_some_and(|name| has_had_branch(identity, name)),
    ];
    signs.into_iter().find_map(|sign| {
        match identities.iter().filter(|identity| sign(identity)).collect::<Vec<_>>()[..] {
            [only] => only.parent().map(Project::of),
            _ => None,
        }
    })
}

/// The linked worktrees that git has on record, also those that were deleted behind its back.
pub fn registered(identity: &Path) -> Vec<PathBuf> {
    let records = fs::read_dir(identity.join("worktrees")).into_iter().flatten().flatten();
    let markers = records.filter_map(|record| fs::read_to_string(record.path().join("gitdir")).ok());
    markers.filter_map(|marker| Some(Path::new(marker.trim()).parent()?.to_owned())).collect()
}

/// The worktree of this checkout's repository that has the branch checked out.
pub fn with_branch(checkout: &Path, name: &str) -> Option<PathBuf> {
    let project = Project::of(checkout);
    let mut all = [project.checkout.clone(), project.main_folder().into()]
        .into_iter()
        .chain(registered(&project.identity));
    all.find(|folder| crate::project::branch(folder).as_deref() == Some(name))
}

/// `shop-cart` on the branch `fix/cart`, or `shop` beside `worktrees` anywhere in its path.
fn is_named_after(identity: &Path, folder: &Path, branch: Option<&str>) -> bool {
    let words = |path: &Path| words_of(&path.to_string_lossy());
    let Some(repository) = identity.parent().and_then(Path::file_name).map(|name| words(name.as_ref()))
    else {
        return false;
    };
    let name = words(folder.file_name().unwrap_or_default().as_ref());
    let names_the_branch = name
        .strip_prefix(&repository[..])
        .zip(branch)
        .is_some_and(|(rest, branch)| !rest.is_empty() && words_of(branch).ends_with(rest));
    let around = words(folder.parent().unwrap_or(folder));
    let is_filed_under_it = around.windows(repository.len() + 1).any(|window| {
        let rest = window.strip_prefix(&repository[..]).or(window.strip_suffix(&repository[..]));
        rest.is_some_and(|rest| rest[0].starts_with("worktree"))
    });
    !repository.is_empty() && (names_the_branch || is_filed_under_it)
}

/// By its references, or by a merge that its reflog remembers.
fn has_had_branch(identity: &Path, branch: &str) -> bool {
    let holds = |file: &str, words: String| {
        fs::read_to_string(identity.join(file)).is_ok_and(|text| text.contains(&words))
    };
    ["refs/heads", "refs/remotes/origin"].iter().any(|folder| {
        identity.join(format!("{folder}/{branch}")).is_file()
            || holds("packed-refs", format!(" {folder}/{branch}\n"))
    }) || holds("logs/HEAD", format!("\tmerge {branch}:"))
}
