//! The dependencies and package managers at a checkout's root.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::links::read_own;
use crate::manifest::{LOCKFILES, Manifest};

/// `None` while a manifest cannot be read, as in the middle of an edit.
pub fn read(checkout: &Path) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(checkout).ok()?.flatten() {
        let file = entry.file_name().to_string_lossy().into_owned();
        let manager = LOCKFILES.iter().find(|(lockfile, _)| *lockfile == file);
        names.extend(manager.map(|(_, manager)| format!("the package manager {manager}")));
        if let Some(manifest) = Manifest::at(&file) {
            let dependencies = manifest.dependencies(&read_own(checkout, entry.file_name())?).ok()?;
            let is_direct = |it: &crate::manifest::Dependency| manifest != Manifest::GoMod || !it.is_minor;
            names.extend(dependencies.into_iter().filter(is_direct).map(|dependency| dependency.name));
        }
    }
    Some(names)
}
