//! The files that wake the daemon: the spool, and the folders of the plugin that started it.

use std::path::PathBuf;
use std::sync::Arc;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use skill_evo_hook::home::path_variable;

use crate::engine::Engine;

pub fn start(engine: &Arc<Engine>) -> notify::Result<RecommendedWatcher> {
    let spool = engine.home.spool();
    // Uninstalling deletes the plugin's data folder, but may only mark its copy of the plugin.
    let plugin = ["CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"].into_iter().filter_map(path_variable);
    // Started by a command, it has neither variable, but a plugin's own build is removed with it.
    let own_folder = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let needed: Vec<PathBuf> =
        plugin.chain(own_folder).chain([spool.clone()]).filter(|folder| folder.is_dir()).collect();
    let watched = needed.clone();
    let engine = Arc::clone(engine);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| event.kind.is_access()) {
            return;
        }
        match needed.iter().find(|folder| !folder.is_dir()) {
            Some(gone) => {
                tracing::info!("{} is gone", gone.display());
                engine.stopping.notify_one();
            }
            None => engine.has_work.notify_one(),
        }
    })?;
    watched.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
    Ok(watcher)
}
