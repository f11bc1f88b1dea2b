//! Globs, read as in `.gitignore`: without a slash a pattern fits at any depth, and a folder covers what is in it.

use globset::{GlobBuilder, GlobSet};

pub fn globs(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSet::builder();
    for glob in patterns.iter().flat_map(|pattern| spelled_out(pattern)) {
        set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
    }
    set.build()
}

/// The plain globs, from the project's root, that a pattern stands for.
pub fn spelled_out(pattern: &str) -> Vec<String> {
    let bare = pattern.trim_start_matches("./").trim_start_matches("~/").trim_matches('/');
    let start = if bare.contains('/') && !pattern.starts_with(['~', '/']) { "" } else { "**/" };
    let is_file =
        bare.rsplit('/').next().is_some_and(|name| name.contains(['.', '*'])) && !pattern.ends_with('/');
    ["", "/**"]
        .into_iter()
        .take(if is_file { 1 } else { 2 })
        .map(|end| format!("{start}{bare}{end}"))
        .collect()
}
