//! Finding the session logs in a folder.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

/// The plain logs below `folder`. A session's own comes before those of its subagents.
pub fn logs(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    below(folder).filter(|file| file.extension().is_some_and(|it| it == "jsonl"))
}

/// Every file below `folder`, in the same order.
pub fn below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(true)
        .sort_by_file_name(|a, b| b.cmp(a))
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(ignore::DirEntry::into_path)
}
