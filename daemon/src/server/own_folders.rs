//! The files that wake the daemon: the spool, and the folders of the plugin that started it.

use std::path::PathBuf;
use std::sync::Arc;

use evo_clients::claude_code::paths::client_home;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use skill_evo_hook::home::path_variable;

use crate::engine::Engine;
use crate::install::locate::marketplace_plugin;

pub fn start(engine: &Arc<Engine>) -> notify::Result<RecommendedWatcher> {
    let spool = engine.home.spool();
    // Uninstalling deletes the plugin's data folder, but may only mark its copy of the plugin.
    let plugin = ["CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"].into_iter().filter_map(path_variable);
    // Started by a command, it has neither variable, but a plugin's own build is removed with it.
    let own_folder = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let needed: Vec<PathBuf> =
        plugin.chain(own_folder).chain([spool.clone()]).filter(|folder| folder.is_dir()).collect();
    // Whoever started the daemon, the client's list of plugins tells when ours is uninstalled.
    let client = client_home().unwrap_or_default();
    let plugins = Some(client.join("plugins")).filter(|folder| folder.is_dir());
    let watched: Vec<PathBuf> = needed.iter().cloned().chain(plugins).collect();
    let mut is_installed = marketplace_plugin(&client).is_some();
    let engine = Arc::clone(engine);
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let paths = match event {
            Ok(event) if event.kind.is_access() => return,
            event => event.map(|it| it.paths).unwrap_or_default(),
        };
        if paths.iter().any(|path| path.ends_with("installed_plugins.json")) {
            let was_installed = std::mem::replace(&mut is_installed, marketplace_plugin(&client).is_some());
            if was_installed && !is_installed {
                tracing::info!("the plugin was uninstalled");
                engine.stopping.notify_one();
            }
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
