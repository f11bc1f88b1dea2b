//! The plugin as Codex has it, and whether its hooks run there.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use evo_clients::codex;
use evo_clients::transcript::files;
use evo_workspace::instructions::modified;

use super::locate::InstalledHook;
use crate::ops::client::Client;
use crate::ops::probe::WasSessionHooked;

/// Codex runs a copy in `plugins/cache/MARKETPLACE/PLUGIN/VERSION`.
pub fn installed_hook() -> Option<InstalledHook> {
    let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let root = inside(codex::home()?.join("plugins/cache"))
        .flat_map(|it| inside(it.join("skill-evo")))
        .max_by_key(|it| modified(it))?;
    Some(InstalledHook { program: root.join("libexec/hook"), plugin_root: Some(root) })
}

/// Codex keeps its trust as hashes of its own making, so this goes by its latest session since the plugin changed.
pub fn trust(client: &Client, hook: &InstalledHook) -> Result<String> {
    let installed = hook.plugin_root.as_deref().map(modified).unwrap_or_default();
    let latest = (codex::AGENT.log_folders)().first().and_then(|folder| files::logs(folder).next());
    let Some(log) = latest.filter(|it| modified(it) > installed) else {
        return Ok("installed; its next session asks you to trust the hooks".into());
    };
    ensure!(
        client.call(WasSessionHooked(log))?,
        "its last session ran without the hooks; start `codex`, and trust them with /hooks"
    );
    Ok("its hooks ran in its last session".into())
}
