//! Where an event happened, for holding it against what the user keeps out.

use std::path::{Path, PathBuf};

use evo_core::model::Happening;
use evo_core::text::path::resolve;
use evo_core::text::shell::simple_commands;
use evo_workspace::project::resolved;

/// The files and folders that it names. `start` is where its paths lead from.
pub fn named_by(what: &Happening, start: &Path) -> Vec<PathBuf> {
    let start = start.to_string_lossy();
    let place = |from: &str, path: &str| match (
        ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| path.strip_prefix(home)),
        evo_clients::user_home(),
    ) {
        (Some(rest), Some(home)) => resolved(&home.join(rest)),
        _ => resolved(Path::new(&resolve(from, path))),
    };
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
                let folder = resolve(&start, command.folder.as_deref().unwrap_or_default());
                let words =
                    command.words().iter().map(String::as_str).chain(command.files_named()).chain([""]);
                places.extend(words.map(|word| place(&folder, word)));
            }
            places
        }
        _ => Vec::new(),
    }
}
