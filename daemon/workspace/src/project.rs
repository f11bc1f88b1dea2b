//! Which project a folder belongs to.
//!
//! This is on every hook's path, so it reads the two small files that gitrepository-layout(5)
//! describes instead of running git.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::git;
use crate::text_file::read_small;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Project {
    /// Git's common directory, which all worktrees share. Outside git, the checkout.
    pub identity: PathBuf,
    /// The worktree, which owns the files.
    pub checkout: PathBuf,
}

impl Project {
    pub fn of(folder: &Path) -> Self {
        let folder = resolved(folder);
        let repository = |checkout: &Path| {
            Some(Self { identity: common_directory(checkout)?, checkout: checkout.to_owned() })
        };
        folder.ancestors().find_map(repository).unwrap_or_else(|| Self::plain(&folder))
    }

    pub fn plain(folder: &Path) -> Self {
        Self { identity: folder.to_owned(), checkout: folder.to_owned() }
    }

    pub fn is_repository(&self) -> bool {
        self.identity != self.checkout
    }

    /// The main worktree, or the checkout where there is none.
    pub fn main_folder(&self) -> &Path {
        self.identity.parent().filter(|_| self.identity.ends_with(".git")).unwrap_or(&self.checkout)
    }

    /// The places by which a setting may name this project.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        [self.checkout.as_path(), &self.identity].into_iter()
    }
}

/// The checkout's own part of the repository, with its HEAD and index.
pub fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let marker = checkout.join(".git");
    if marker.join("HEAD").exists() {
        return Some(marker);
    }
    Some(checkout.join(read_small(&marker)?.strip_prefix("gitdir:")?.trim()))
}

fn common_directory(checkout: &Path) -> Option<PathBuf> {
    let own = git_folder(checkout)?;
    if own == checkout.join(".git") {
        return Some(own);
    }
    // A linked worktree names the shared directory; a submodule is a repository of its own.
    let common = read_small(&own.join("commondir")).unwrap_or_default();
    own.join(common.trim()).canonicalize().ok()
}

/// `None` outside git, and where HEAD is detached.
pub fn branch(checkout: &Path) -> Option<String> {
    match read_small(&git_folder(checkout)?.join("HEAD"))?.trim().strip_prefix("ref: refs/heads/")? {
        // The references are in a reftable, which only git reads.
        ".invalid" => {
            Some(git::read(checkout, &["symbolic-ref", "HEAD"])?.trim().strip_prefix("refs/heads/")?.into())
        }
        name => Some(name.into()),
    }
}

/// What tells a folder from every other and survives its renaming: its inode and its time of birth.
pub fn folder_mark(folder: &Path) -> Option<String> {
    let about = fs::metadata(folder).ok()?;
    let born = about.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{}-{}", about.ino(), born.as_nanos()))
}

/// `path` with the links resolved in as much of it as exists.
pub fn resolved(path: &Path) -> PathBuf {
    let through = |existing: &Path| {
        let mut real = existing.canonicalize().ok()?;
        real.extend(path.strip_prefix(existing).ok()?);
        Some(real)
    };
    path.ancestors().find_map(through).unwrap_or_else(|| path.to_owned())
}
