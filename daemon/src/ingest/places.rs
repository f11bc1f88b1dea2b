//! Where an event happened, for holding it against what the user keeps out.

use std::path::{Path, PathBuf};

use evo_core::lessons::matcher::absolute;
use evo_core::model::Happening;
use evo_core::text::shell::simple_commands;
use evo_workspace::project::resolved;

/// The files and folders that it names. `start` is where its paths lead from.
pub fn named_by(what: &Happening, start: &Path) -> Vec<PathBuf> {
    let start = start.to_string_lossy();
    let place = |from: &str, path: &str| on_disk(&absolute(from, path));
    match what {
        Happening::Edit { path, .. }
        | Happening::Read { path, .. }
        | Happening::UserEdit { path, .. }
        | Happening::Loaded { path } => vec![place(&start, path)],
        Happening::Command { command: target, .. }
        | Happening::Rejection { target, .. }
        | Happening::Approval { target, .. }
        | Happening::Breach { target, .. }
        | Happening::Waived { target, .. } => {
            let mut places = Vec::new();
            for command in simple_commands(target) {
                let folder = absolute(&start, command.folder.as_deref().unwrap_or_default());
                let words = command.words().iter().map(String::as_str).chain([""]);
                places.extend(words.map(|word| place(&folder, word)));
                places.extend(command.files().iter().map(|file| place(&start, &file.path)));
            }
            places
        }
        _ => Vec::new(),
    }
}

/// With `~` and links resolved.
pub fn on_disk(path: &str) -> PathBuf {
    let below_home = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    match below_home.zip(evo_clients::user_home()) {
        Some((rest, home)) => resolved(&home.join(rest.trim_start_matches('/'))),
        None => resolved(Path::new(path)),
    }
}

/// A project that is reached through a link has its files on record as the checkout's.
pub fn resolve_link(what: &mut Happening, checkout: &Path) {
    if let Happening::Edit { path, .. } | Happening::Read { path, .. } = what
        && path.starts_with('/')
        && !Path::new(path).starts_with(checkout)
        && let Some(real) = on_disk(path).to_str().filter(|real| Path::new(real).starts_with(checkout))
    {
        *path = real.into();
    }
}
